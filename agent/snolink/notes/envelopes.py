"""The envelopes in which Kafka Connect, CloudEvents and Debezium put a note."""

import re
from typing import Any

import orjson

from snolink.notes.content.attachments import from_base64
from snolink.notes.refusal import Refusal

_Json = dict[str, Any]
_DELETED = re.compile(r"(?:deleted?|removed|retracted|cancell?ed)(?:\.v\d+)?$", re.IGNORECASE)


def envelope_of(value: _Json) -> str | None:
    """Its name, if the object is one."""
    if {"schema", "payload"} <= value.keys() and "text" not in value:
        return "Kafka Connect"
    if "specversion" in value and "source" in value:
        return "CloudEvents"
    is_change = "op" in value and ("after" in value or "before" in value or isinstance(value.get("source"), dict))
    return "Debezium" if is_change else None


def content_of(envelope: _Json) -> Any:
    """A JSON value, which may be another envelope; text or bytes of any format; or None if there is nothing in it."""
    match envelope_of(envelope):
        case "Kafka Connect":
            schema, payload = envelope["schema"], envelope["payload"]
            is_base64 = isinstance(schema, dict) and schema.get("type") == "bytes" and isinstance(payload, str)
            return from_base64(payload) if is_base64 else payload
        case "CloudEvents":
            return _cloud_event_data(envelope)
    return _changed_row(envelope)


def _cloud_event_data(event: _Json) -> Any:
    if isinstance(encoded := event.get("data_base64"), str):
        return from_base64(encoded)
    data = event.get("data")
    if "iodebeziumop" in event and isinstance(data, dict):  # Debezium moves these out of its own envelope
        change = data["payload"] if isinstance(data.get("payload"), dict) else data
        source = {"ts_ms": event.get("iodebeziumtsms"), "table": event.get("iodebeziumtable")}
        return change | {"op": event["iodebeziumop"], "source": source}
    if isinstance(data, dict) and _DELETED.search(str(event.get("type"))):  # its data is what the note was
        return data | ({"status": "entered-in-error"} if "resourceType" in data else {"__op": "d"})
    return data


def _changed_row(change: _Json) -> _Json | None:
    """The row as Debezium itself flattens it, with the kind and time of the change beside its columns."""
    operation = change["op"]
    if operation == "t":
        raise Refusal("unsupported", "the table was truncated, which names no note; delete its rows instead")
    if operation not in ("c", "r", "u", "d"):
        return None
    row = _unwrapped(change.get("before" if operation == "d" else "after"))
    if not isinstance(row, dict):
        raise Refusal("malformed", "the change holds no row; have Debezium send whole rows, and a deleted row's key")
    source = change["source"] if isinstance(change.get("source"), dict) else {}
    time, position = source.get("ts_ms") or change.get("ts_ms"), source.get("lsn") or source.get("pos")
    table = source.get("table") or source.get("collection")
    return row | {"__op": operation, "__source_ts_ms": time, "__source_lsn": position, "__source_table": table}


def _unwrapped(row: Any) -> Any:
    """MongoDB's connector sends the row as JSON text, and Avro's JSON puts it under the name of its type."""
    if isinstance(row, str):
        try:
            return orjson.loads(row)
        except orjson.JSONDecodeError:
            return None
    if isinstance(row, dict) and len(row) == 1 and next(iter(row)).endswith(".Value"):
        return next(iter(row.values()))
    return row
