"""A FAISS collection: the payloads in `NAME.json` (`NAME.pkl` in older releases), and a flat index in `NAME.faiss`."""

import json
import struct
from collections.abc import Collection as Many
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from whymem.adapter import Gap, SearchProfile, Selection, StoreError, file_version
from whymem_adapters.mem0 import pickles
from whymem_adapters.mem0.collection import Collection, Point, selected

# The kind of index, the length of a vector and their number; then fields that a flat index does not use.
_HEADER = struct.Struct("<4siq29x")
_EUCLIDEAN, _INNER_PRODUCT = b"IxF2", b"IxFI"


class FaissCollection(Collection):
    backend = "faiss"

    def __init__(self, index: Path, payloads: Path) -> None:
        self._index, self._payloads, self.paths = index, payloads, (index, payloads)
        self.store, self.name = str(index.parent), index.stem
        self._loaded: tuple[object, dict[str, Point], dict[str, int]] | None = None

    def points(self, selection: Selection, /) -> Iterator[Point | Gap]:
        return selected(self._load()[0].values(), selection)

    def vectors(self, ids: Many[str], /) -> Mapping[str, tuple[float, ...]]:
        positions = self._load()[1]
        try:
            with self._index.open("rb") as file:
                kind, length, count = _HEADER.unpack(file.read(_HEADER.size))
                # The two files are saved one after the other, and a deletion renumbers the vectors.
                if kind not in (_EUCLIDEAN, _INNER_PRODUCT) or count <= max(positions.values(), default=0):
                    return {}
                if _HEADER.size + 4 * length * count != self._index.stat().st_size:
                    return {}
                found = {}
                for key in positions.keys() & ids:
                    file.seek(_HEADER.size + 4 * length * positions[key])
                    found[key] = struct.unpack(f"<{length}f", file.read(4 * length))
                return found
        except (OSError, struct.error):
            return {}

    def search(self, *, v2: bool) -> SearchProfile:
        profile = super().search(v2=v2)
        try:
            with self._index.open("rb") as file:
                return replace(profile, metric="dot") if file.read(4) == _INNER_PRODUCT else profile
        except OSError:
            return profile

    def identity(self) -> object:
        return self._index.resolve()

    def version(self) -> object | None:
        return file_version(self.paths)

    def _load(self) -> tuple[dict[str, Point], dict[str, int]]:
        """Each point, and the position of its vector."""
        version = self.version()
        if self._loaded is None or self._loaded[0] != version:
            try:
                data = self._payloads.read_bytes()
                if self._payloads.suffix == ".pkl":
                    payloads, keys = pickles.load(data)
                else:
                    saved = json.loads(data)
                    payloads, keys = saved["docstore"], saved["index_to_id"]
                positions = {str(key): int(position) for position, key in keys.items()}
                points = {key: Point(key, dict(item), has_vector=key in positions) for key, item in payloads.items()}
            except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
                raise StoreError(
                    f"cannot read {self._payloads} as Mem0's FAISS payloads ({error!s:.120}); "
                    "if Mem0 was saving it, run the command again"
                ) from None
            self._loaded = version, points, positions
        return self._loaded[1:]
