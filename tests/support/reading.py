"""Short ways to read input in tests."""

import json

from snolink.notes.events import Note, Rejected, Skipped
from snolink.notes.files.archives import read_paths
from snolink.notes.records import read_record
from snolink.settings.reading import ReadingSettings


def read(data, **settings):
    """`data` is bytes, text, or a value to send as JSON."""
    if isinstance(data, dict | list):
        data = json.dumps(data)
    return read_record(data.encode() if isinstance(data, str) else data, ReadingSettings(**settings))


def one(data, **settings):
    (reading,) = read(data, **settings)
    return reading


def read_path(path, **given):
    settings = ReadingSettings(**given)
    return [reading for record in read_paths([str(path)], settings) for reading in record.readings(settings)]


def outcomes(readings):
    """A note's text, and for anything else its kind and reason."""

    def outcome(reading):
        if isinstance(reading, Note):
            return "twin" if reading.is_twin else reading.text
        if isinstance(reading, Skipped | Rejected):
            return f"{type(reading).__name__.lower()}: {reading.reason}"
        return f"{type(reading).__name__.lower()} of {reading.document.value}"

    return [outcome(reading) for reading in readings]


def pdf(text, image=(0, 0)):
    """One page that shows `text`, or nothing, and has an image of this width and height."""
    drawing = b"BT /F1 12 Tf 72 720 Td (%s) Tj ET" % text.encode() if text else b""
    resources = b"/Font<</F1 5 0 R>>/XObject<</I1 6 0 R>>"
    bodies = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<<%s>>>>" % resources,
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(drawing), drawing),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        b"<</Type/XObject/Subtype/Image/Width %d/Height %d/Length 0>>\nstream\n\nendstream" % image,
    ]
    file, index = b"%PDF-1.4\n", b"xref\n0 7\n0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        index += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return file + index + b"trailer\n<</Size 7/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(file)
