"""Which kind of record each table holds, judged by the shape of its rows and by how the tables bear on one another."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from statistics import median

from whymem_adapters.guess.survey import Field, Sheet
from whymem_adapters.guess.words import FIELDS, TABLES, fit, meaning, stem, words

WORDY = ("prose", "label", "unknown")
KEYLIKE = ("label", "integer", "unknown")
# A text with an owner and a time has two signs of being a memory, and so has many an order or a ticket.
_POSSIBLE, _SURE = 2, 3
_REPLY_SECONDS = 300
# How much two texts share when one repeats the other, and when it gives the same fact another value.
_REPEATED, _RESTATED = 0.4, 0.3


def best(fields: Iterable[Field], name: str) -> Field | None:
    """The field whose name best fits one of ours, if any does."""
    fitting = [field for field in fields if fit(field.name, FIELDS[name])]
    return max(fitting, key=lambda field: fit(field.name, FIELDS[name]), default=None)


def sentence(fields: Iterable[Field], name: str) -> Field | None:
    """The field that holds one of our texts. A short value is taken on its name only if that says nothing more."""
    plain = [f for f in fields if f.shape in WORDY and not f.targets and stem(f.name) == words(f.name)]
    short = [f for f in plain if fit(f.name, FIELDS[name]) > 2 or fit(f.name, "text value content")]
    return best([field for field in plain if field.shape == "prose"], name) or best(short, name)


def main_text(fields: Iterable[Field]) -> Field | None:
    prose = [field for field in fields if field.shape == "prose"]
    longest = max(prose, key=lambda field: sum(len(str(value)) for value in field.values), default=None)
    exact = best([field for field in prose if fit(field.name, FIELDS["text"]) > 2], "text")
    return exact or longest or sentence(fields, "text")


def coded(fields: Iterable[Field], name: str) -> Field | None:
    """The field whose values are words for a role, an action or a status."""

    def score(field: Field) -> float:
        known = [value for value in field.distinct if meaning(name, value)]
        named = fit(field.name, FIELDS["status" if name == "live" else name])
        if not field.values:
            return named if named > 2.4 else 0
        telling = named or len({meaning(name, value) for value in known if len(value) > 1}) > 1
        return 2 * len(known) / len(field.distinct) + named if telling and len(field.distinct) <= 3 * len(known) else 0

    return max((f for f in fields if f.shape in ("label", "unknown") and score(f)), key=score, default=None)


def attribute(sheet: Sheet) -> Field | None:
    """The key, where each row is a key and its value."""
    keys = (field for field in sheet.shaped("label") if field.name.lower() in ("key", "attribute", "predicate"))
    return next(keys, None) if (text := main_text(sheet.fields)) and stem(text.name)[-1:] == ["value"] else None


def flags(fields: Iterable[Field]) -> list[Field]:
    bits = [f for f in fields if f.shape in ("flag", "integer") and set(f.values) <= {0, 1}]
    return [field for field in bits if not field.targets and words(field.name)[-1:] != ["id"]]


def turns(sheet: Sheet) -> tuple[Field, str, str] | None:
    """A column in which two values take turns, with the value that opens and the one that soon replies."""
    # Settings take turns too: each owner has the same keys, in the same order.
    if not sheet.shaped("prose") or attribute(sheet):
        return None
    times, possible = sheet.times, [field for field in sheet.shaped("label", "integer", "flag") if not field.targets]
    for field, grouping in itertools.product(possible, [None, *sheet.shaped(*KEYLIKE)]):
        sides = dict(Counter(map(str, field.values)).most_common(2))
        if not 2 <= len(field.distinct) <= 5 or sum(sides.values()) < 0.6 * len(field.cells):
            continue
        groups: dict[str, list[int]] = {}
        for row in sorted(range(len(field.cells)), key=lambda row: times[row] if times else row):
            if str(field.cells[row]) in sides:
                groups.setdefault(str(grouping and grouping.cells[row]), []).append(row)
        steps = [step for rows in groups.values() for step in itertools.pairwise(rows)]
        changes = [(first, second) for first, second in steps if field.cells[first] != field.cells[second]]
        # By chance half of all steps are changes, give or take half the root of their number.
        if len(changes) > max(0.7 * len(steps), len(steps) / 2 + len(steps) ** 0.5):
            waits = {
                side: median((times[b] - times[a]).total_seconds() for a, b in changes if str(field.cells[b]) == side)
                for side in {str(field.cells[b]) for _, b in changes if times}
            }
            opening = Counter(str(field.cells[rows[0]]) for rows in groups.values())
            user, assistant = sorted(sides, key=lambda side: (-waits.get(side, math.inf), -opening[side]))
            if waits.get(assistant, 0) <= _REPLY_SECONDS and (waits or grouping):
                return field, user, assistant
    return None


def reply_rows(sheet: Sheet) -> set[int]:
    """The sampled rows of a table of messages that the assistant wrote."""
    if role := coded(sheet.fields, "role"):
        return {row for row, cell in enumerate(role.cells) if meaning("role", cell) == "assistant"}
    if flag := best(flags(sheet.fields), "is_assistant"):
        return {row for row, cell in enumerate(flag.cells) if cell}
    found = turns(sheet)
    return {row for row, cell in enumerate(found[0].cells) if str(cell) == found[2]} if found else set()


def exchange(sheet: Sheet) -> tuple[Field, Field] | None:
    """The question and the reply, where one row holds both."""
    reply = sentence(sheet.fields, "response")
    others = [field for field in sheet.fields if field is not reply]
    if reply and (question := sentence(others, "question") or sentence(others, "text")):
        return question, reply
    # A title and its body are two texts as well, but a title is no sentence.
    spoken = [field for field in sheet.shaped("prose") if _share(field, r"[.?!。？！؟]\s*$") >= 0.3]
    if len(spoken) == 2 and not sheet.shaped("vector") and not _named(sheet, "memory") and not _echoes(*spoken):
        return spoken[0], spoken[1]
    return None


def change(sheet: Sheet) -> tuple[Field | None, Field | None]:
    """The text before and the text after, where rows log changes to the table that they point to."""
    before, after = sentence(sheet.fields, "before"), sentence(sheet.fields, "after")
    if before and after:
        return before, after
    current = {
        v for f in sheet.fields for t in f.targets if t is not sheet for p in t.shaped("prose") for v in p.distinct
    }
    texts = sorted(sheet.shaped("prose"), key=lambda field: -len(field.distinct & current))
    for old in texts[1:] if texts and texts[0].distinct & current else ():
        if old.distinct & (texts[0].distinct | current):
            return old, texts[0]
    return before, after


def mark_of_replaced(sheet: Sheet, fields: Iterable[Field], sheets: list[Sheet]) -> tuple[Field, str] | None:
    """A flag or a time, and the value of it that sets apart the rows which their owner's later rows restate."""
    text, times, whose = main_text(sheet.fields), sheet.times, owners(sheet, sheets)[:1]
    if not text or not times:
        return None
    pairs = [
        (old, new)
        for old, new in itertools.combinations(sorted(range(len(times)), key=times.__getitem__), 2)
        if all(owner.cells[old] == owner.cells[new] for owner in whose)
        and _alike(str(text.cells[old]), str(text.cells[new]), _RESTATED)
    ]
    for field in fields:
        marks = [str(cell is not None if field.shape == "time" else cell) for cell in field.cells]
        if len(set(marks)) != 2 or field.targets or field.shape not in ("time", "flag", "integer", "label"):
            continue
        for value in ["True"] if field.shape == "time" else sorted(set(marks)):
            replaced = {old for old, new in pairs if marks[old] == value != marks[new]}
            # Where the other rows are restated too, the texts only share a pattern.
            kept = {old for old, _ in pairs if marks[old] != value}
            if 2 * len(replaced) > marks.count(value) and 4 * (len(kept) + 0.5) < len(marks) - marks.count(value):
                return field, value
    return None


def work_times(sheet: Sheet, sheets: list[Sheet]) -> tuple[Field, Field] | None:
    """The start and end of each row's work, where rows take messages and other texts are written as they end."""
    texts = [field for field in sheet.shaped("prose") if 2 * len(field.values) > len(field.cells)]
    if texts or not sheet.pointing_to("message", "answer"):
        return None
    others = (other for other in sheets if other.kind in (None, "memory") and other is not sheet)
    written = [at for other in others if other.shaped("prose") for at in other.times]
    for start, end in itertools.permutations(sheet.shaped("time"), 2):
        spans = [(first, last) for first, last in zip(start.moments, end.moments, strict=True) if first and last]
        wrote = sum(any(first <= at <= last for at in written) for first, last in spans)
        if None not in start.moments and 2 * wrote > len(spans) and all(first <= last for first, last in spans):
            return start, end
    return None


def owners(sheet: Sheet, sheets: list[Sheet]) -> list[Field]:
    """The columns that may say whose a row is, the likeliest first."""

    def score(field: Field) -> float:
        others = [other for table in sheets if table is not sheet for other in table.shaped(*KEYLIKE)]
        texts = field.telling
        is_key = bool(field.targets) or stem(field.name) != words(field.name)
        is_key |= bool(sheet.key and words(field.name)[1:] == words(sheet.key.name))
        recurs = sum(
            bool(texts & other.distinct or (is_key and stem(other.name) == stem(field.name))) for other in others
        )
        text = main_text(sheet.fields)
        pairs = zip(field.cells, text.cells, strict=True) if text and len(texts) < len(field.values) else ()
        spoken_of = sum(str(said).casefold().startswith(f"{name} ".casefold()) for name, said in pairs)
        named = max(fit(field.name, FIELDS[key]) for key in ("user", "agent", "group"))
        return 2 * named + recurs + bool(field.targets) + (spoken_of >= len(field.values) / 2 > 0)

    possible = [
        field
        for field in sheet.shaped(*KEYLIKE)
        if all(target.kind in (None, "entity") and not fit(target.name, FIELDS["thread"]) for target in field.targets)
        and (fit(field.name, "user_name") or not fit(field.name, f"{FIELDS['not_owner']} {FIELDS['thread']}"))
        and field is not coded([field], "role")
    ]
    return sorted(filter(score, possible), key=score, reverse=True)


def classify(sheets: list[Sheet]) -> None:
    """Set each table's kind. The plainest shapes go first, since what a table points to says much about it."""
    for sheet in sheets:
        sheet.kind = _log_kind(sheet, sheets)
    for sheet in sheets:
        _point_by_kind(sheet, sheets)
        if not sheet.kind and sheet.pointing_to("recall") and not _named(sheet, "memory"):
            others = [field for field in sheet.fields if any(main_text(t.fields) and not t.kind for t in field.targets)]
            is_hit = others or best(sheet.shaped("number", "integer"), "score") or not main_text(sheet.fields)
            sheet.kind = "hit" if is_hit else "answer"
        elif not sheet.kind and work_times(sheet, sheets):
            sheet.kind = "job"
    signs = {sheet: _memory_signs(sheet, sheets) for sheet in sheets if not sheet.kind}
    for sheet in signs:
        rivals = [other for other in signs if other is not sheet and signs[other] >= signs[sheet]]
        if signs[sheet] < _SURE <= max(signs.values()) and _is_stock(sheet, sheets):
            continue
        if signs[sheet] >= _POSSIBLE or (signs[sheet] > 0 and not rivals):
            sheet.kind = "memory"
            if signs[sheet] < (_SURE if rivals else _POSSIBLE):
                sheet.doubt = "its rows could be memories, but nothing ties them to the agent"
    for sheet in sheets:
        _point_by_kind(sheet, sheets)
    # Of two tables with the same rows, the one with a key is the original.
    for original, sheet in itertools.combinations(sorted(sheets, key=lambda s: (s.table.view, not s.keys)), 2):
        if sheet.kind and sheet.kind == original.kind and _is_copy(sheet, original):
            sheet.doubt, sheet.is_copy = f"it seems to be a copy of {original.name}", True
    for sheet in sheets:
        tied = sheet.pointing_to("memory", "message") or set(words(sheet.name)) & set(TABLES["memory"].split())
        if sheet.kind in ("job", "audit") and not tied:
            sheet.doubt = "none of its columns leads to a memory or a message"


def _log_kind(sheet: Sheet, sheets: list[Sheet]) -> str | None:
    """The kind of a table that logs what happened. Memories are sought among the others."""
    fields = [field for field in sheet.fields if field is not sheet.key]
    text, lists, numbers = main_text(fields), sheet.shaped("list"), sheet.shaped("integer", "number")
    keeps = _named(sheet, "memory")
    threaded = bool(best(sheet.shaped(*KEYLIKE), "thread") or owners(sheet, sheets))
    role = coded(fields, "role")
    roles = {meaning("role", value) for value in role.distinct} if role else set()
    both_sides = {"user", "assistant"} <= roles
    spoken = (role and fit(role.name, FIELDS["role"]) and roles != {"assistant"}) or best(flags(fields), "is_assistant")
    if text and (
        turns(sheet) or (not keeps and (spoken or best(flags(fields), "is_user")) and (threaded or both_sides))
    ):
        return "message"
    action, changed = coded(fields, "action"), change(sheet)
    if all(changed) or (action and not keeps and (any(changed) or any(field.targets for field in fields) or text)):
        return "audit"
    if exchange(sheet) and (threaded or _named(sheet, "message")):
        return "answer"
    query = sentence(fields, "query")
    searched = best(numbers, "top_k") or best(numbers, "cutoff") or best(lists, "hits")
    asks = text and (query or _share(text, "[?？؟]") >= 0.5)
    found = any(field.targets for field in lists) or any(_ranks(other, sheet) for other in sheets)
    if not keeps and ((asks and (searched or found or _named(sheet, "recall"))) or (text and searched)):
        return "recall"
    worked = [best(fields, "error"), best(sheet.shaped("time"), "settled_at"), *(f for f in lists if f.targets)]
    if not keeps and coded(fields, "status") and (any(worked) or _named(sheet, "job")):
        return "job"
    if best(fields, "name") and (best(lists, "aliases") or _named(sheet, "entity")):
        return "entity"
    parent = any(other.points_to(sheet) and coded(other.fields, "role") for other in sheets if other is not sheet)
    titled = text and fit(text.name, "title subject topic name summary")
    written = text or sheet.shaped("unknown")
    prompts = words(sheet.name)[-1:] == ["prompt"] and best(sheet.shaped(*KEYLIKE), "thread")
    return "message" if written and (prompts or _named(sheet, "message")) and not (parent or titled) else None


def _memory_signs(sheet: Sheet, sheets: list[Sheet]) -> int:
    """How many signs there are that a table holds memories. A strong one counts twice."""
    text, messages = main_text(sheet.fields), [other for other in sheets if other.kind in ("message", "answer")]
    holds_threads = any(sheet in f.targets and None not in f.cells for other in messages for f in other.fields)
    if not text or (text.values and text.shape != "prose" and not attribute(sheet)) or holds_threads or _ranks(sheet):
        return 0
    if 2 * len(text.values) < len(text.cells):
        return 0
    numbers = sheet.shaped("number")
    tied = [
        not all(map(_leads_to_replies, sheet.pointing_to("message", "answer")))
        or best(sheet.shaped("list"), "sources"),
        any(other.points_to(sheet) and (other.kind in ("audit", "recall") or _ranks(other)) for other in sheets),
        any(_joins(other, sheet, message) for other in sheets for message in messages),
        _named(sheet, "memory"),
    ]
    owned = bool(owners(sheet, sheets))
    said = any(
        _echoes(text, field) or (attribute(sheet) and _quotes(text, sheet, field, other))
        for other in messages
        for field in other.shaped("prose")
    )
    weak = [owned, sheet.shaped("time"), any(f.values and all(0 <= v <= 1 for v in f.values) for f in numbers)]
    signs = 2 * sum(map(bool, [*tied, said, sheet.shaped("vector")])) + sum(map(bool, weak))
    # A catalogue or a table of settings belongs to nobody, in a database whose conversations have owners.
    shared = not owned and not any(tied) and any(owners(other, sheets) for other in sheets if other.shaped("prose"))
    return signs - 3 if shared else signs


def _leads_to_replies(pointer: Field) -> bool:
    """Whether a pointer leads to the assistant's messages alone, as that of a rating or a complaint does."""
    log, keys = pointer.targets[0], set(map(str, pointer.items))
    rows = {row for row, key in enumerate(log.key.cells if log.key else ()) if str(key) in keys}
    return bool(rows) and log.kind == "message" and rows <= reply_rows(log)


def _named(sheet: Sheet, kind: str) -> bool:
    """The last word of a name says what the rows are; the others say what they are about."""
    own = [word for word in words(sheet.table.name) if word not in ("log", "record", "entry", "item", "store", "row")]
    return bool(own) and own[-1] in TABLES[kind].split()


def _share(field: Field, pattern: str) -> float:
    return sum(bool(re.search(pattern, str(value))) for value in field.values) / max(len(field.values), 1)


def _echoes(texts: Field, sources: Field) -> bool:
    """Whether a third of some texts repeat much of one source."""
    repeats = [any(_alike(text, source, _REPEATED) for source in sources.distinct) for text in texts.distinct]
    return 3 * sum(repeats) >= len(repeats) > 0


def _quotes(values: Field, sheet: Sheet, sources: Field, log: Sheet) -> bool:
    """Whether a third of some short values stand in a message of the minutes before they were written."""
    said = [(str(text).casefold(), at) for text, at in zip(sources.cells, log.times, strict=False)]
    quoted = [
        any(
            0 <= (written - at).total_seconds() <= _REPLY_SECONDS and str(value).casefold() in text for text, at in said
        )
        for value, written in zip(values.cells, sheet.times, strict=False)
    ]
    return 3 * sum(quoted) >= len(quoted) > 0


def _is_stock(sheet: Sheet, sheets: list[Sheet]) -> bool:
    """Whether nearly every row has a text that another owner has too, as settings and notifications do."""
    text, whose = main_text(sheet.fields), owners(sheet, sheets)
    rows = set(zip(map(str, text.cells), map(str, whose[0].cells), strict=True)) if text and whose else set()
    return sum(count for count in Counter(text for text, _ in rows).values() if count > 1) > 0.8 * len(rows)


def _alike(first: str, second: str, share: float) -> bool:
    shared = len(_runs(first) & _runs(second))
    return shared > share * (len(_runs(first)) + len(_runs(second)) - shared)


@lru_cache(maxsize=1000)
def _runs(text: str) -> frozenset[str]:
    """Runs of four letters need no word breaks."""
    return frozenset(text[start : start + 4].casefold() for start in range(min(len(text), 400) - 3))


def _ranks(sheet: Sheet, search: Sheet | None = None) -> bool:
    """Whether rows are hits: each pairs a search with something else and scores it, with no text of its own."""
    ends = {end: text for f in sheet.shaped(*KEYLIKE) for end in f.targets if (text := main_text(end.fields))}
    ends.pop(sheet, None)
    scored = sheet.shaped("number") or best(sheet.shaped("integer"), "rank")
    copied = all(any(own.distinct & text.distinct for text in ends.values()) for own in sheet.shaped("prose"))
    return bool(len(ends) > 1 and scored and copied and search in (None, *ends))


def _joins(pairs: Sheet, first: Sheet, second: Sheet) -> bool:
    return not pairs.shaped("prose") and pairs.points_to(first) and pairs.points_to(second)


def _is_copy(sheet: Sheet, original: Sheet) -> bool:
    ours, theirs = main_text(sheet.fields), main_text(original.fields)
    alike = sheet.table.view or sheet.table.columns.keys() == original.table.columns.keys()
    return bool(alike and ours and theirs and len(ours.distinct & theirs.distinct) > 0.8 * len(ours.distinct))


def _point_by_kind(sheet: Sheet, sheets: list[Sheet]) -> None:
    """`memory_id` leads to the table of memories, whatever that is called."""
    for field in sheet.shaped(*KEYLIKE, "list"):
        own = stem(field.name)
        is_pointer = own and (own != words(field.name) or field.shape == "list")
        if is_pointer and not field.targets and not fit(field.name, FIELDS["thread"]):
            found = [s for s in sheets if s.key and not s.doubt and own[-1] in TABLES.get(s.kind or "", "").split()]
            field.targets = found if len(found) == 1 else []
