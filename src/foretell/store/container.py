"""Writing and opening the zip. Whatever a file holds, opening it gives a state or a ModelFileError."""

from __future__ import annotations

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import safetensors.numpy

from foretell.core.model import State
from foretell.errors import ForetellError, ModelFileError, OptionError
from foretell.store.encoding import Arrays, decode, encode
from foretell.tables.files import written_whole

VERSION = 1
KIND = "forecaster"
MANIFEST, WEIGHTS = "manifest.json", "weights.safetensors"
MOST_BYTES = {MANIFEST: 100_000_000, WEIGHTS: 2_000_000_000}
MOST_EXPANSION = 100  # times the file's size. Only a file that was zipped again is compressed at all.

_FOREIGN = "it is not a model saved by foretell. Give a file written by --save or by Forecaster.save."
_REMEDY = "Copy it again, or train and save the model again."


def write(path: str | os.PathLike[str], state: State) -> None:
    """The same state always gives the same bytes."""
    arrays: Arrays = {}
    content = encode(state, arrays)
    weights = safetensors.numpy.save(arrays)
    manifest = {"format": "foretell", "version": VERSION, "kind": KIND, "sha256": _digest(content, weights)}
    members = {MANIFEST: json.dumps(manifest | {"content": content}, indent=1).encode(), WEIGHTS: weights}
    for name, data in members.items():
        if len(data) > MOST_BYTES[name]:
            raise OptionError(f"Cannot write {path}: {_too_large(name, len(data), MOST_BYTES[name])}")
    with written_whole(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)  # dated 1980, and not compressed
            member.create_system, member.external_attr = 3, 0o100644 << 16  # as on Unix, wherever it is written
            archive.writestr(member, data)


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[State]:
    """The file's state. Rebuild the model inside the block: what goes wrong there is reported as the file's fault."""
    with _archive(path) as (archive, size):
        manifest = _manifest(archive, size)
        if manifest["kind"] != KIND:
            raise ModelFileError(f"it holds a {str(manifest['kind'])[:40]!r} model, and a {KIND!r} model is needed.")
        weights = _member(archive, size, WEIGHTS)
        if manifest["sha256"] != _digest(manifest["content"], weights):
            raise ModelFileError(f"it was changed after it was saved (its checksum does not match). {_REMEDY}")
        yield decode(manifest["content"], safetensors.numpy.load(weights))


@contextmanager
def _archive(path: str | os.PathLike[str]) -> Iterator[tuple[zipfile.ZipFile, int]]:
    try:
        with _file(Path(path).expanduser()) as file:
            if file.read(2) != b"PK":
                raise ModelFileError(_FOREIGN if file.tell() else f"it is empty. {_REMEDY}")
            if not zipfile.is_zipfile(file):
                raise ModelFileError(f"it is cut short. {_REMEDY}")
            with zipfile.ZipFile(file) as archive:
                yield archive, os.fstat(file.fileno()).st_size
    except ForetellError as error:
        raise ModelFileError(f"Cannot load {path}: {str(error).removesuffix('.')}.") from error
    except Exception as error:  # zipfile, json, safetensors and each model's `restore` fail in ways of their own
        cause = f"{type(error).__name__}: {error}"[:200]
        raise ModelFileError(f"Cannot load {path}: it is damaged ({cause}). {_REMEDY}") from error


def _file(path: Path) -> IO[bytes]:
    try:
        if path.is_file():
            return path.open("rb")
        raise ModelFileError(_FOREIGN if path.exists() else "there is no such file. Check the name and the folder.")
    except OSError as error:
        raise ModelFileError(str(error.strerror).lower()) from error


def _manifest(archive: zipfile.ZipFile, size: int) -> dict[str, Any]:
    manifest = json.loads(_member(archive, size, MANIFEST)) if MANIFEST in archive.namelist() else None
    if not isinstance(manifest, dict) or manifest.get("format") != "foretell":
        raise ModelFileError(_FOREIGN)
    if manifest["version"] > VERSION:
        raise ModelFileError(
            f"it is in format version {manifest['version']}, from a newer foretell, and this one reads version "
            f"{VERSION}. Upgrade foretell."
        )
    if manifest["version"] != VERSION:
        raise ValueError(f"there is no format version {manifest['version']}")
    return manifest


def _member(archive: zipfile.ZipFile, size: int, name: str) -> bytes:
    member, limit = archive.getinfo(name), min(MOST_BYTES[name], MOST_EXPANSION * size)
    if member.file_size > limit:
        raise ModelFileError(_too_large(name, member.file_size, limit))
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile expands others without bound
        raise ModelFileError("it is compressed by a method other than deflate. Use the file as it was saved.")
    with archive.open(member) as stream:
        return stream.read(member.file_size)  # with no count, all would be expanded before the stated size is applied


def _too_large(name: str, size: int, limit: int) -> str:
    return f"its {name} comes to {size:,} bytes, and the limit is {limit:,}."


def _digest(content: Any, weights: bytes) -> str:
    """Of the content's values rather than its text, so that a change of indentation or line endings is no change."""
    digest = hashlib.sha256(json.dumps(content, separators=(",", ":")).encode())
    digest.update(weights)
    return digest.hexdigest()
