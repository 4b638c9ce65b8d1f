"""Keeps what was built, under a key of all that went into it."""

import contextlib
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from ctest.support.toolchain import TARGET

FOLDER = TARGET / "goals"


def digest(paths: Iterable[Path]) -> str:
    """Of the contents of files, and of the files in folders."""
    result = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                result.update(file.read_bytes())
    return result.hexdigest()


def cached(name: str, key: object, make: Callable[[Path], object], fresh: bool = False) -> Path:
    """A folder that `make` has filled. It is made elsewhere, so that runs can share the cache."""
    folder = FOLDER / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"
    if fresh or not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, "partial")
            partial.mkdir()
            make(partial)
            if fresh:
                shutil.rmtree(folder, ignore_errors=True)
            # Another run may have been faster.
            with contextlib.suppress(OSError):
                partial.rename(folder)
    return folder
