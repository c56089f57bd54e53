"""A model at an OpenAI-compatible chat endpoint that the user named."""

import json
import re
import threading
import time
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from whymem._files.location import openai_url
from whymem._files.progress import Progress
from whymem._judge.questions import ReplyError
from whymem._model.errors import RequestError
from whymem._model.plurals import counted
from whymem.adapter.http import HttpClient, HttpError, HttpTimeoutError, Reply

if TYPE_CHECKING:
    from whymem._judge.prompts import Prompt

KEY_VARIABLE = "WHYMEM_JUDGE_KEY"
TIMEOUT_SECONDS = 60.0

_SIDE_BY_SIDE = 8
_RETRIES = 2
_LONGEST_WAIT_SECONDS = 20.0
_LARGEST_REPLY_BYTES = 2**21
# Enough for a model that thinks first, and a bound on one that repeats itself.
_MOST_TOKENS = 8000
_FAILURES_IN_A_ROW = 3
_SHORTEST_REST_SECONDS = 30.0
# The optional parts of a request, in the order in which they are given up when an endpoint names none.
_OPTIONAL = {
    "json_schema": "response_format|schema|grammar|structured",
    "json_object": "response_format|json_object|json mode",
    "temperature": "temperature",
    "max_tokens": "max_(completion_|output_)?tokens|in the completion",
}
_TOO_LONG = re.compile("context.(length|size|window)|too long|too many tokens")
_NO_CREDIT = re.compile("insufficient.(quota|credit|balance)|credit balance|billing_hard_limit")
_ADVICE = {
    401: f"set {KEY_VARIABLE} to its key",
    403: f"set {KEY_VARIABLE} to a key that may use this model",
    404: "check the URL, which usually ends in /v1, and --judge-model",
    405: "check the URL, which usually ends in /v1",
}
# Words, runs of punctuation, and pairs of characters in scripts without spaces. Each is about a token, or more.
_PIECE = re.compile(r"[\u2e80-\ud7ff]{1,2}|[^\W\u2e80-\ud7ff]+|[^\w\s]+")
_FEWEST_TOKENS_PER_PIECE = 0.7
# Some gateways fill in a count that they do not know with a small constant.
_SMALLEST_REAL_COUNT = 16
_THINKING = re.compile(r"\A\s*<(think|thinking|thought)>.*?(</\1>|\Z)|\A[^{].*?</think>", re.DOTALL)
_FENCE = re.compile(r"^```\w*\s*(\{.*\})\s*```", re.DOTALL | re.MULTILINE)


class _UnavailableError(ReplyError):
    """The endpoint failed, whatever the question. If it is `lasting`, another question would fare no better."""

    def __init__(self, reason: str, *, lasting: bool) -> None:
        super().__init__(reason)
        self.lasting = lasting


class Endpoint:
    def __init__(self, given: str, model: str | None, key: str | None = None, timeout: float | None = None) -> None:
        if (url := openai_url(given, "/chat/completions")) is None:
            raise RequestError(
                f"write --judge (or WHYMEM_JUDGE) as http(s)://host[:port]/v1, and put any key in {KEY_VARIABLE}"
            )
        self.name = model or f"the model at {urlsplit(url).netloc}"
        self._label = f"the endpoint at {urlsplit(url).netloc}"
        self._model = {"model": model} if model else {}
        self._headers = {"Authorization": f"Bearer {key.strip()}"} if key and key.strip() else {}
        self._http = HttpClient(
            url,
            timeout=timeout or TIMEOUT_SECONDS,
            retries=_RETRIES,
            max_wait=_LONGEST_WAIT_SECONDS,
            max_bytes=_LARGEST_REPLY_BYTES,
            is_busy=_is_busy,
        )
        self._refused: set[str] = set()
        self._one_at_a_time: threading.Lock | None = None
        self._lock = threading.Lock()
        self._answered_at, self._failures = 0.0, 0
        self._resting_until, self._last_failure = 0.0, ""

    def ask(self, prompts: Sequence["Prompt"]) -> Iterator[Any]:
        """For each prompt, in order, its reply or a `ReplyError`."""
        label = f"asking {self.name} {counted(len(prompts), 'question')}"
        # Unlike an executor's, these threads do not keep an interrupted command waiting for their replies.
        with ThreadPool(_SIDE_BY_SIDE) as pool, Progress(label, len(prompts), scan=False) as progress:
            for done, pending in enumerate([pool.apply_async(self._reply, (prompt,)) for prompt in prompts]):
                while not pending.ready():
                    progress.update(done)
                    pending.wait(0.2)
                yield pending.get()

    def _reply(self, prompt: "Prompt") -> Any:
        started = time.monotonic()
        try:
            return _reply_in(self._completion(prompt), prompt)
        except _UnavailableError as error:
            with self._lock:
                self._failures += 1
                now = time.monotonic()
                if now >= self._resting_until and (error.lasting or self._failures >= _FAILURES_IN_A_ROW):
                    # A batch must not wait out the same dead endpoint once for each line.
                    self._resting_until = now + max(_SHORTEST_REST_SECONDS, 10 * (now - started))
                    self._last_failure = str(error)
            return ReplyError(f"{self._label} {error}")
        except ReplyError as error:
            return ReplyError(f"{self._label} {error}")

    def _completion(self, prompt: "Prompt") -> dict[str, Any]:
        """Send the question, without whichever optional parts the endpoint turns out to refuse."""
        refused = set(self._refused)
        while True:
            reply = self._post(self._body(prompt, refused))
            status, error = _status(reply), _error_text(reply)
            if status == 200:
                self._refused |= refused
                self._answered_at, self._failures = time.monotonic(), 0
                body = reply.json()
                if not isinstance(body, dict) or "choices" not in body:
                    reason = "did not answer with a chat completion; check that the URL is OpenAI-compatible"
                    raise _UnavailableError(reason, lasting=False)
                return body
            sent = [part for part in _OPTIONAL if part not in refused]
            named = [part for part in sent if re.search(_OPTIONAL[part], error)]
            if named and status in (400, 422, 500, 501):
                refused.add(named[0])
            elif status == 413 or (status in (400, 422) and _TOO_LONG.search(error)):
                raise ReplyError("found a question too long; give the model a context of 8,000 tokens or more")
            elif status == 400 and "content_filter" in error:
                raise ReplyError("stopped a question with its content filter")
            elif sent and status in (400, 422) and not _NO_CREDIT.search(error):
                refused.add(sent[0])
            else:
                raise _failure(status, error)

    def _body(self, prompt: "Prompt", refused: set[str]) -> dict[str, Any]:
        body: dict[str, Any] = {**self._model, "messages": [{"role": "user", "content": prompt.text}]}
        if "json_schema" not in refused:
            schema = {"name": prompt.kind, "strict": True, "schema": prompt.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json_object" not in refused:
            body["response_format"] = {"type": "json_object"}
        settings = {"temperature": 0, "max_tokens": _MOST_TOKENS}
        return body | {name: value for name, value in settings.items() if name not in refused}

    def _post(self, body: dict[str, Any]) -> Reply:
        started, queue = time.monotonic(), self._one_at_a_time
        try:
            with queue or threading.Lock():
                if time.monotonic() < self._resting_until:
                    raise ReplyError(self._last_failure)
                return self._http.request("POST", body=body, headers=self._headers)
        except HttpTimeoutError as error:
            if queue or self._answered_at < started:
                advice = "check that it is running, or raise --judge-timeout"
                raise _UnavailableError(f"gave {error}; {advice}", lasting=True) from None
        except HttpError as error:
            raise _UnavailableError(f"could not be reached ({error}); check --judge", lasting=True) from None
        # It answered others meanwhile, so it takes one question at a time, and this one ran out of time in its queue.
        with self._lock:
            self._one_at_a_time = self._one_at_a_time or threading.Lock()
        return self._post(body)


def _error(reply: Reply) -> Any:
    """The error in a reply's body. Some endpoints wrap it in a list, and some send it with status 200."""
    body = reply.json()
    body = body[0] if isinstance(body, list) and body else body
    return body.get("error") if isinstance(body, dict) else None


def _status(reply: Reply) -> int:
    error = _error(reply)
    if reply.status != 200 or not error:
        return reply.status
    code = error.get("code") if isinstance(error, dict) else None
    return code if isinstance(code, int) and 400 <= code < 600 else 502


def _error_text(reply: Reply) -> str:
    """For telling errors apart. It is never shown, since servers quote keys and prompts in it."""
    return str(_error(reply) or reply.body[:2000].decode(errors="replace")).lower()


def _is_busy(reply: Reply) -> bool:
    status = _status(reply)
    return (status in (408, 429) or status >= 500) and not _NO_CREDIT.search(_error_text(reply))


def _failure(status: int, error: str) -> _UnavailableError:
    if status == 402 or _NO_CREDIT.search(error):
        advice = "the account has no credit left"
    elif status in (408, 429) or status >= 500:
        problem = "it is limiting the rate" if status == 429 else "it is failing or overloaded"
        return _UnavailableError(f"answered HTTP {status}; {problem}, so try again later", lasting=False)
    else:
        advice = _ADVICE.get(status, "name its final address" if status < 400 else "check --judge-model")
    return _UnavailableError(f"answered HTTP {status}; {advice}", lasting=status not in (400, 422))


def _reply_in(completion: dict[str, Any], prompt: "Prompt") -> Any:
    """The JSON value that the model wrote."""
    try:
        choice = completion["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
        text = _THINKING.sub("", content, count=1).strip() if not content.lstrip().startswith("{") else content
        read = (completion.get("usage") or {}).get("prompt_tokens")
    except (LookupError, TypeError, AttributeError):
        raise ReplyError("sent a chat completion with no message in it") from None
    fewest = _FEWEST_TOKENS_PER_PIECE * len(_PIECE.findall(prompt.text))
    if isinstance(read, int) and _SMALLEST_REAL_COUNT <= read < fewest:
        raise ReplyError(
            f"read only {read:,} tokens of a longer question; give the model a context of 8,000 tokens or more "
            "(for Ollama, set OLLAMA_CONTEXT_LENGTH)"
        )
    if ending == "length":
        raise ReplyError("ran out of tokens before the reply was finished")
    if ending in ("content_filter", "error") or message.get("refusal"):
        raise ReplyError("failed in mid-reply" if ending == "error" else "refused to answer")
    fenced = _FENCE.search(text)
    try:
        return json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        raise ReplyError("gave a reply that is not JSON" if text.strip() else "gave an empty reply") from None
