"""`answers.yaml`: the student's id, and what they answered to each question."""

from collections.abc import Mapping

import yaml
from msgspec import Struct

from grader.judge.folder import Refused

NAME = "answers.yaml"
VERSION = 1


class Answers(Struct, frozen=True, kw_only=True):
    student: str = ""
    typed: Mapping[str, tuple[str, ...]] = {}
    """By exercise id, for `Submission.answer`."""


def parse(content: bytes, name: str = NAME) -> Answers:
    """Raises `Refused`, with the line at fault, if the file is damaged."""
    try:
        data = yaml.load(content, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise Refused(f"{name}: {error}") from error
    typed = data.get("answers") or {}
    return Answers(
        student=data.get("student", ""),
        typed={id: (value,) if isinstance(value, str) else tuple(value) for id, value in typed.items()},
    )


def dump(answers: Answers) -> bytes:
    typed = {id: texts[0] if len(texts) == 1 else list(texts) for id, texts in answers.typed.items()}
    student = {"student": answers.student} if answers.student else {}
    data = {"version": VERSION, **student, "answers": typed}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump(data, Dumper=dumper, allow_unicode=True, sort_keys=False, width=10**6)
    return f"# Your answers. Hand this file in with your code.\n{text}".encode()
