"""Compiled code, kept in memory and on disk.

An entry on disk is its key followed by an image, which carries a checksum. It is renamed into
place when complete, so processes need no lock. The folder is only ever an optimisation: if it
cannot be read or written, the code is compiled again.
"""

import contextlib
import hashlib
import os
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from edgewise import _native
from edgewise._to_static import unwatched

_Loaded = TypeVar("_Loaded")

_DEFAULT_BYTES = 256 << 20
_MAX_LOADED = 256
_SUFFIX = ".ewimage"
# Read now, while the library on disk is still the one that was loaded.
_IMAGE_KEY = _native.get_image_key()

_loaded: dict[bytes, _native.Function] = {}
_counts = {"compiled": 0, "loaded": 0}


class CacheInfo(NamedTuple):
    """How many functions this process has compiled, and how many it has loaded from disk."""

    compiled: int
    loaded: int
    folder: Path


def cache_info() -> CacheInfo:
    return CacheInfo(_counts["compiled"], _counts["loaded"], _get_folder())


def _get_folder() -> Path:
    if folder := os.environ.get("EDGEWISE_CACHE_DIR"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "edgewise")


def _get_capacity() -> int:
    text = os.environ.get("EDGEWISE_CACHE_SIZE") or str(_DEFAULT_BYTES)
    if not text.isdecimal():
        raise ValueError(f"EDGEWISE_CACHE_SIZE is {text!r}, but must be a number of bytes")
    return int(text)


def _read(path: Path, key: bytes, load: Callable[[bytes], _Loaded]) -> _Loaded | None:
    try:
        entry = path.read_bytes()
        loaded = load(entry[len(key) :]) if entry.startswith(key) else None
    except (OSError, ValueError):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return loaded


def _write(path: Path, entry: bytes) -> None:
    # Entries are machine code, so others must not be able to write them.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.{threading.get_ident()}{_SUFFIX}")
    try:
        partial.write_bytes(entry)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _trim(folder: Path, capacity: int) -> None:
    """Removes the entries that were used longest ago."""
    entries = []
    for path in folder.glob(f"*{_SUFFIX}"):
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        capacity -= size
        if capacity < 0:
            path.unlink(missing_ok=True)


def _hash(recipe: object) -> bytes:
    return hashlib.sha256(repr((_IMAGE_KEY, recipe)).encode()).digest()


@unwatched
def _fetch(
    key: bytes, build: Callable[[], bytes], load: Callable[[bytes], _Loaded], capacity: int
) -> tuple[_Loaded, bool]:
    """Returns an entry, and whether it had to be built. `load` raises ValueError on damage."""
    path = _get_folder() / (key.hex() + _SUFFIX)
    if capacity and (found := _read(path, key, load)):
        return found, False
    contents = build()
    loaded = load(contents)
    if capacity:
        with contextlib.suppress(OSError):
            _write(path, key + contents)
            _trim(path.parent, capacity)
    return loaded, True


def get_function(recipe: object, build: Callable[[], bytes], persist: bool) -> _native.Function:
    """Returns the function whose image `build` makes. The repr of `recipe` identifies it."""
    key = _hash(recipe)
    if function := _loaded.get(key):
        return function

    function, is_new = _fetch(key, build, _native.Function, _get_capacity() if persist else 0)
    _counts["compiled" if is_new else "loaded"] += 1
    if len(_loaded) >= _MAX_LOADED:
        _loaded.clear()
    _loaded[key] = function
    return function


def get_text(recipe: object, build: Callable[[], str]) -> str:
    """Like `get_function`, for what the compiler has found out about a program."""

    def load(contents: bytes) -> str:
        # The stream has a checksum.
        try:
            return zlib.decompress(contents).decode()
        except zlib.error as error:
            raise ValueError(error) from None

    return _fetch(_hash(recipe), lambda: zlib.compress(build().encode()), load, _get_capacity())[0]
