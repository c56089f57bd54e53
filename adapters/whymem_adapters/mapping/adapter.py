"""Any SQL database as a store, given one SELECT for each kind."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from whymem.adapter import KINDS, Adapter, Coverage, Gap, Memory, Record, Scope, Selection, Step, StoreError, scope_key
from whymem.adapter.sql import Database, QueryError, Row
from whymem.adapter.sql.conditions import NEVER, Condition, any_of
from whymem.adapter.sql.distinct import distinct
from whymem_adapters.mapping.hits import attach_hits, bare_keys
from whymem_adapters.mapping.keys import assign_prefixes, key_text, own_keys, possible_keys, sample_keys
from whymem_adapters.mapping.rows import Fields, RowReader, read_scope
from whymem_adapters.mapping.source import Source, describe, explain_error, sources_of
from whymem_adapters.mapping.spec import ENTRY_KINDS, Entry
from whymem_adapters.mapping.where import citing, where_clause

_BATCH_ROWS = 2000
_MISTAKES = ("table", "column", "syntax", "write")


class MappingAdapter(Adapter):
    """Reads a mapping file's entries, or those that another adapter supplies for a schema that it knows."""

    repair_language = "sql"

    def __init__(
        self,
        database: Database,
        entries: Sequence[Entry],
        *,
        missing: Mapping[str, str] | None = None,
        file: Path | None = None,
    ) -> None:
        """`missing` says, for a kind that has no entry, why not and what would supply it."""
        self.database, self.entries, self.missing = database, list(entries), dict(missing or {})
        self.label = str(file) if file else database.label
        self.paths = (*([file] if file else ()), *database.paths)
        self._file = file
        self._sources: list[Source] | None = None
        self._failures: dict[Source, QueryError] = {}
        self._scope_rows: dict[Source, list[Row]] = {}
        self._hidden: dict[Source, str | None] = {}

    def clear_session_cache(self) -> None:
        self._scope_rows.clear()
        self._hidden.clear()
        if self._failures or any(source.integer is None for source in self._sources or ()):
            self._sources, self._failures = None, {}

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        """One read sees all the tables at one moment."""
        with self.session(), self.database.session(live=False):
            yield

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        with self._transaction():
            sources = self._readable()
            if selection.narrows:
                # Messages go first: one that is written meanwhile must not look as if it was never extracted.
                sources.sort(key=lambda source: source.kind != "message")
            for source in sources:
                if source.kind != "coverage" and selection.wants(_kind(source)):
                    with self._tolerating(source):
                        if hidden := self._row_security(source):
                            yield Gap(hidden, of=_kind(source))
                        if source.kind != "hit":
                            yield from self._read(source, selection)
            for source in list(self._failures):
                if selection.wants(_kind(source)):
                    yield Gap(self._failure(source), of=_kind(source))

    def scopes(self) -> list[Scope]:
        found = {}
        with self._transaction():
            for source in self._readable():
                if "scope" in source.fields and source.kind != "coverage":
                    with self._tolerating(source):
                        found.update({scope_key(s): s for _, s in self._scopes(source) if s is not None})
        return list(found.values())

    def coverage(self) -> list[Coverage]:
        claims: list[Coverage] = []
        with self._transaction():
            for source in self._readable():
                with self._tolerating(source):
                    claims += self._claims(source, len(claims))
            readable = {source.kind for source in self._readable()}
            for number, source in enumerate(self._failures, len(claims)):
                kind, reason = _kind(source), self._failure(source)
                recorded = None if kind in readable else False
                claims.append(
                    Coverage(id=f"coverage:{number}", of=kind, complete=False, recorded=recorded, reason=reason)
                )
        mapped = {entry.kind for entry in self.entries}
        for kind, reason in self.missing.items():
            if kind not in mapped:
                claims.append(Coverage(id=f"coverage:{kind}", of=kind, recorded=False, reason=reason))
        return [replace(claim, origin={"store": self.label}) for claim in claims if claim.of != "coverage"]

    def repair_code(self, writes: Sequence[tuple[Step, Memory | None]], /) -> str | None:
        from whymem_adapters.mapping.repair import sql_for

        # The tables of a known product are that product's to write.
        with contextlib.suppress(QueryError), self._transaction():
            return sql_for(writes, self.database, self._readable()) if self._file else None
        return None

    def version(self) -> object | None:
        return self.database.version()

    def close(self) -> None:
        self.database.close()

    def _readable(self) -> list[Source]:
        """The sources to query. One that timed out is skipped for the rest of the session."""
        if self._sources is None:
            sources = sources_of(self.entries)
            names = {*KINDS, *(entry.name for entry in self.entries if entry.name)}
            samples = {}
            self._failures = {}
            for source in sources:
                with self._tolerating(source):
                    describe(self.database, source, names, self.label)
                    samples[source] = sample_keys(self.database, source)
            if self._failures and not samples:
                raise StoreError(self._failure(sources[0]))
            assign_prefixes(self.database, samples)
            self._sources = sorted(samples, key=lambda source: ENTRY_KINDS.index(source.kind))
        return [s for s in self._sources if s not in self._failures or self._failures[s].problem != "timeout"]

    @contextlib.contextmanager
    def _tolerating(self, source: Source) -> Iterator[None]:
        """A mistake in the user's SQL stops everything; any other failure of one entry becomes a blind spot."""
        try:
            yield
        except QueryError as error:
            if self._file and error.problem in _MISTAKES:
                raise StoreError(explain_error(self.database, source, error, self.label)) from None
            self._failures[source] = error

    def _failure(self, source: Source) -> str:
        error = self._failures[source]
        advice = {
            "denied": "grant SELECT on it to this role",
            "timeout": "try again, add an index, or raise WHYMEM_STATEMENT_TIMEOUT",
        }.get(error.problem, f"check {source.title} in {self.label}" if self._file else "check the table")
        return f"{source.table or source.title} in {self.database.label} could not be read ({error}); {advice}"

    def _claims(self, source: Source, number: int) -> list[Coverage]:
        entry = source.entry
        if source.kind == "coverage":
            return [claim for claim in self._read(source, Selection()) if isinstance(claim, Coverage)]
        claim = Coverage(id=f"coverage:{number}", of=_kind(source), complete=entry.complete is not False)
        if reason := self._row_security(source):
            return [replace(claim, complete=False, reason=reason)]
        return (
            []
            if source.kind == "hit"
            else [replace(claim, since=entry.since, reason=entry.reason, needs_store=entry.needs_store)]
        )

    def _row_security(self, source: Source) -> str | None:
        """Why some of a source's rows may be hidden from this role."""
        if source not in self._hidden:
            tables = ", ".join(self.database.row_security(source.sql))
            reason = f"row-level security may hide rows of {tables}; read with a role that has BYPASSRLS"
            self._hidden[source] = reason if tables else None
        return self._hidden[source]

    def _scopes(self, source: Source) -> Iterator[tuple[Row, Scope | None]]:
        keys = source.fields["scope"]
        if source not in self._scope_rows:
            columns = [self.database.conditions.key(column).sql for column in keys.values()]
            self._scope_rows[source] = distinct(self.database, source.rows, columns)
        for row in self._scope_rows[source]:
            try:
                yield row, read_scope(list(keys), row)
            except ValueError:
                # Counted as unscoped, such rows are always read, and so reported.
                yield row, None

    def _stored_scopes(self, source: Source) -> list[tuple[str, Scope | None]]:
        return [(key_text(row[0]), scope) for row, scope in self._scopes(source) if row[0] is not None]

    def _read(self, source: Source, selection: Selection) -> Iterator[Record | Gap]:
        conditions = self.database.conditions
        where = where_clause(source, selection, conditions, self._stored_scopes)
        if source.kind == "recall" and selection.citing:
            recalls = own_keys(source, self._recalls_citing(selection))
            where = any_of([where, conditions.equals(source.key, recalls)])
        model = KINDS[source.kind]
        for batch in self._batches(source, where, embeddings=selection.embeddings):
            if source.kind == "recall":
                batch += self._attach_hits([item for item in batch if not isinstance(item, Gap)])
                batch += self._drop_ambiguous_hits([item for item in batch if not isinstance(item, Gap)])
            yield from [item if isinstance(item, Gap) else model(**item) for item in batch]

    def _batches(self, source: Source, where: Condition, *, embeddings: bool = False) -> Iterator[list[Fields | Gap]]:
        if where is NEVER:
            return
        reader = RowReader(self.database, source, self._sources or (), embeddings=embeddings)
        rows = self.database.scan(reader.query.where(where), source.rows, source.key.sql)
        while batch := list(itertools.islice(rows, _BATCH_ROWS)):
            yield reader.read(batch)

    def _hit_sources(self) -> list[Source]:
        return [source for source in self._readable() if source.kind == "hit"]

    def _recalls_citing(self, selection: Selection) -> set[str]:
        found: set[str] = set()
        for source in self._hit_sources():
            where = any_of(citing(source, selection.citing, self.database.conditions))
            with self._tolerating(source):
                rows = self.database.stream(source.select(source.key.sql).where(where))
                found.update(key_text(value) for (value,) in rows if value is not None)
        return found

    def _attach_hits(self, recalls: list[Fields]) -> list[Gap]:
        sources, gaps = self._hit_sources(), []
        rows: dict[str, list[Fields]] = {recall["id"]: [] for recall in recalls}
        rows |= {recall["native_id"]: rows[recall["id"]] for recall in recalls if recall["native_id"]}
        entries = [source.entry for source in sources]
        for source in sources:
            where = self.database.conditions.equals(source.key, possible_keys(rows))
            with self._tolerating(source):
                if self._row_security(source):
                    entries.append(replace(source.entry, complete=False, since=None))
                for item in itertools.chain.from_iterable(self._batches(source, where)):
                    if isinstance(item, Gap):
                        gaps.append(item)
                    elif item["recall"] in rows:
                        rows[item["recall"]].append(item)
        if sources and not any(source.kind == "hit" for source in self._failures):
            # A recall with an unreadable hit gets no hits, since a partial ranking would look complete.
            spoiled = {gap.id for gap in gaps}
            for recall in recalls:
                if recall["id"] not in spoiled:
                    attach_hits(recall, rows[recall["id"]], entries)
        return gaps

    def _drop_ambiguous_hits(self, recalls: list[Fields]) -> list[Gap]:
        """Remove a recall's hits if one names a key that several tables have, since it would look like a miss."""
        tables = [source for source in self._readable() if source.kind == "memory"]
        keys = {key for recall in recalls for key in bare_keys(recall)} if len(tables) > 1 else set()
        holders: Counter[str] = Counter()
        for source in (source for source in tables if keys and (source.integer or source.qualified)):
            where = self.database.conditions.equals(source.key, keys)
            with self._tolerating(source):
                rows = self.database.rows(source.select(source.key.sql).where(where))
                holders.update({key_text(value) for (value,) in rows})
        ambiguous = [recall for recall in recalls if any(holders[key] > 1 for key in bare_keys(recall))]
        for recall in ambiguous:
            recall["hits"] = None
        reason = (
            f"some hits in {self.label} name a key that several memory tables have; give each `[[memory]]` a `name`, "
            'and say which is meant with "hits.NAME", or "memory.NAME" in a `[[hit]]` entry'
        )
        return [Gap(reason, of="recall")] if ambiguous else []


def _kind(source: Source) -> str:
    return "recall" if source.kind == "hit" else source.kind
