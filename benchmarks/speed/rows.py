"""The seeded stores that are measured, as native records. It needs only the standard library."""

import itertools
import random
from datetime import UTC, datetime, timedelta

VERSION = 1
"""Raise it when the rows change, so that generated data is not reused."""

USERS = 50
ASKER = "user-00"
QUESTION = "Which room is the quarterly planning meeting held in?"
WRONG = "The quarterly planning meeting for the design team is held in the Marrakesh room."
RIGHT = "The quarterly planning meeting for the design team is held in the Zanzibar room."
RARE = "Marrakesh"
CULPRIT = "mem-old-room"

_TEMPLATES = (
    "{name} took notes at the {team} team meeting on {day}.",
    "{name} booked a room for the {topic} workshop in {city}.",
    "{name} shared the {topic} planning document with the {team} team.",
    "{name} asked for the quarterly {topic} figures from the {city} office.",
    "{name} ordered {count} {thing} for the {team} team.",
    "{name} visited a customer in {city} to discuss {topic}.",
    "{name} held a call about {topic} with {other}.",
    "{name} fixed {count} bugs in the {topic} dashboard.",
    "{name} likes the {thing} in the {city} office.",
    "{name} sent {other} a summary of the {topic} meeting.",
    "{name} reviewed the design of the {topic} page with {other}.",
    "{name} paid an invoice of {count} euros for {thing}.",
    "{name} interviewed {count} candidates for the {team} team.",
    "{name} wrote a guide to {topic} for new colleagues in {city}.",
    "{name} lent {other} some {thing} on {day}.",
    "{name} spent {day} planning the {topic} launch with {other}.",
)
_NAMES = "Ada Bo Chen Dara Emeka Farah Goran Hana Ines Jonas Kofi Lena Mateo Noor Omar Priya Quinn Rosa Sami Tove"
_SLOTS = {
    "name": _NAMES.split(),
    "other": [f"{name} {family}" for name in _NAMES.split() for family in ("Berg", "Costa", "Diallo", "Novak")],
    "team": ["design", "sales", "support", "finance", "platform", "legal", "research", "mobile"],
    "day": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"],
    "topic": ["billing", "search", "hiring", "pricing", "security", "onboarding", "shipping", "analytics", "renewals"],
    "city": ["Leeds", "Porto", "Graz", "Lyon", "Turku", "Ghent", "Osaka", "Accra", "Quito", "Perth"],
    "thing": ["monitors", "chairs", "notebooks", "headsets", "plants", "cables", "lamps"],
    "count": [str(count) for count in range(2, 400)],
}
_CHAT = (
    "Right, so I {deed} that {a} {b} when {name} came round. No idea about the {c} yet, or the {d}.",
    "Quick one: I {deed} the {a} {b}, mostly because {name} kept going on about the {c}.",
    "Long day! {name} and I {deed} some {b} for the {a}, and then there was the whole {c} thing with the {d}.",
    "Did I say that I {deed} the {b} by the {a}? {name} thinks it beats the {c}.",
)
_NOTES = (
    "The user {deed} a {a} {b}, with {name} involved.",
    "Prompted by {name}, the user {deed} the {b} belonging to the {a}.",
    "The user said they {deed} the {a} {b}, which relates to the {c}.",
)
_DEEDS = (
    ("had a go at", "tried"),
    ("got hold of", "obtained"),
    ("went over", "reviewed"),
    ("patched up", "repaired"),
    ("can't stop using", "often uses"),
    ("asked around about", "enquired about"),
    ("put off", "postponed"),
)
# A few everyday words and a long tail of made-up ones, drawn by Zipf's law as the words of real text are.
_EVERYDAY = (
    "shed desk van loan boat stove fence drill lease quote survey parcel ladder engine carpet router tablet diary "
    "course permit recipe pension balcony charger trailer freezer licence curtain workshop timetable allotment"
)
_MADE_UP = ["".join(parts) for parts in itertools.product("bdfgklmnprtvz", "aeiou", "lmnrsk", "aiou", "bdkmnptv")]
_WORDS = _EVERYDAY.split() + random.Random(1).sample(_MADE_UP, len(_MADE_UP))
_ZIPF = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))
_START = datetime(2026, 1, 5, tzinfo=UTC)
_SPAN_SECONDS = 120 * 86400


def store(memories, *, users=USERS, seed=7):
    """A message for each memory, a recall for every ten, and one planted conflict."""
    chance = random.Random(seed)
    for number in range(memories - 2):
        user, turn = number % users, number // users
        second = number * _SPAN_SECONDS // memories
        text = _sentence(chance)
        yield from _said_and_kept(f"{number:08d}", f"user-{user:02d}", f"thread-{user}-{turn // 20}", text, second)
        if turn % 10 == 9:
            hits = [f"mem-{earlier * users + user:08d}" for earlier in chance.sample(range(turn), 5)]
            query = f"What is new about {chance.choice(_SLOTS['topic'])}?"
            yield _recall(f"rec-{number:08d}", f"user-{user:02d}", query, hits, second + 8)
    yield from _conflict("room", QUESTION, WRONG, RIGHT)


def batch(memories, conflicts):
    """One scope with many planted conflicts, and for each the request and its culprit."""
    records, requests = list(store(memories - 2 * conflicts, users=1)), []
    syllables = itertools.product(
        ("Ka", "Lu", "Mo", "Ni", "Pe", "Ro", "Su", "Ta"), "bdfgklmz", ("ara", "ino", "ux", "et")
    )
    rooms = ("Amber", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Granite")
    for number, parts in enumerate(itertools.islice(syllables, conflicts)):
        subject = f"{''.join(parts)} project review"
        wrong, right = (f"The {subject} is held in the {rooms[(number + step) % 7]} room." for step in (0, 3))
        records += _conflict(str(number), f"Where is the {subject} held?", wrong, right)
        requests.append({"artifact": wrong, "expected": right, "scope": ASKER, "culprit": f"mem-old-{number}"})
    return records, requests


def loose(memories, *, users=1):
    """Chat, each memory reworded from its message and with no pointer to it, and two planted conflicts."""
    chance = random.Random(memories)
    for number in range(memories - 4):
        said, kept = _loose_pair(chance)
        second = number * _SPAN_SECONDS // memories
        user, thread = f"user-{number // 20 % users:02d}", f"thread-{number // 20}"
        yield _message(f"msg-{number}", user, thread, said, second)
        yield _memory(f"mem-{number}", user, kept, second + 4, None)
    yield from _conflict("room", QUESTION, WRONG, RIGHT)
    yield from _conflict("code", "What is the door code?", "The door code is 4410.", "The door code is 7392.")


def edited(edits):
    """The message `start`, and its memory, of which each edit rewords all but the first sentence."""
    chance, fact = random.Random(edits), "The user lives in Leeds."
    texts = [fact, *(f"{fact} {_loose_pair(chance)[1]}" for _ in range(edits))]
    yield _message("start", ASKER, "thread-start", "I live in Leeds.", 0)
    yield _memory("last", ASKER, texts[-1], 4, ["start"])
    for number, (before, after) in enumerate(itertools.pairwise(texts), 1):
        row = _record("audit", f"edit-{number}", ASKER, number * 60)
        yield row | {"memory": "last", "action": "update", "before": before, "after": after}


def derived(memories):
    """The message `start`, and a chain of memories. Each keeps the fact of the one before, and adds a message's."""
    chance, names = random.Random(memories), ["start", *(f"link-{number}" for number in range(1, memories)), "last"]
    yield _message("start", ASKER, "thread-start", "I live in Leeds.", 0)
    for number, (parent, name) in enumerate(itertools.pairwise(names), 1):
        kept, said = _loose_pair(chance)[1], f"msg-{number}"
        yield _message(said, ASKER, f"thread-{number // 20}", f"Please note: {kept}", number * 60 - 4)
        yield _memory(name, ASKER, f"The user lives in Leeds. {kept}", number * 60, [parent, said])


def agent_threads(threads):
    """For each thread: its user, and what was said and then kept by a tool. A user has ten. The last is a question."""
    chance = random.Random(threads)
    for number in range(threads - 1):
        pairs = [_loose_pair(chance) for _ in range(3)]
        if planted := {2: WRONG, 6: RIGHT}.get(number):
            pairs[1] = (f"Please note: {planted}", planted)
        yield f"user-{number // 10:02d}", pairs
    yield ASKER, None


def long_source(size, shape):
    """A memory that misstates one sentence of a tool's result of this many bytes, which is `prose` or a `log`."""
    chance, lines, length = random.Random(size), ["The deposit for the hall is 650 euros."], 0
    while length < size:
        request = f"{_START + timedelta(seconds=len(lines)):%FT%TZ} id={chance.getrandbits(64):016x}"
        took = f"GET /{chance.choice(_WORDS)}/{chance.randrange(10**6)} took {chance.randrange(900)}ms"
        lines.append(f"{request} {took}" if shape == "log" else _loose_pair(chance)[0])
        length += len(lines[-1]) + 1
    yield _message("source", ASKER, "thread-source", "\n".join(lines), 0) | {"role": "tool"}
    yield _memory("start", ASKER, "The deposit for the hall is 560 euros.", 4, ["source"])


def long_thread(size):
    """A memory with no pointer, whose source is one turn in the middle of a thread of this many."""
    chance = random.Random(size)
    for number in range(size):
        text = RIGHT if number == size // 2 else _sentence(chance)
        yield _message(f"msg-{number}", ASKER, "thread-long", text, number * 30)
    yield _memory("start", ASKER, RIGHT, size * 30, None)


def deep_chain(size):
    """A rule that is this many memories away from its message."""
    yield _message("link-0", ASKER, "thread-chain", RIGHT, 0)
    for number in range(1, size):
        yield _memory(f"link-{number}", ASKER, RIGHT, number * 60, [f"link-{number - 1}"])
    yield _memory("start", ASKER, RIGHT, size * 60, [f"link-{size - 1}"]) | {"layer": "rule"}


def many_sources(size):
    """A memory that names this many messages as its sources."""
    *messages, memory = long_thread(size)
    yield from (message | {"thread": f"thread-{number // 20}"} for number, message in enumerate(messages))
    yield memory | {"sources": [message["id"] for message in messages]}


def _conflict(name, question, wrong, right):
    yield from _said_and_kept(f"old-{name}", ASKER, f"thread-old-{name}", wrong, _SPAN_SECONDS // 4)
    yield from _said_and_kept(f"new-{name}", ASKER, f"thread-new-{name}", right, _SPAN_SECONDS // 2)
    yield _recall(f"rec-{name}", ASKER, question, [f"mem-old-{name}", f"mem-new-{name}"], _SPAN_SECONDS + 600)
    answer = _record("answer", f"ans-{name}", ASKER, _SPAN_SECONDS + 602)
    yield answer | {"question": question, "text": wrong, "recalls": [f"rec-{name}"]}


def _sentence(chance):
    return chance.choice(_TEMPLATES).format_map({slot: chance.choice(words) for slot, words in _SLOTS.items()})


def _loose_pair(chance):
    slots = dict(zip("abcd", chance.choices(_WORDS, cum_weights=_ZIPF, k=4), strict=True))
    slots["name"] = chance.choice(_WORDS[-500:]).title()
    said, kept = chance.choice(_DEEDS)
    return chance.choice(_CHAT).format(deed=said, **slots), chance.choice(_NOTES).format(deed=kept, **slots)


def _said_and_kept(name, user, thread, text, second):
    yield _message(f"msg-{name}", user, thread, f"Please note: {text}", second)
    yield _memory(f"mem-{name}", user, text, second + 4, [f"msg-{name}"])


def _message(name, user, thread, text, second):
    return _record("message", name, user, second) | {"thread": thread, "role": "user", "text": text}


def _memory(name, user, text, second, sources):
    return _record("memory", name, user, second) | {"text": text} | ({"sources": sources} if sources else {})


def _recall(name, user, query, memories, second):
    hits = [{"memory": memory, "score": round(0.9 - 0.05 * rank, 2)} for rank, memory in enumerate(memories)]
    return _record("recall", name, user, second) | {"query": query, "top_k": 5, "hits": hits}


def _record(kind, name, user, second):
    at = (_START + timedelta(seconds=second)).isoformat().replace("+00:00", "Z")
    return {"kind": kind, "id": name, "scope": {"user": user}, "at": at}
