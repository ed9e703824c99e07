"""The details of one mention."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Side = Literal["left", "right", "bilateral"]
SIDE_CODES = {
    "left": ("7771000", "Left"),
    "right": ("24028007", "Right"),
    "bilateral": ("51440002", "Right and left"),
}
SEVERITY_CODES = {
    "mild": "255604002",
    "mild to moderate": "371923003",
    "moderate": "6736007",
    "moderate to severe": "371924009",
    "severe": "24484000",
}
"""From the least to the worst."""
STAGE_CODES = {
    "0": "261613009",
    "1": "258215001",
    "2": "258219007",
    "3": "258224005",
    "4": "258228008",
    "5": "261617005",
}


@dataclass(frozen=True, slots=True)
class BodySite:
    """It has a site, a side, or both."""

    name: str | None = None
    code: str | None = None
    """In SNOMED CT, without the side. A few sites have none."""
    side: Side | None = None


@dataclass(frozen=True, slots=True)
class When:
    """A time as the note gives it. Where the note's date is known, `date` is worked out from `ago` or `month`."""

    date: str | None = None
    """A year, a month or a day, in ISO 8601."""
    ago: str | None = None
    """How long before the note, as an ISO 8601 duration: `P3D`."""
    at_most: str | None = None
    """The far end, where the note gives a range: `P2W` to `P3W` for "two to three weeks"."""
    month: int | None = None
    """The last month of this number: "since March"."""
    age: int | None = None
    """The patient's, in years."""


@dataclass(frozen=True, slots=True)
class Details:
    body_sites: tuple[BodySite, ...] = ()
    severity: str | None = None
    """A key of `SEVERITY_CODES`."""
    stage: str | None = None
    """In Arabic numerals: `3B`."""
    onset: When | None = None
    abatement: When | None = None

    @property
    def sides(self) -> frozenset[str]:
        """`left`, `right`, both or neither."""
        return sides_in({site.side for site in self.body_sites})

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"body_sites": [asdict(site) for site in self.body_sites]}

    def __str__(self) -> str:
        """For people: "left knee, severe, onset 2019"."""
        parts = [" ".join(filter(None, (site.side, site.name))) for site in self.body_sites]
        parts += filter(None, (self.severity, self.stage and f"stage {self.stage}"))
        times = {"onset": self.onset, "ended": self.abatement}
        return ", ".join(parts + [f"{label} {_in_words(when)}" for label, when in times.items() if when])


NO_DETAILS = Details()


def sides_in(named: set[Any]) -> frozenset[str]:
    return frozenset(side for side in ("left", "right") if side in named or "bilateral" in named)


def _in_words(when: When) -> str:
    if when.date:
        return when.date
    if when.ago:
        unit = {"H": "hours", "D": "days", "W": "weeks", "M": "months", "Y": "years"}[when.ago[-1]]
        count = when.ago[:-1].lstrip("PT")
        count += f" to {when.at_most[:-1].lstrip('PT')}" if when.at_most else ""
        return f"{count} {unit[:-1] if count == '1' else unit} ago"
    return f"in month {when.month}" if when.month else f"at age {when.age}"
