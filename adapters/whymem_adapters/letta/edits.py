"""What each of the server's memory tools does to a block, forwards and backwards."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from whymem_adapters.letta.model import Call

_REPLACERS = frozenset({"core_memory_replace", "memory_replace", "memory_str_replace", "str_replace"})
_INSERTERS = frozenset({"core_memory_append", "memory_insert", "memory_str_insert", "insert"})
_SETTERS = frozenset({"memory_rethink", "rethink_memory", "create"})
EDIT_TOOLS = (_REPLACERS | _INSERTERS | _SETTERS | {"memory", "memory_apply_patch"}) - {
    "insert",
    "create",
    "str_replace",
}

_NOT_A_VALUE = re.compile(r"\A(?:None\Z|Successfully |The core memory block |Error )|\[NOTE: function output was trunc")
_PATCH_HEADER = re.compile(r"^\*\*\* (Add|Delete|Update|Move) (?:Block|to):(.*)\n?", re.MULTILINE)
_MEMORY_FOLDER = re.compile(r"MEMORY_DIR|(?:memfs|agents)[/\\]+[^/\\\"]+[/\\]+memory")
_FILE_WRITING_ARGUMENTS = frozenset({"new_string", "content", "edits", "file_text", "insert_text"})
FRONT_MATTER = re.compile(r"\A---[ \t]*\r?\n.*?^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)


class Edit(Struct, frozen=True):
    """`old` is replaced by `new`. With no `old`, `new` is inserted at `line`, or with no line becomes the block."""

    call: Call
    block: str
    new: str
    old: str | None = None
    line: int | None = None
    creates: bool = False
    count: int = -1
    """How many places of `old` are replaced; -1 for all."""
    result: str | None = None
    """The whole block afterwards, which recent releases send as the tool's reply."""
    moved_to: str | None = None
    """The block's new label, where that is the only change."""

    def apply(self, text: str | None) -> str | None:
        """The block after the edit; None if that cannot be told from this text."""
        if self.old is None and self.line is None:
            return self.new
        if text is None:
            return None
        if self.old is not None:
            return text.replace(self.old, self.new, self.count) if self.old and self.old in text else None
        lines = text.split("\n")
        lines.insert(len(lines) if self.line is None or self.line < 0 else self.line, self.new)
        return "\n".join(lines)

    def undo(self, text: str) -> str | None:
        """The block before the edit; None if the edit replaced all of it."""
        if self.old is None and self.line is None:
            return "" if self.creates else None
        if self.new and self.new in text:
            # The new words may also stand elsewhere. Where they fill whole lines, that is the place.
            whole = f"\n{text}\n".rfind(f"\n{self.new}\n")
            start = whole if whole >= 0 else text.rfind(self.new)
            return text[:start] + (self.old or "") + text[start + len(self.new) :]
        return f"{text}\n{self.old or ''}"


def touches_memory_folder(call: Call) -> bool:
    """Whether a call of Letta Code's ordinary file tools names the memory folder."""
    return call.name == "Memory" or bool(_MEMORY_FOLDER.search(json.dumps(call.arguments, default=str)))


def edits_memory(call: Call) -> bool:
    """Whether a call set out to change a block, through a memory tool or a file tool."""
    if call.name in EDIT_TOOLS:
        return True
    writes = not _FILE_WRITING_ARGUMENTS.isdisjoint(call.arguments)
    return writes and (call.name == "Memory" or bool(_MEMORY_FOLDER.search(_argument(call, "file_path", "path"))))


def edits_of(calls: list[Call]) -> list[Edit]:
    """The edits that calls made, oldest first, each under the label that its block ended up with."""
    found: list[Edit] = []
    renamed: dict[str, str] = {}
    for call in reversed(calls):
        for edit in reversed(list(_edits(call))) if call.status == "settled" and edits_memory(call) else ():
            if edit.moved_to:
                renamed[edit.block] = renamed.pop(edit.moved_to, edit.moved_to)
            else:
                found.append(replace(edit, block=renamed.get(edit.block, edit.block)))
    return found[::-1]


def _edits(call: Call) -> Iterator[Edit]:
    command = _argument(call, "command") if call.name == "memory" else call.name
    block = _label(call, "label", "name", "path", "target_block_label")
    new = _argument(call, "new_content", "new_string", "new_str", "content", "insert_text", "new_memory", "file_text")
    reply = call.reply if isinstance(call.reply, str) and not _NOT_A_VALUE.search(call.reply) else None
    result = reply if reply and new in reply else None
    if call.name not in EDIT_TOOLS:
        yield from _file_edit(call)
    elif (old := _label(call, "old_path")) and (moved_to := _label(call, "new_path")):
        yield Edit(call, old, "", moved_to=moved_to)
    elif command == "memory_apply_patch":
        yield from _patch(call, block)
    elif not block:
        return
    elif command in _REPLACERS:
        yield Edit(call, block, new, old=_argument(call, "old_content", "old_string", "old_str"), result=result)
    elif command in _INSERTERS:
        line = call.arguments.get("insert_line")
        yield Edit(call, block, new, line=line if isinstance(line, int) else -1, result=result)
    elif command in _SETTERS:
        yield Edit(call, block, new, creates=command == "create")
    elif command == "delete":
        yield Edit(call, block, "")


def _file_edit(call: Call) -> Iterator[Edit]:
    """Where memory is kept in git, a block's label is its file's path in the memory folder, less `.md`."""
    path = _MEMORY_FOLDER.split(_argument(call, "file_path"))[-1]
    label = path.replace("\\", "/").lstrip("}/").removesuffix(".md")
    if label and "old_string" in call.arguments:
        count = -1 if call.arguments.get("replace_all") or call.arguments.get("expected_replacements") else 1
        yield Edit(call, label, _argument(call, "new_string"), old=_argument(call, "old_string"), count=count)
    elif label and "content" in call.arguments:
        yield Edit(call, label, FRONT_MATTER.sub("", _argument(call, "content")).strip())


def _patch(call: Call, block: str) -> Iterator[Edit]:
    parts = ["Update", block, *_PATCH_HEADER.split(_argument(call, "patch"))]
    for action, label, body in zip(parts[::3], map(str.strip, parts[1::3]), parts[2::3], strict=True):
        if action == "Move":
            yield Edit(call, block, "", moved_to=label)
        block = label
        if action in ("Add", "Delete"):
            yield Edit(call, label, _side(body, "+"), creates=action == "Add")
            continue
        for hunk in re.split(r"(?m)^@@.*\n?", body):
            old, new = _side(hunk, " -"), _side(hunk, " +")
            if label and old != new:
                yield Edit(call, label, new, old=old or None, line=None if old else -1)


def _side(hunk: str, marks: str) -> str:
    lines = (line or " " for line in hunk.splitlines() if not line.startswith(("---", "+++")))
    return "\n".join(line[1:] for line in lines if line[0] in marks)


def _argument(call: Call, *names: str) -> str:
    return next((str(call.arguments[name]) for name in names if call.arguments.get(name) is not None), "")


def _label(call: Call, *names: str) -> str:
    return _argument(call, *names).removeprefix("/memories/").removeprefix("/")
