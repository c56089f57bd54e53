"""Email: an mbox, one .eml file, or a folder of them."""

import re

from whymem.adapter import Adapter, Location

_HEADER_BLOCK = re.compile(r"\s*(?:From .*\n)?(?:[\w.-]+:.*\n(?:[ \t]+\S.*\n)*)+")
_SENDER = re.compile(r"^from:.*(@|\n[ \t])", re.IGNORECASE | re.MULTILINE)
_MAIL_HEADER = re.compile(r"^(date|message-id|subject):", re.IGNORECASE | re.MULTILINE)


def is_eml(name: str) -> bool:
    return name.lower().endswith((".eml", ".eml.gz")) and not name.startswith("._")


def detect(location: Location) -> Adapter | None:
    if location.folder is not None:
        try:
            paths = tuple(sorted(path for path in location.folder.iterdir() if is_eml(path.name) and path.is_file()))
        except OSError:
            return None
    else:
        paths = (location.file,) if location.file is not None and _looks_like_mail(location) else ()
    if not paths:
        return None
    from whymem_adapters.mail.reader import MailAdapter

    return MailAdapter(location.label, paths)


def _looks_like_mail(location: Location) -> bool:
    headers = _HEADER_BLOCK.match(location.head)
    if headers is None or location.file is None:
        return False
    named = is_eml(location.file.name) or location.head.lstrip().startswith("From ")
    return named or bool(_SENDER.search(headers[0]) and _MAIL_HEADER.search(headers[0]))
