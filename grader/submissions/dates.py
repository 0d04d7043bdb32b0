"""A date and time as an LMS writes it for people, in any language: `Montag, 18. Januar 2027, 23:59`."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple


class _Reading(NamedTuple):
    """What a date's words mean in one language."""

    weekday: int | None
    month: int | None
    period: str


def read(text: str) -> datetime | None:
    """The moment, or None if it is not certain. Except in English, the weekday must confirm the date."""
    numbers = re.findall(r"\d+", text[:100])
    year = next((number for number in numbers if len(number) == 4), None)
    if not year or len(numbers) < 3:
        return None
    year_first = numbers[0] == year
    numbers.remove(year)
    if len(numbers[-1]) > 2:  # a file's name holds no colon: `926 PM`
        numbers[-1:] = numbers[-1][:-2], numbers[-1][-2:]
    *date, hour, minute = map(int, numbers)
    for every_language in (False, True):
        found = set()
        for weekday, named, period in _readings(_words(text), every_language):
            if len(date) == 2 and (year_first or weekday is not None):
                month, day = date if year_first else reversed(date)
            elif len(date) == 1 and named:
                month, day = named, date[0]
            else:
                continue
            if hour <= 12 and not period and not text.rstrip()[-1].isdecimal():
                continue  # the last word may be an unknown one for the afternoon
            hours = hour % 12 + 12 * (period == "pm") if period and hour <= 12 else hour
            with suppress(ValueError, OverflowError):
                moment = datetime(int(year), month, day, hours, minute)
                if weekday in (None, moment.weekday()):
                    found.add(moment)
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def _words(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text[:100]).casefold().replace(".", " ")
    return f" {' '.join(re.sub(r'[0-9,،()/:_-]', ' ', plain).split())} "


@lru_cache(maxsize=256)
def _readings(words: str, every_language: bool) -> frozenset[_Reading]:
    from babel import Locale, localedata

    languages = [id for id in localedata.locale_identifiers() if "_" not in id] if every_language else ["en"]
    found = set()
    for locale in map(Locale, languages):
        weekdays: list[int | None] = [
            n for n, name in locale.days["format"]["wide"].items() if _words(name) in words
        ]
        if not weekdays and not every_language and words.isascii():
            weekdays = [None]
        if not weekdays:
            continue
        styles = (
            locale.months[use][width]
            for use in ("format", "stand-alone")
            for width in ("wide", "abbreviated")
        )
        months: list[int | None] = [
            n for names in styles for n, name in names.items() if _words(name) in words
        ]
        own = locale.day_periods["format"]["abbreviated"]
        halves = {"am": "am", "a m": "am", "pm": "pm", "p m": "pm"}
        for half in ("am", "pm"):
            name = _words(own.get(half, half))
            halves |= dict.fromkeys((name.strip(), name.replace(" ", "")), half)
        period = next((half for name, half in halves.items() if f" {name} " in words), "")
        found |= {_Reading(weekday, month, period) for weekday in weekdays for month in months or [None]}
    return frozenset(found)
