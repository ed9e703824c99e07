"""Which edition and version a release is."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain

from snolink.errors import SetupError
from snolink.terminology.concepts import SNOMED
from snolink_training.terminology.snomed.rf2 import DEPENDENCIES, MODULE, TIME, File, Rf2Row, active_rows

_CORE = "900000000000207008"
_INTERNATIONAL = {_CORE, "900000000000012004", "449080006"}  # with the model components and the ICD-10 map
_NATIONAL = {"731000124108", "32506021000036107", "83821000000107"}
"""The modules that name the US, Australian and UK editions. The UK's holds no finding of its own."""
_NEEDED, _SOURCE_TIME, _TARGET_TIME = 5, 6, 7
_URI = re.compile(rf"{re.escape(SNOMED)}/\d{{6,18}}/version/\d{{8}}")


def checked_version_uri(uri: str) -> str:
    if not _URI.fullmatch(uri):
        raise SetupError(f"--version-uri: write {SNOMED}/MODULE/version/YYYYMMDD")
    return uri


def version_uri(concepts: Mapping[str, Rf2Row], used: Sequence[Rf2Row], files: Sequence[File]) -> str:
    """An edition is named after the module on which no other depends. `used` are the rows that a repository takes.

    Modules of maps or medicines depend on an edition without being part of it, and have no such rows.
    Raises `SetupError` unless the packages are the ones that the module was released on.
    """
    dependencies = active_rows(DEPENDENCIES, files)
    changed: dict[str, str] = {}
    released: dict[str, str] = {}  # a module may be released unchanged, so the date in a file's name counts
    rows = chain(concepts.values(), used, dependencies)
    for module, time, path in {(row.cells[MODULE], row.cells[TIME], row.file.path) for row in rows}:
        changed[module] = max(changed.get(module, ""), time)
        released[module] = max(released.get(module, ""), time, *re.findall(r"_(\d{8})\.txt$", path))
    extensions = ({row.cells[MODULE] for row in used} | (_NATIONAL & released.keys())) - _INTERNATIONAL
    if not (extensions := extensions or {row.cells[MODULE] for row in concepts.values()} - _INTERNATIONAL):
        return f"{SNOMED}/{_CORE}/version/{max(released[m] for m in _INTERNATIONAL & released.keys())}"
    needs = [row for row in dependencies if row.cells[MODULE] in extensions and row.cells[MODULE] != row.cells[_NEEDED]]
    if len(tops := extensions - {row.cells[_NEEDED] for row in needs}) != 1:
        raise SetupError(
            f"no one of the modules {', '.join(sorted(tops or extensions))} depends on the others, by the module "
            f"dependency reference set: name the edition with --version-uri {SNOMED}/MODULE/version/YYYYMMDD"
        )
    own = [row for row in needs if row.cells[MODULE] in tops]
    newest = max((row.cells[_SOURCE_TIME] for row in own), default="")
    for row in (row for row in own if row.cells[_SOURCE_TIME] == newest):
        needed, wanted = row.cells[_NEEDED], row.cells[_TARGET_TIME]
        if needed not in released:
            flaw = None if needed in concepts else "no package holds it"
        elif released[needed] < wanted or changed[needed] > wanted:
            flaw = f"the packages hold that of {released[needed]}"
        else:
            flaw = None
        if flaw:
            raise row.fault(
                f"the module {min(tops)} depends on the module {needed} of {wanted}, and {flaw}. Give that release "
                "to --snomed, or build all the same by naming the edition with --version-uri"
            )
    return f"{SNOMED}/{min(tops)}/version/{released[min(tops)]}"
