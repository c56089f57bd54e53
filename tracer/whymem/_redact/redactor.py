"""Giving each secret and each stranger one stable token."""

import copy
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from whymem._redact.known import PIECE, KnownValues
from whymem._redact.patterns import KINDS, MASK, compiled, find_secrets, kind_of_field
from whymem._redact.replies import secrets_in_reply

_JOINED = r"(?<![^\W_])[^\W_]+(?:[^\w\s\"`]+[^\W_]+|_+[^\W_]+)+"
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`')
_NO_VALUE = rf"{MASK.pattern}|(?i:true|false|null|none)"
_TOKEN = rf"\[(?:{'|'.join(KINDS)})_\d+\]"
_NUMBERS = ("CARD", "ACCOUNT", "NATIONAL_ID")


class Redactor:
    """Masks the texts of one document. The same value gets the same token, and two that differ get two.

    A token is a count and no hash, since a hash of a card number or a PIN can be undone by trying them all.
    Call `learn` on every whole text first: a value that is known is masked even where nothing marks it as secret.
    """

    def __init__(self) -> None:
        self._tokens: dict[str, str] = {}
        self._known = KnownValues()
        self._counts: Counter[str] = Counter()
        self._learnt: dict[str, str] = {}
        """Each text that was read, with the secrets that its own words give away masked."""
        self._unmasked_texts: list[str] = []
        self._visible: tuple[int, int, set[str]] = 0, 0, set()
        """How many secrets were known and how many texts read, and the words found outside those secrets."""
        self._strangers: dict[str, str] = {}
        self._identities: dict[tuple[str, str], str] = {}
        self._used: dict[str, None] = {}
        self._ids: set[str] = set()

    def for_another_document(self) -> "Redactor":
        """A copy with the same tokens, and an empty list of those used."""
        other = copy.deepcopy(self)
        other._used.clear()
        return other

    @property
    def knows_a_secret(self) -> bool:
        return bool(self._tokens)

    def holds_secret(self, text: str) -> bool:
        return bool(find_secrets(text))

    def never_mask(self, ids: Iterable[str]) -> None:
        """Register record ids, which can look like random keys but are not secrets."""
        self._ids.update(ids)

    def is_id(self, text: str) -> bool:
        return text in self._ids

    def learn(self, data: object) -> None:
        """Register the secrets in a text, or in every text of some JSON data."""
        for name, text in _strings(data):
            self.learn_field(name, text)

    def learn_field(self, name: str, text: str) -> None:
        """Register the secrets in the text of one field, which its name may show to be one."""
        if (kind := kind_of_field(name)) and len(text) >= 4 and not re.fullmatch(_NO_VALUE, text):
            self._token(kind, text)
        elif text not in self._learnt:
            # Text that was masked before keeps its tokens, so new ones must not repeat them.
            for old in MASK.finditer(text):
                self._counts[old[1]] = max(self._counts[old[1]], int(old[0][len(old[1]) + 2 : -1][:9]))
            self._learnt[text] = self.mask_patterns(text)
            self._unmasked_texts.append(self._learnt[text])

    def learn_derived(self, texts: Iterable[str]) -> None:
        """Register the secrets in texts that may also hold single words of one, which must not count as harmless."""
        for text in dict.fromkeys(texts):
            if text not in self._learnt:
                self.mask_patterns(text)

    def learn_replies(self, exchanges: Iterable[tuple[str, str]]) -> None:
        """Register the secrets that were given because a question asked for them."""
        for question, reply in exchanges:
            if any(secrets_in_reply(question, reply)):
                self.learn(reply)
                for kind, value in secrets_in_reply(question, self._learnt[reply]):
                    self._token(kind, value)

    def add_stranger(self, identity: Mapping[str, str], names: Iterable[str] = ()) -> None:
        """Give one pseudonym to a stranger's scope values and other names. Case and spacing make no new stranger."""
        keys = ["".join(value.casefold().split()) for value in identity.values()]
        known = next((self._strangers[key] for key in keys if key in self._strangers), None)
        token = known or f"stranger-{len(set(self._strangers.values())) + 1}"
        self._strangers |= {key: token for key in keys if key not in self._strangers}
        self._identities |= dict.fromkeys(identity.items(), token)
        for key, value in (*identity.items(), *(("", name) for name in names)):
            self._known.add_name(key, value, token)

    def mask(self, text: str) -> str:
        """A stored text, masked."""
        self.learn(text)
        text = self._by_value(self._learnt[text])
        self._used |= dict.fromkeys(found[0] for found in self._any_token().finditer(text))
        return text

    def mask_derived(self, text: str, *, all_quoted: bool = False) -> str:
        """A sentence made from texts already learnt. It may quote a secret cut short, or single words of one."""
        text = self._by_value(self._known.mask_cut_short(text))
        if all_quoted:
            text = self._mask_fragments(self.mask_patterns(text))
        else:
            # A quotation may end in a label such as "password"; whymem's own words after it are not the secret.
            text = self.mask_patterns(text, by_label=False)
            text = _QUOTED.sub(lambda quote: self._mask_fragments(self.mask_patterns(quote[0])), text)
        self._used |= dict.fromkeys(found[0] for found in self._any_token().finditer(text))
        return text

    def mask_data(self, data: Any) -> Any:
        """JSON data with every text masked."""
        self.learn(data)
        return self._mask_learnt(data)

    def _mask_learnt(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            return {self.mask_patterns(str(key)): self._mask_field(str(key), value) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [self._mask_learnt(item) for item in data]
        return self.mask(data) if isinstance(data, str) else data

    def unmask(self, text: str) -> str:
        """The text with each secret's token replaced by the value that it was first given for."""
        return MASK.sub(lambda token: self._known.value_of(token[0]) or token[0], text)

    def split(self, masked: str) -> list[str]:
        """A masked text in parts: plain text at the even indexes, and tokens at the odd ones."""
        return self._any_token().split(masked)

    def masked(self) -> dict[str, list[str]]:
        """The tokens that have been given out, by what they stand for."""
        found: dict[str, list[str]] = {}
        for token in sorted(self._used, key=lambda item: (len(item), item)):
            secret = MASK.fullmatch(token)
            found.setdefault(KINDS[secret[1]] if secret else "stranger's identity", []).append(token)
        return found

    def _mask_field(self, name: str, value: Any) -> Any:
        if type(value) is int and (kind_of_field(name) or self.holds_secret(str(value))):
            return self.mask_data({name: str(value)})[name]
        if isinstance(value, str) and (token := self._identities.get((name, value))):
            self._used[token] = None
            return token
        return self._mask_learnt(value)

    def _any_token(self) -> re.Pattern[str]:
        strangers = r"|stranger-\d+" if self._strangers else ""
        return compiled(f"({_TOKEN}{strangers})")

    def _token(self, kind: str, value: str) -> str:
        key = "".join(PIECE.findall(value)) if kind in _NUMBERS else value
        if key not in self._tokens:
            self._counts[kind] += 1
            self._tokens[key] = f"[{kind}_{self._counts[kind]}]"
        self._known.add_secret(value, self._tokens[key])
        return self._tokens[key]

    def mask_patterns(self, text: str, *, by_label: bool = True) -> str:
        """The text without the secrets that it gives away by itself. Values known from other texts stay."""
        parts, end = [], 0
        for secret in find_secrets(text, by_label=by_label):
            if secret.kind == "KEY" and text[secret.start : secret.end] in self._ids:
                continue
            parts += [text[end : secret.start], self._token(secret.kind, text[secret.start : secret.end])]
            end = secret.end
        return "".join(parts) + text[end:]

    def _by_value(self, text: str) -> str:
        if not self._known:
            return text
        parts = self.split(text)
        parts[::2] = map(self._known.mask, parts[::2])
        return "".join(parts)

    def _visible_words(self) -> set[str]:
        """The words that appear outside any secret. Recomputed when a new secret is learnt."""
        known, read, words = self._visible
        if known != len(self._tokens):
            read, words = 0, set()
        for text in self._unmasked_texts[read:]:
            distinct = " ".join(set(MASK.sub(" ", self._by_value(text)).lower().split()))
            words.update(PIECE.findall(distinct))
        self._visible = len(self._tokens), len(self._unmasked_texts), words
        return words

    def _mask_fragments(self, text: str) -> str:
        if not self._tokens:
            return text

        def replaced(found: re.Match[str]) -> str:
            word = found[0].lower()
            owners = self._known.owners_of(word) if len(word) > 1 and found[0] not in self._ids else set()
            if not owners or word in self._visible_words():
                return found[0]
            # A piece that two secrets share says nothing about which was meant.
            return owners.pop() if len(owners) == 1 else "[masked]"

        # Words that are harmless apart give a secret away once they are joined as it joins them.
        for pattern in (compiled(_JOINED), PIECE):
            parts = self.split(text)
            parts[::2] = [pattern.sub(replaced, part) for part in parts[::2]]
            text = "".join(parts)
        return re.sub(r"(\[[\w]+\])(?:[ ,.-]*\1)+", r"\1", text)


def _strings(data: object, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(data, str):
        yield name, data
    elif isinstance(data, Mapping):
        for key, value in data.items():
            yield from _strings(value, str(key))
    elif isinstance(data, list | tuple):
        for item in data:
            yield from _strings(item, name)
