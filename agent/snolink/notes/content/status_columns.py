"""A table's status column, put into words beside the problem that it is about."""

import re

_SUBJECT = re.compile(r"problem|condition|diagnos[ie]s|concern|description", re.IGNORECASE)
_END_DATE = re.compile(r"resol(?:ved|ution)|abatement", re.IGNORECASE)
_DATE = re.compile(r"\b(?:19|20)\d\d|\d/\d")
_NAME = re.compile(r"[A-Za-z]{2}")
_RESOLVED = "{} (resolved)"
# The words of a status cell, and how the problem then reads. None drops the row.
_READINGS: dict[str, str | None] = {
    r"resolved|inactive|cured|no longer active": _RESOLVED,
    r"(?:in )?(?:full |complete )?remission": "{} (in remission)",
    r"rule[ -]out|r/o|suspected|provisional|differential|possible|probable": "Possible {}",
    r"ruled[ -]out|refuted|excluded|disproved": "{} was ruled out",
    r"entered[ -]in[ -]error|in error|erroneous|deleted|nullified": None,
}
# After the word may come a date or a remark: "Resolved 03/2020", "Inactive - duplicate".
_STATUS = re.compile(
    "(?:" + "|".join(f"({words})" for words in _READINGS) + r")(?:,? \(?(?:on |in |as of )?[\d/.-]+\)?| - \w+)?",
    re.IGNORECASE,
)
# These say something of a problem only in a table of problems. Beside a diagnosis they may be a visit's or an order's.
_PROBLEM = re.compile(r"problem|condition|concern", re.IGNORECASE)
_STOP_DATE = re.compile(r"\b(?:end|stop)", re.IGNORECASE)
_OF_PROBLEMS = {"completed": "resolved", "historical": "resolved", "canceled": "deleted", "cancelled": "deleted"}


def with_statuses_in_words(rows: list[list[str]]) -> list[list[str]]:
    """`Asthma | 2011 | Resolved` becomes `Asthma (resolved) | 2011`. Each row keeps its place, perhaps as no cells."""
    if any(len(row) == 2 and _is_status_label(row[0]) for row in rows):
        return _with_fields_in_rows(rows)
    header = rows[0] if rows and not any(_DATE.search(cell) for cell in rows[0]) else []
    subject = next((n for n, name in enumerate(header) if _is_subject(name)), None)
    end_date = next((n for n, name in enumerate(header) if _END_DATE.search(name)), None)
    if subject is None:
        return [_row(row, None, None) for row in rows]
    if _PROBLEM.search(header[subject]):
        rows = [[_OF_PROBLEMS.get(cell.lower(), cell) for cell in row] for row in rows]
        end_date = end_date or next((n for n, name in enumerate(header) if _STOP_DATE.search(name)), None)
    return [header, *(_row(row, subject, end_date) for row in rows[1:])]


def _is_status_label(cell: str) -> bool:
    return cell.lower().strip(" :") in ("status", "clinical status", "problem status", "verification status")


def _with_fields_in_rows(rows: list[list[str]]) -> list[list[str]]:
    """`Problem | Asthma` above `Status | Resolved`."""
    read, subject = list(rows), None
    for place, row in enumerate(rows):
        if len(row) == 2 and _is_subject(row[0]):
            subject = place
        elif len(row) == 2 and subject is not None and _is_status_label(row[0]) and _STATUS.fullmatch(row[1]):
            read[subject], read[place] = _row([*read[subject], row[1]], 1, None), []
    return read


def _is_subject(name: str) -> bool:
    return _SUBJECT.search(name) is not None and not re.search("(?i)date|status|type|code", name)


def _row(row: list[str], subject: int | None, end_date: int | None) -> list[str]:
    statuses = {place: found for place, cell in enumerate(row) if (found := _STATUS.fullmatch(cell.strip(" .")))}
    if subject is None or subject >= len(row):
        names = (n for n, cell in enumerate(row) if n not in statuses and _NAME.search(cell) and not _DATE.search(cell))
        subject = next(names, None)
    if subject is None or subject in statuses:
        return row
    # Of a clinical and a verification status, the one that denies most counts.
    strongest = max((found.lastindex or 1 for found in statuses.values()), default=0)
    if strongest:
        reading = list(_READINGS.values())[strongest - 1]
    elif end_date is not None and end_date < len(row) and _DATE.search(row[end_date]):
        reading = _RESOLVED
    else:
        return row
    if reading is None:
        return []
    cells = [reading.format(cell.rstrip(" .")) if place == subject else cell for place, cell in enumerate(row)]
    return [cell for place, cell in enumerate(cells) if place not in statuses]
