"""Writing and opening the zip. Whatever a file holds, opening it gives a state or a ModelFileError."""

from __future__ import annotations

import hashlib
import json
import os
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import safetensors.numpy

from foretell.core.model import State
from foretell.errors import ForetellError, ModelFileError, OptionError
from foretell.store.encoding import Arrays, decode, encode
from foretell.store.migration import migrated
from foretell.tables.files import written_whole

VERSION = 3
KIND = "forecaster"
MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
# Both are read into memory whole, so these bound what a file can make a reader take.
MOST_BYTES = {MANIFEST: 100_000_000, WEIGHTS: 2_000_000_000}
MOST_EXPANSION = 100  # times the file's size. Only a file that was zipped again is compressed at all.

_ZIP_SIGNATURE = b"PK"
# The zip's fields for a plain file made on Unix. Every system writes these, so that all give the same bytes.
_UNIX_SYSTEM = 3
_UNIX_ATTRIBUTES = (stat.S_IFREG | 0o644) << 16
# Characters of the file's own text that a message quotes.
_LONGEST_KIND = 40
_LONGEST_CAUSE = 200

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
            member.create_system = _UNIX_SYSTEM
            member.external_attr = _UNIX_ATTRIBUTES
            archive.writestr(member, data)


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[State]:
    """The file's state. Rebuild the model inside the block: what goes wrong there is reported as the file's fault."""
    with _archive(path) as (archive, size):
        manifest = _manifest(archive, size)
        if manifest["kind"] != KIND:
            kind = str(manifest["kind"])[:_LONGEST_KIND]
            raise ModelFileError(f"it holds a {kind!r} model, and a {KIND!r} model is needed.")
        weights = _member(archive, size, WEIGHTS)
        if manifest["sha256"] != _digest(manifest["content"], weights):
            raise ModelFileError(f"it was changed after it was saved (its checksum does not match). {_REMEDY}")
        state = decode(manifest["content"], safetensors.numpy.load(weights))
        yield migrated(state, manifest["version"])


@contextmanager
def _archive(path: str | os.PathLike[str]) -> Iterator[tuple[zipfile.ZipFile, int]]:
    """The open zip and its size in bytes. Any error inside the block becomes a ModelFileError that names the file."""
    try:
        with _file(Path(path).expanduser()) as file:
            start = file.read(len(_ZIP_SIGNATURE))
            if not start:
                raise ModelFileError(f"it is empty. {_REMEDY}")
            if start != _ZIP_SIGNATURE:
                raise ModelFileError(_FOREIGN)
            if not zipfile.is_zipfile(file):
                raise ModelFileError(f"it is cut short. {_REMEDY}")
            with zipfile.ZipFile(file) as archive:
                yield archive, os.fstat(file.fileno()).st_size
    except ForetellError as error:
        raise ModelFileError(f"Cannot load {path}: {str(error).removesuffix('.')}.") from error
    except Exception as error:  # zipfile, json, safetensors and each model's `restore` fail in ways of their own
        cause = f"{type(error).__name__}: {error}"[:_LONGEST_CAUSE]
        raise ModelFileError(f"Cannot load {path}: it is damaged ({cause}). {_REMEDY}") from error


def _file(path: Path) -> IO[bytes]:
    try:
        if not path.exists():
            raise ModelFileError("there is no such file. Check the name and the folder.")
        if not path.is_file():
            raise ModelFileError(_FOREIGN)
        return path.open("rb")
    except OSError as error:
        raise ModelFileError(str(error.strerror).lower()) from error


def _manifest(archive: zipfile.ZipFile, size: int) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise ModelFileError(_FOREIGN)
    manifest = json.loads(_member(archive, size, MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != "foretell":
        raise ModelFileError(_FOREIGN)
    if manifest["version"] > VERSION:
        raise ModelFileError(
            f"it is in format version {manifest['version']}, from a newer foretell, and this one reads up to version "
            f"{VERSION}. Upgrade foretell."
        )
    if manifest["version"] not in range(1, VERSION + 1):
        raise ValueError(f"there is no format version {manifest['version']}")
    return manifest


def _member(archive: zipfile.ZipFile, size: int, name: str) -> bytes:
    member = archive.getinfo(name)
    limit = min(MOST_BYTES[name], MOST_EXPANSION * size)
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
