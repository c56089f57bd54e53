"""The URL of a server that is not an SQL database, parsed without ever showing its password."""

import math
from collections.abc import Collection
from urllib.parse import parse_qsl, unquote, urlsplit

from whymem._model.errors import StoreError
from whymem._model.passwords import without_secrets

__all__ = ["Address", "error_text", "without_secrets"]

_TIMEOUT_SECONDS = 30.0


class Address:
    """Every server takes the option `timeout`; `options` names the others that this kind takes."""

    def __init__(self, url: str, *, options: Collection[str] = ()) -> None:
        try:
            parts = urlsplit(url)
            self.port = parts.port
            if "@" in parts.path + parts.fragment + parts.query or not (parts.hostname or parts.path):
                raise ValueError
        except ValueError:
            # The parser's own message can quote a piece of the password.
            raise StoreError(
                f"the {url.partition(':')[0]} URL is malformed; write it as scheme://user:password@host:port, "
                "and percent-encode any / ? # @ [ ] in the password"
            ) from None
        self.scheme = parts.scheme.lower()
        self.host = parts.hostname or ""
        self.path = unquote(parts.path)
        self.user = unquote(parts.username or "")
        self.password = unquote(parts.password or "")
        self.netloc = parts.netloc.rpartition("@")[2]
        self.label = f"{self.scheme}://{self.netloc}{parts.path.rstrip('/')}"
        # A key may hold a plus sign, which form decoding would turn into a space.
        self.options = dict(parse_qsl(parts.query.replace("+", "%2B")))
        for name in self.options.keys() - {"timeout", *options}:
            raise StoreError(
                f"{self.label} has the unknown option `{name}`; its options are {', '.join(['timeout', *options])}"
            )
        self.timeout = self._seconds(self.options.get("timeout"))

    def _seconds(self, given: str | None) -> float:
        try:
            seconds = _TIMEOUT_SECONDS if given is None else float(given)
        except ValueError:
            seconds = math.nan
        if not 0 < seconds < 1e6:
            raise StoreError(f"the timeout of {self.label} must be a number of seconds, such as ?timeout=60")
        return seconds

    def too_slow(self) -> StoreError:
        return StoreError(
            f"{self.label} did not answer within {self.timeout:g} s; check the server, "
            "or allow longer by adding ?timeout=SECONDS to the URL"
        )


def error_text(message: object, *secrets: str) -> str:
    """What a server or a driver said, as one short line without the secrets that it may repeat."""
    return " ".join(without_secrets(str(message), *secrets).split())[:300].rstrip(".")
