"""Times as HL7, FHIR and spreadsheets spell them."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from snolink.notes.refusal import Refusal
from snolink.settings.reading import ReadingSettings

_OFFSET = r"(?: ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?"
_COMPACT = re.compile(r"(\d{4})(\d\d)?(\d\d)?(?:T?(\d\d)(\d\d)?(\d\d)?(\.\d+)?)?" + _OFFSET, re.ASCII)
_CLOCK = re.compile(r"(?:T|,? (?:AT )?|:)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? ?([AP]M)?" + _OFFSET + "$", re.ASCII)
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_WEEKDAY = re.compile(r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*")
_RESPELLINGS = (
    (re.compile(r"\[[A-Z_/]+\]$"), ""),  # Java's zone after the offset
    (re.compile(r"^(\w{3} \w{3} \d\d) ([\d:]{8} (?:UTC|GMT)) (\d{4})$"), r"\1 \3 \2"),  # its year last
    (re.compile(r"^/DATE\((\d+)(?:[+-]\d{4})?\)/$"), r"\1"),  # .NET's JSON
    (re.compile(r"^(\d+/\d+/\d+ \d\d)(\d\d)$"), r"\1:\2"),  # a ward's 1015
    (re.compile(r"^(\d\d-[A-Z]{3}-\d+ \d\d)\.(\d\d)\.(\d\d)"), r"\1:\2:\3"),  # Oracle's
)
_LONGEST = 100
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)
_FIRST_YEAR_OF_TWO_DIGITS = 1969


@dataclass(frozen=True, slots=True)
class Moment:
    spelling: str
    """ISO 8601, as precise as the source. Without a zone if neither the source nor the settings give one."""
    seconds: float
    """Since 1970, to put events in order. A time without a zone counts as UTC."""
    zone: tzinfo | None
    precision: float = 0
    """3,600 or 60 seconds for a time that ends with its hour or minute."""

    @property
    def fhir(self) -> str:
        """FHIR has no time without a zone, and a guessed zone can be a day out, so only the date is kept."""
        return self.spelling if self.zone else self.spelling[:10]


def latest_of(*moments: Moment | None) -> Moment | None:
    return max(filter(None, moments), key=lambda moment: moment.seconds, default=None)


def local_zone(settings: ReadingSettings) -> tzinfo | None:
    return ZoneInfo(settings.time_zone) if settings.time_zone else None


def compact_time(text: str, zone: tzinfo | None) -> Moment | None:
    """HL7's `YYYY[MM[DD[HH[MM[SS[.S]]]]]][+ZZZZ]`, or None if `text` is not that."""
    if not (match := _COMPACT.fullmatch(text)):
        return None
    *parts, fraction, offset = match.groups()
    try:
        return _moment([int(part) for part in parts if part], fraction, offset, zone)
    except (ValueError, OverflowError):
        return None


def written_time(text: str, settings: ReadingSettings) -> Moment:
    """ISO 8601, or a date as people and spreadsheets write it. Refuses one that is ambiguous."""
    text, zone = " ".join(text.strip()[:_LONGEST].upper().split()), local_zone(settings)
    for spelling, plainer in _RESPELLINGS:
        text = spelling.sub(plainer, text)
    if re.fullmatch(r"(?:[3-9]\d{3}|\d{5})(\.\d+)?", text):
        # Days since 1970 would have to mean 2052 or later to reach a spreadsheet's day numbers of 1982 and since.
        epoch = _SPREADSHEET_EPOCH if float(text) >= 30_000 else _UNIX_EPOCH
        day = epoch + timedelta(seconds=round(float(text) * 86400))
        text = f"{day:%Y%m%d%H%M%S}" if "." in text else f"{day:%Y%m%d}"
    # Other digits may be seconds since 1970, or start with the day.
    if re.match(r"(?:19|2[0-2])\d\d(?!-)", text) and (moment := compact_time(text, zone)):
        return moment
    if moment := _since_1970(text):
        return moment
    try:
        if not (clock := _CLOCK.search(text)):
            return _moment(_day(text, settings), None, None, zone)
        hour, minute, second, fraction, half, offset = clock.groups()
        hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
        year, month, day_of_month = _day(text[: clock.start()], settings)
        return _moment([year, month, day_of_month, hours, int(minute), int(second or 0)], fraction, offset, zone)
    except (ValueError, OverflowError):
        raise Refusal("bad-date", "the date cannot be read; write it as 2031-03-04") from None


def _since_1970(text: str) -> Moment | None:
    """Seconds, or thousandths, millionths or billionths of them: whichever gives a time from 1973 to 2128."""
    if not re.fullmatch(r"\d{9,19}(\.\d+)?", text):
        return None
    counts = (float(text) / 1000**power for power in range(4))
    if (seconds := next((count for count in counts if 1e8 <= count < 5e9), None)) is None:
        return None
    return Moment(datetime.fromtimestamp(int(seconds), UTC).isoformat(), seconds, UTC)


def _day(text: str, settings: ReadingSettings) -> list[int]:
    words = re.findall(r"[A-Z]+|\d+", re.sub(r"(?<=\d)(?:ST|ND|RD|TH)\b", "", _WEEKDAY.sub("", text)))
    named = [
        n for word in words for n, name in enumerate(_MONTHS.split(), 1) if len(word) > 2 and name.startswith(word)
    ]
    numbers = [word for word in words if word.isdigit()]
    if len(named) + len(numbers) != len(words) or len(words) not in (2, 3) or len(named) > 1:
        raise ValueError
    if len(numbers[0]) == 4:
        return [int(numbers[0]), *named, *map(int, numbers[1:])]
    year, rest = int(numbers[-1]), [int(number) for number in numbers[:-1]]
    if len(numbers[-1]) == 2 and len(words) == 3:
        year = _FIRST_YEAR_OF_TWO_DIGITS + (year - _FIRST_YEAR_OF_TWO_DIGITS) % 100
        # 26/03/14 may start with its year, but 3/14/26, 14.03.26 and 14-Mar-26 do not.
        if not (settings.date_order or named or rest[1] > 12 or "." in text):
            raise Refusal("bad-date", "the date's day, month and year could be in any order; set --date-order")
    elif len(numbers[-1]) != 4:
        raise ValueError
    if named or len(rest) == 1:
        return [year, *named, *rest]
    first, second = rest
    if settings.date_order:
        day_first = settings.date_order == "day-first"
    elif first == second or max(rest) > 12 or "." in text:  # nobody writes month.day.year
        day_first = second <= 12
    else:
        raise Refusal("bad-date", "the date's day and month could be either way round; set --date-order")
    return [year, second, first] if day_first else [year, first, second]


def _moment(parts: list[int], fraction: str | None, offset: str | None, zone: tzinfo | None) -> Moment:
    if offset:
        digits = re.sub(r"\D", "", offset).ljust(4, "0")
        shift = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
        if shift > timedelta(hours=14):
            raise ValueError
        zone = timezone(-shift if offset[0] == "-" else shift)
    year, month, day, hour, minute, second = parts + [0, 1, 1, 0, 0, 0][len(parts) :]
    time = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    if (time.utcoffset() or timedelta()).seconds % 60:  # local mean time, before zones: FHIR cannot spell it
        time = time.astimezone(UTC)
    seconds = calendar.timegm(time.utctimetuple()) + float("0." + (fraction or ".0")[1:])
    precision = {4: 3600, 5: 60}.get(len(parts), 0)
    return Moment(time.isoformat()[: {1: 4, 2: 7, 3: 10}.get(len(parts))], seconds, zone, precision)
