"""Dates as people and spreadsheets write them. One that could mean two days is refused."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from grader.course.problems import quoted

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_CLOCK = re.compile(
    r"(?:,? at |[ ,]+|(?<=\d)t)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>z|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?$"
)
_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4})\b")
_FORM = "Write it as 2027-01-18 23:59."


def parse(text: str, zone: tzinfo, *, deadline: bool, day_first: bool | None = None) -> datetime:
    """The moment, on the clock of `zone`. Raises ValueError with the cause and the remedy.

    A deadline lasts to the end of the minute or the day that it names.
    """
    plain = " ".join(unicodedata.normalize("NFKC", text[:100]).casefold().split())
    clock = _CLOCK.search(plain)
    year, month, day = _date(plain[: clock.start()] if clock else plain, text, day_first)
    if not clock and not deadline:
        raise ValueError(f"{quoted(text)} has no time of day. {_FORM}")
    try:
        if not clock:
            return datetime(year, month, day, 23, 59, 59, tzinfo=zone)
        hour, second = int(clock["hour"]), int(clock["second"] or 59 * deadline)
        if clock["half"] and hour <= 12:
            hour = hour % 12 + 12 * (clock["half"] == "p")
        given = UTC if clock["utc"] else zone
        if clock["sign"]:
            offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
            given = timezone(offset if clock["sign"] == "+" else -offset)
        return datetime(year, month, day, hour, int(clock["minute"]), second, tzinfo=given).astimezone(zone)
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a day and time that exists. {_FORM}") from None


def day_comes_first(column: Iterable[str]) -> bool | None:
    """A spreadsheet writes a whole column alike, so one 18/01/2027 tells what 05/01/2027 means."""
    pairs = [(int(found[1]), int(found[3])) for text in column if (found := _YEAR_LAST.match(text))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def _date(plain: str, text: str, day_first: bool | None) -> tuple[int, int, int]:
    words = [word for word in re.findall(r"[^\W\d]+", plain) if word not in ("st", "nd", "rd", "th")]
    words = [word for word in words if word[:3].title() not in _WEEKDAYS]
    digits = re.findall(r"\d+", plain)
    if found := _YEAR_LAST.fullmatch(plain.rstrip(".")):
        first, second = int(found[1]), int(found[3])
        if max(first, second) > 12 or first == second:
            day_first = first > 12
        elif found[2] == ".":
            day_first = True
        elif day_first is None:
            raise ValueError(
                f"{quoted(text)} could be {first} {_MONTHS[second - 1]} or {second} {_MONTHS[first - 1]}. "
                "Write it as 2027-01-18T23:59, which a spreadsheet leaves as it is."
            )
        digits = [found[4], *((found[3], found[1]) if day_first else (found[1], found[3]))]
    elif len(words) == 1 and len(words[0]) >= 3 and len(digits) == 2:
        named = [str(n) for n, name in enumerate(_MONTHS, 1) if name.lower().startswith(words[0])]
        words, digits = [], [max(digits, key=len), *named, min(digits, key=len)]
    if words or len(digits) != 3 or not re.fullmatch(r"(19|20)\d\d", digits[0]):
        raise ValueError(f"{quoted(text)} is not a date with its year in full. {_FORM}")
    return int(digits[0]), int(digits[1]), int(digits[2])


def spoken(moment: datetime) -> str:
    """`Mon 18 Jan 2027, 23:59`, whatever the locale."""
    return f"{_WEEKDAYS[moment.weekday()]} {moment.day} {_MONTHS[moment.month - 1][:3]} {moment:%Y, %H:%M}"
