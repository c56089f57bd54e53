"""Masking the password or key of a URL. The patterns are compiled on first use, which most runs never reach."""

import re

# A URL that was taken for a path has lost one of its slashes.
_BEFORE_PASSWORD = r"(:/+[^\s:/]{0,200}:)"
# A value is often pasted without being percent-encoded, so it runs up to the next `&name=`.
_SECRET_PARAMETER = r"(?i)([?&;][\w-]*(?:password|passwd|pwd|secret|token|key)=)(?:[^&]|&(?![\w.-]+=))+"
# Advice spells out `user:password@host`, and a path after a port may hold an `@`.
_NOT_ADVICE_OR_PORT = r"(?!password@|\d{1,5}[/?])"
_PUNCTUATION = ";:,)'\"`"


def without_secrets(text: str, *known: str) -> str:
    """A URL, or a driver's words, with `***` for passwords, keys and any `known` secret. A password may hold spaces."""
    for secret in filter(None, known):
        text = text.replace(secret, "***")
    return _masked(text)


def without_url_passwords(message: str) -> str:
    """A sentence in which the password or key of each URL is `***`. A URL ends with its word."""

    def masked_word(word: re.Match[str]) -> str:
        url = word[0].rstrip(_PUNCTUATION)
        return _masked(url, _NOT_ADVICE_OR_PORT) + word[0][len(url) :]

    return re.sub(r"\S+", masked_word, message) if "@" in message or "=" in message else message


def _masked(url: str, lookahead: str = "") -> str:
    if "=" in url:
        url = re.sub(_SECRET_PARAMETER, r"\1***", url)
    return re.sub(rf"(?s){_BEFORE_PASSWORD}{lookahead}.+@", r"\1***@", url) if "@" in url else url
