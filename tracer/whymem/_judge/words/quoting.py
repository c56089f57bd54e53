"""Memories that were pasted into a prompt, as against words that someone chose."""

import re
from collections.abc import Sequence

_CLOSING = ".!。 \t"


def without_quotes(message: str, memories: Sequence[str]) -> str | None:
    """What is left of a message without these memories' very words. None if it quotes none, or is one of them."""
    rest = message
    for memory in sorted(memories, key=len, reverse=True):
        # Compiling a pattern costs far more than seeing that a word is missing.
        if (words := memory.strip(_CLOSING).split()) and all(word in rest for word in words):
            quote = r"\s+".join(map(re.escape, words))
            # A pasted memory starts a line, a list item or a field, and ends there too.
            rest = re.sub(rf"(?:^|(?<=[^\w\s,]))[ \t]*{quote}(?=[ \t]*(?:$|[^\w\s]))", " ", rest, flags=re.MULTILINE)
    return rest if rest != message and any(map(str.isalnum, rest)) else None
