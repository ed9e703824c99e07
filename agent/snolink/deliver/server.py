"""Talks to a FHIR server in batches. Patient ids travel in request bodies, so they stay out of access logs."""

import email.utils
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus

import httpx
import orjson

from snolink.access import client_tls, http_client, read_secret
from snolink.deliver.tokens import AccessTokens
from snolink.errors import Outage, SetupError
from snolink.fhir.identity import Json
from snolink.settings.deliver import FhirServerSettings

# Without `no-cache`, HAPI answers a search as it did up to a minute ago.
_HEADERS = {"Accept": "application/fhir+json", "Content-Type": "application/fhir+json", "Cache-Control": "no-cache"}
_BUSY = (408, 429, 502, 503, 504)
_FORBIDDEN = (401, 403)
_BAD_CONTENT = (400, 413, 422)
_LONGEST_RETRY_AFTER = 3600


class Busy(Outage):
    """The server cannot do it now. `seconds` is how long it has asked us to stay away."""

    def __init__(self, status: int, seconds: float = 0) -> None:
        super().__init__(f"the FHIR server answered HTTP {status}")
        self.seconds = seconds


@dataclass(frozen=True, slots=True)
class EntryAnswer:
    """To one entry of a batch."""

    status: int
    body: Json = field(repr=False)
    """The resource that was read, or the OperationOutcome of a failure."""

    @property
    def ok(self) -> bool:
        return self.status < 300

    def __str__(self) -> str:
        """Without the server's diagnostics, which may quote the resource."""
        codes = [str(issue.get("code")) for issue in self.body.get("issue", [])]
        return ", ".join([f"HTTP {self.status}", *(code for code in codes[:1] if re.fullmatch("[a-z-]{1,20}", code))])

    def require_permission(self, what: str) -> None:
        if self.status in _FORBIDDEN:
            raise SetupError(f"the FHIR server does not let this client {what} ({self}): check its login and scopes")

    def require_reading(self, kind: str) -> None:
        """A read that failed says nothing of whether the resource exists."""
        self.require_permission(f"read {kind} resources")
        if self.status >= 500:
            raise Busy(self.status)


class FhirServer:
    """Every method raises `Outage` for what may pass, and `SetupError` for what will not."""

    def __init__(self, settings: FhirServerSettings) -> None:
        self.base, self.batch_size = settings.fhir_server, settings.fhir_batch_size
        password = read_secret(settings.fhir_key_password, None)
        files = (settings.fhir_ca_file, settings.fhir_cert_file, settings.fhir_key_file)
        tls = client_tls("the FHIR server", *files, password)
        self._http = http_client(self.base, tls, settings.fhir_timeout)
        self._tokens = AccessTokens(settings, self._http, tls)

    def close(self) -> None:
        self._http.close()

    def check(self) -> None:
        """That it takes batches and lets us read Conditions."""
        [answer] = self.read(["Condition/snolink-check"])
        answer.require_reading("Condition")
        if answer.status in _BAD_CONTENT:
            raise SetupError(f"{self.base} takes no batches ({answer}): give the base URL of a FHIR server that does")

    def read(self, urls: Sequence[str]) -> list[EntryAnswer]:
        """Reads and searches, each by its URL below the base."""
        return self.batch([{"request": {"method": "GET", "url": url}} for url in urls])

    def batch(self, entries: Sequence[Json]) -> list[EntryAnswer]:
        """An answer for each entry. The server may do them in any order, so none may depend on another."""
        size = self.batch_size
        return [answer for at in range(0, len(entries), size) for answer in self._post(entries[at : at + size])]

    def remove_labels(self, address: str, meta: Json) -> EntryAnswer:
        """A server keeps the tags and security labels that an update leaves out, until it is asked like this."""
        parameters = {"resourceType": "Parameters", "parameter": [{"name": "meta", "valueMeta": meta}]}
        return self._request(f"/{address}/$meta-delete", parameters)

    def _post(self, entries: Sequence[Json]) -> list[EntryAnswer]:
        whole = self._request("", {"resourceType": "Bundle", "type": "batch", "entry": entries})
        if whole.status in _BAD_CONTENT:  # too large, or one entry cannot be parsed: the others must get through
            half = len(entries) // 2
            return self._post(entries[:half]) + self._post(entries[half:]) if half else [whole]
        if whole.status >= 500:
            raise Busy(whole.status)
        try:
            answers = [_answer(entry) for entry in whole.body["entry"]]
        except (KeyError, TypeError, ValueError):
            answers = []
        if len(answers) != len(entries):
            raise SetupError(f"{self.base} did not answer a batch as a FHIR server does ({whole}): check the address")
        if busy := next((answer for answer in answers if answer.status in _BUSY), None):
            raise Busy(busy.status)
        return answers

    def _request(self, path: str, body: Json) -> EntryAnswer:
        content = orjson.dumps(body)
        response = self._send(path, content)
        if response.status_code == HTTPStatus.UNAUTHORIZED:  # a token may be revoked, or expire early
            self._tokens.forget()
            response = self._send(path, content)
        if response.status_code in _BUSY:
            raise Busy(response.status_code, _retry_after(response.headers.get("Retry-After", "")))
        try:
            parsed = orjson.loads(response.content)
        except ValueError:
            parsed = None
        answer = EntryAnswer(response.status_code, parsed if isinstance(parsed, dict) else {})
        answer.require_permission("in")
        return answer

    def _send(self, path: str, content: bytes) -> httpx.Response:
        try:
            headers = _HEADERS | self._tokens.headers()
            return self._http.post(self.base + path, content=content, headers=headers)
        except httpx.HTTPError as error:
            # Only a failure to connect is quoted: others may hold bytes of the answer.
            cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise Outage(f"the FHIR server {self.base} does not answer ({cause})") from None


def _answer(entry: Json) -> EntryAnswer:
    response = entry["response"]
    return EntryAnswer(int(response["status"][:3]), entry.get("resource") or response.get("outcome") or {})


def _retry_after(header: str) -> float:
    """The header gives either seconds or a date."""
    try:
        seconds = (
            int(header) if header.isdigit() else email.utils.parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError:
        return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
