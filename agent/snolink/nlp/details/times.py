"""The wordings of a time, and the date that one comes to. The patterns read `Sentence.text`."""

import calendar
import datetime
import re
from dataclasses import replace

from snolink.nlp.details.values import When

_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen".split()  # noqa: SIM905
_NUMBERS = {word: number for number, word in enumerate(_WORDS, 1)} | {
    "seventeen": 17, "eighteen": 18, "nineteen": 19, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50,
}  # fmt: skip
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name: at for at, month in enumerate(_MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}

_NUMBER = rf"(?:\d{{1,3}}|{'|'.join(_NUMBERS)})"
_UNIT = r"(?:hours?|hrs?|days?|d|weeks?|wks?|months?|mos?|years?|yrs?)(?:['’]s)?"
_ABOUT = (
    r"(?:(?:about|approximately|approx|around|roughly|almost|nearly|only|just|some|~"
    r"|(?:a little|little|just|slightly) (?:over|under|less than|more than)|less than(?= 24 )) )?"
)
_MONTH = rf"(?:{'|'.join(_MONTH_NUMBERS)})"
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d? (?:st |nd |rd |th )?"
_PART_OF_YEAR = r"(?:early |late |mid |(?:the )?(?:spring|summer|fall|autumn) (?:of )?)?"
DATE = (
    rf"(?:{_YEAR}-\d\d(?:-\d\d)? |\d\d?/\d\d?/(?:{_YEAR}|\d\d) |\d\d?/(?:{_YEAR}|[6-9]\d) "
    rf"|(?:{_DAY})?{_MONTH} (?:{_DAY})?(?:, |of )?{_YEAR} |{_PART_OF_YEAR}{_YEAR} )"
    r"(?!s |' s |mg |ml |cc |g |units |hours |hrs |[-/] \d)"
)
_MONTH_ALONE = rf"(?:early |late |mid |last |this past )?{_MONTH} (?:of this year )?(?!\d|of |last |, \d)"
_AGE = rf"(?:(?:the )?age (?:of )?{_NUMBER} (?:years? )?(?!{_UNIT} |[-/] |to |or )|{_NUMBER} years? (?:of age|old) )"
_WHEN_AGED = rf"s?he was {_ABOUT}(?:{_AGE}|{_NUMBER} (?=[.,;] |and |$))"
_WEEKDAY = r"(?:(?:last |this past )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:last|this past|the) weekend) "
_VAGUE = {"couple": (2, 3), "few": (2, 5), "several": (3, 7)}
_HOW_MANY = (
    rf"(?:(?P<vague>(?:a )?(?:couple(?: of)?|few|several))|(?P<whole>\d\d?)\.5|(?P<halves>{_NUMBER}) and a half"
    rf"|(?P<count>{_NUMBER}|an?)(?: (?:- )?(?:to|or|-)(?: -)? (?P<most>{_NUMBER}))?) (?:- )?"
)
_SPAN = rf"{_HOW_MANY}(?P<unit>{_UNIT}) (?P<and_a_half>and a half )?"

LENGTH = rf"{_ABOUT}(?:{re.sub(r'[?]P<[a-z_]+>', '?:', _SPAN)}(?!- old|old|of age|and a half)|\d\d?/(?:7|52|12) )"
"""Three days; two to three weeks; a couple of months."""
_RECENTLY = (
    r"(?:yesterday|(?<!the )(?<!her )(?<!his )last (?:night|evening|week|month|year)|(?:earlier )?today|tonight"
    r"|this (?:morning|afternoon|evening)) "
)
BEFORE_VISIT = (
    r"(?:(?:prior to|before) (?:this |his |her |the )?(?:current |e[dr] )?"
    r"(?:presentation|admission|arrival|evaluation|visit)|pta) "
)
_NOT_OPEN_ENDED = r"(?<!than )(?<!over )(?<!least )(?<!to )(?<!- )"
_AGO = rf"(?:{_NOT_OPEN_ENDED}{LENGTH}(?:or so )?(?:ago |back |{BEFORE_VISIT})|{_RECENTLY}|(?:on |over )?{_WEEKDAY})"
POINT = (
    rf"(?:{LENGTH}(?:prior to|before) {DATE}|{_RECENTLY}, {DATE}|{_AGO}|when {_WHEN_AGED}"
    rf"|(?:back )?(?:in|on|around) (?:the (?:morning|evening|night) of (?:the )?)?{_ABOUT}(?:{DATE}|{_MONTH_ALONE})"
    rf"|(?:at|around) {_ABOUT}{_AGE}|(?=\w+ of this ){_MONTH_ALONE}|{_ABOUT}{DATE})"
)
"""Three days ago; in March 2019; at age 12."""
SINCE = rf"(?:since|dating (?:back )?(?:to|from)) {_ABOUT}(?:{_AGO}|{DATE}|{_MONTH_ALONE}|{_AGE}|{_WHEN_AGED})"
DURATION = (
    rf"(?:(?:for|x|times(?! an? )|of|over(?= several| a few)) {LENGTH}"
    rf"|(?:for|over|during|x|in) {_ABOUT}(?:the|this) (?:past|last) (?:{LENGTH}|(?:day|week|month|year) ))"
    r"(?!ago |back )"
)

_COUNT = re.compile(rf"\b{_SPAN}")
_LAST = re.compile(rf"\b(?:past|last) ({_UNIT}) ")
_BEFORE_A_DATE = re.compile(rf"(?P<length>.*)(?:prior to|before) (?P<date>{DATE})")
_SMALLER_UNITS = {"D": (24, "H"), "W": (7, "D"), "Y": (12, "M")}
_BRITISH_COUNT = re.compile(r"(?<![\d/])(\d\d?)/(7|52|12) ")
_DAYS_AGO = {"yesterday": 1, "night": 1, "evening": 1, "today": 0, "tonight": 0, "morning": 0, "afternoon": 0}
_FIRST_YEAR_OF_LAST_CENTURY = 50


def when_of(wording: str) -> When | None:
    """`wording` has matched one of the patterns above."""
    words = wording.split()
    if found := _BEFORE_A_DATE.match(wording):
        return counted_from(when_of(found["length"]), when_of(found["date"]))
    if {"age", "old", "was"}.intersection(words):
        return When(age=next(_number(word) for word in words if word.isdigit() or word in _NUMBERS))
    if found := _COUNT.search(wording):
        return _length(found)
    if words[-2:] == ["last", "week"] and "the" not in words:
        return When(ago="P1D", at_most="P13D")
    if found := _LAST.search(wording):
        return When(ago=_duration(1, found[1][0].upper()))
    if re.search(_WEEKDAY, wording):
        return When(ago="P1D", at_most="P13D" if "last" in words else "P7D")
    if found := _BRITISH_COUNT.search(wording):
        return When(ago=f"P{int(found[1])}{ {'7': 'D', '52': 'W', '12': 'M'}[found[2]] }")
    if words[-1] in _DAYS_AGO:
        return When(ago="P0D" if "this" in words else f"P{_DAYS_AGO[words[-1]]}D")
    month = next((_MONTH_NUMBERS[word] for word in words if word in _MONTH_NUMBERS), None)
    numbers = [int(number) for number in re.findall(r"\d+", wording)]
    if not numbers:
        return When(month=month)
    return _date(numbers[-1], month, *numbers[:-1]) if month else _numeric_date(numbers, is_iso="/" not in wording)


def dated(when: When | None, note_date: str | None) -> When | None:
    """With its date, no finer than either the wording or the note's own. None if that lies after the note."""
    if when is None or note_date is None or when.age is not None:
        return when
    if when.date:
        return when if when.date[: len(note_date[:10])] <= note_date[: len(when.date)] else None
    try:
        ends = [_counted_back(replace(when, ago=ago), note_date) for ago in (when.ago, when.at_most or when.ago)]
        return replace(when, date=_shared_date(*ends))
    except (ValueError, OverflowError):  # before the year 1
        return when


def counted_from(when: When | None, day: When | None) -> When | None:
    """ "Two weeks before 5/28/96" counts from that day, and not from the note's."""
    found = dated(when, day.date) if day and day.date else None
    return When(date=found.date) if found and found.date else None


def _length(found: re.Match[str]) -> When:
    unit = found["unit"][0].upper()
    if found["vague"]:
        least, most = _VAGUE[next(word for word in found["vague"].split() if word in _VAGUE)]
    elif found["whole"] or found["halves"] or found["and_a_half"]:
        least = _number(found["whole"] or found["halves"] or found["count"])
        if unit in _SMALLER_UNITS:
            parts, smaller = _SMALLER_UNITS[unit]
            return When(ago=_duration(least * parts + parts // 2, smaller))
        most = least + 1
    else:
        least, most = _number(found["count"]), _number(found["most"] or found["count"])
    return When(ago=_duration(least, unit), at_most=_duration(most, unit) if most != least else None)


def _duration(count: int, unit: str) -> str:
    return f"P{'T' if unit == 'H' else ''}{count}{unit}"


def _shared_date(one: str | None, other: str | None) -> str | None:
    """The day, month or year that holds both."""
    if one is None or other is None:
        return None
    return next((one[:length] for length in (10, 7, 4) if one[:length] == other[:length]), None)


def _counted_back(when: When, note_date: str) -> str | None:
    year, month = int(note_date[:4]), int(note_date[5:7] or 0)
    if when.ago is None:
        return f"{year - (when.month > month):04}-{when.month:02}" if month and when.month else None
    count, unit = int(when.ago[:-1].lstrip("PT")), when.ago[-1]
    if unit == "Y":
        return datetime.date(year - count, 1, 1).isoformat()[:4]
    if unit == "M":
        year, month_of_year = divmod(year * 12 + month - 1 - count, 12)
        return datetime.date(year, month_of_year + 1, 1).isoformat()[:7] if month else None
    hours = count * {"H": 1, "D": 24, "W": 168}[unit]
    if len(note_date) < len("2031-03-04") or (hours % 24 and "T" not in note_date):
        return None
    return (datetime.datetime.fromisoformat(note_date[:16]) - datetime.timedelta(hours=hours)).date().isoformat()


def _numeric_date(numbers: list[int], *, is_iso: bool) -> When | None:
    if is_iso:
        return _date(*numbers)
    *parts, year = numbers
    if year < 100:
        year += 1900 if year >= _FIRST_YEAR_OF_LAST_CENTURY else 2000
    if len(parts) == 1:
        return _date(year, parts[0])
    # 03/04/2019 is March in one country and April in the next, but 2019 in both.
    return _date(year, min(parts), max(parts)) if max(parts) > 12 or parts[0] == parts[1] else _date(year)


def _date(year: int, month: int | None = None, day: int | None = None, *_: int) -> When | None:
    if month is None:
        return When(date=str(year))
    if not 1 <= month <= 12 or (day is not None and not 1 <= day <= calendar.monthrange(year, month)[1]):
        return None
    return When(date=f"{year}-{month:02}" + (f"-{day:02}" if day else ""))


def _number(word: str) -> int:
    return int(word) if word.isdigit() else _NUMBERS.get(word, 1)
