"""An OpenAI-compatible embeddings endpoint that the user named."""

import copy
import os
import time
from collections.abc import Sequence
from urllib.parse import urlsplit

from whymem._engine.replay.embedder import Embedder, EmbedderError, TextRefusedError, Vector, vector_from
from whymem._files.location import openai_url
from whymem._redact import Redactor
from whymem.adapter.http import HttpClient, HttpError, HttpTimeoutError, Reply

KEY_VARIABLE = "WHYMEM_EMBEDDER_KEY"
TIMEOUT_SECONDS = 20.0

# The default limit of Text Embeddings Inference.
_BATCH = 32
# How endpoints refuse too many texts, or too long a one. llama.cpp answers 500.
_TOO_LARGE = (400, 413, 422, 500)
_LONGEST_RETRY_SECONDS = 2.0
# A batch of traces must not wait out the same silent endpoint once for each line.
_REST_SECONDS = 60.0
_ADVICE = {
    400: "check --embedder-model",
    401: f"set {KEY_VARIABLE} to its key",
    403: f"set {KEY_VARIABLE} to a key that may use it",
    404: "check the URL, which usually ends in /v1, and --embedder-model",
    422: "check --embedder-model",
    429: "it is limiting the rate, so try again later",
}


class Endpoint(Embedder):
    def __init__(self, given: str, model: str | None) -> None:
        if (url := openai_url(given, "/embeddings")) is None:
            raise EmbedderError(
                f"write the embedding endpoint as http(s)://host[:port]/v1, and put any key in {KEY_VARIABLE}"
            )
        parts = urlsplit(url)
        self._http = HttpClient(url, timeout=TIMEOUT_SECONDS, retries=1, max_wait=_LONGEST_RETRY_SECONDS)
        self._is_openai = parts.scheme == "https" and parts.hostname == "api.openai.com"
        self._address = f"{parts.scheme}://{parts.netloc}{parts.path}"
        self.label = f"{model} at {self._address}" if model else self._address
        # Floats are the default everywhere, and Voyage refuses to be asked for them.
        self._body: dict[str, object] = {"model": model} if model else {}
        self._silent_until = [0.0]

    def forms(self, length: int) -> Sequence[Embedder]:
        if "text-embedding-3" not in str(self._body.get("model")):
            return [self]
        # These models make vectors of whatever length the application asked for.
        sized = copy.copy(self)
        sized._body = {**self._body, "dimensions": length}
        return [sized]

    def withholds(self, text: str) -> bool:
        return Redactor().holds_secret(text)

    def knows(self, text: str) -> bool:
        return not self.withholds(text)

    def embed(self, texts: Sequence[str], /) -> list[Vector]:
        # A masked text would get another vector, and so give another ranking than the store's.
        if any(map(self.withholds, texts)):
            raise self._failure("is sent no text that holds a secret; pass a local model as --embedder")
        batches = (list(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))
        return [vector for batch in batches for vector in self._embed_batch(batch)]

    def _embed_batch(self, texts: list[str]) -> list[Vector]:
        try:
            return self._vectors(self._post(texts), len(texts))
        except TextRefusedError:
            if len(texts) == 1:
                raise
        half = len(texts) // 2
        return self._embed_batch(texts[:half]) + self._embed_batch(texts[half:])

    def _post(self, texts: list[str]) -> Reply:
        if time.monotonic() < self._silent_until[0]:
            raise self._silent()
        key = os.environ.get(KEY_VARIABLE) or (os.environ.get("OPENAI_API_KEY") if self._is_openai else None)
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        try:
            reply = self._http.request("POST", body={**self._body, "input": texts}, headers=headers)
        except HttpTimeoutError:
            self._silent_until[0] = time.monotonic() + _REST_SECONDS
            raise self._silent() from None
        except HttpError as error:
            raise self._failure(f"could not be reached ({error}); check the URL and {KEY_VARIABLE}") from None
        if reply.status >= 300:
            # The reply's own words are left out, since services quote the key in them.
            advice = _ADVICE.get(reply.status, "name the final address" if reply.status < 400 else "try again later")
            failure = self._failure(f"answered HTTP {reply.status}; {advice}")
            raise TextRefusedError(*failure.args) if reply.status in _TOO_LARGE else failure
        return reply

    def _vectors(self, reply: Reply, count: int) -> list[Vector]:
        try:
            items = sorted(reply.json()["data"], key=lambda item: item.get("index", 0))
            vectors = [vector for item in items if (vector := vector_from(item["embedding"]))]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure("did not answer with embeddings; check that the URL is OpenAI-compatible") from None
        if len(vectors) != count:
            raise self._failure(f"returned {len(vectors)} usable vectors for {count} texts; check the model")
        return vectors

    def _silent(self) -> EmbedderError:
        return self._failure(f"did not answer within {TIMEOUT_SECONDS:g} s; check that it is running")

    def _failure(self, problem: str) -> EmbedderError:
        return EmbedderError(f"the embedding endpoint {self._address} {problem}")
