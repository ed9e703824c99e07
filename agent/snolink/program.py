"""The program's version, as results record it."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_DECIDING_PACKAGES = ("text", "terminology", "nlp", "fhir", "problems")


@cache
def program_version() -> str:
    """Such as `0.2.0+3fa4c1d9`. The hash covers the rules, word lists and thresholds that lie outside the model."""
    root = Path(__file__).parent
    files = (path for package in _DECIDING_PACKAGES for path in sorted((root / package).rglob("*")))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files if path.suffix in (".py", ".tsv")))
    return f"{version('snolink')}+{digest.hexdigest()[:8]}"
