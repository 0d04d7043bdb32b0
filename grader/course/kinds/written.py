"""Write prose in `ID.md`, which people mark by the rubric. A solution is a model answer."""

from collections.abc import Iterable

from grader.course.files import strict_text
from grader.course.kind import Fault, Kind
from grader.course.model import Files, main_file
from grader.course.spec import CommonSpec


class Written(Kind):
    keys = ("solution", "rubric")
    typed = False
    work_file = "{}.md"
    by_hand = True
    needs_module = False

    @staticmethod
    def files(id: str, task: CommonSpec, starter: Files, solution: Files) -> tuple[Files, Files]:
        main = main_file(id, Written.work_file)

        def plain(files: Files, folder: str) -> Files:
            text = {main: strict_text(files[main], f"{folder}/{main}").encode()} if main in files else {}
            return {**files, **text}

        return plain(starter, f"exercises/{id}/starter"), plain(solution, "solutions")

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        if not task.rubric:
            message = "A `written` exercise needs a `rubric`: items with an `id`, a `text` and `points`."
            yield Fault(("rubric",), message)
        for checks in filter(None, (self.exercise.checks, self.exercise.visible_checks)):
            yield Fault(("kind",), f"Nothing runs {checks.name} in a `written` exercise. Remove the file.")

    def lint(self) -> Iterable[Fault]:
        exercise, main = self.exercise, self.exercise.main
        if not exercise.prompt.strip() and not self.code:
            yield Fault(("prompt",), "Nothing says what to write. Add a `prompt`.")
        for part, files in (("starter", exercise.starter), ("solution", exercise.solution)):
            if main not in files and (other := next((name for name in files if name.endswith(".md")), "")):
                yield Fault((), f"The {part} has no {main}. If {other} is meant, rename it.", warning=True)
