"""Atomic file output, and protection of input files against being overwritten."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ontogauge.errors import OntogaugeError

PathLike = str | os.PathLike[str]
_FileId = tuple[int, int, int]


class OverwriteError(OntogaugeError):
    """An output path refers to an input file.

    Args:
        output_path: the path that was not written.
    """

    def __init__(self, output_path: PathLike) -> None:
        super().__init__(output_path)

    def __str__(self) -> str:
        return f"{self.args[0]}: output path is also an input; specify a different output file"


@dataclass
class _CommandFiles:
    """The files that one command has read, and those that it will write."""

    input_ids: set[_FileId | None] = field(default_factory=set)
    output_paths: dict[_FileId | None, PathLike] = field(default_factory=dict)


# ontogauge never writes an ontology, so ontology files stay protected for the lifetime of the process.
_permanent_input_ids: set[_FileId | None] = set()
_command_stack: list[_CommandFiles] = []


@contextmanager
def protect_inputs() -> Iterator[None]:
    """Prevent any file that is read in this context (one command), such as an import, from being an output."""
    _command_stack.append(_CommandFiles())
    try:
        yield
    finally:
        _command_stack.pop()


def register_input(path: PathLike, *, is_permanent: bool = False) -> None:
    """Protect `path` from `write_atomically` until the command ends or, if `is_permanent`, until the process exits.

    Raise `OverwriteError` immediately if `validate_output_paths` has registered the same file as an output.
    """
    if (file_id := _get_file_id(path)) is None:
        return
    if is_permanent:
        _permanent_input_ids.add(file_id)
    for command_files in _command_stack:
        if file_id in command_files.output_paths:
            raise OverwriteError(command_files.output_paths[file_id])
        command_files.input_ids.add(file_id)


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace `path` atomically, so that an interrupt or a full disk leaves the previous file intact.

    `-` is standard output. A string is encoded as UTF-8, and gzipped if `path` ends in `.gz`.
    """
    data = content.encode() if isinstance(content, str) else content
    if isinstance(content, str) and str(path).lower().endswith(".gz"):
        import gzip

        data = gzip.compress(data, compresslevel=6, mtime=0)
    try:
        if str(path) == "-":
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            return
        if _is_stream(Path(path)):
            with Path(path).open("ab") as stream:
                stream.write(data)
            return
        _validate_not_input(path)
        real_path = Path(os.path.realpath(path))
        temporary_path = real_path.with_name(f".{os.urandom(8).hex()}.part")
        try:
            temporary_path.write_bytes(data)
            if real_path.exists():
                shutil.copymode(real_path, temporary_path)
            temporary_path.replace(real_path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OntogaugeError(f"{path}: cannot be written: {error.strerror}") from error


def compute_file_checksum(path: PathLike) -> str:
    """Return the SHA-256 hex digest of the file's content."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def validate_output_paths(output_paths: Iterable[PathLike | None], input_paths: Iterable[PathLike | None]) -> None:
    """Raise if an output is not writable, is an input or is given twice. Call this before any long computation."""
    input_ids = {_get_file_id(path) for path in input_paths if path is not None}
    seen_paths: set[Path] = set()
    for output_path in (Path(path) for path in output_paths if path is not None):
        try:
            if output_path.is_dir():
                raise OntogaugeError(f"{output_path}: output path is a directory; expected a file path")
            if _is_stream(output_path):
                continue
            real_path = Path(os.path.realpath(output_path))
            _validate_not_input(output_path, input_ids)
            if output_path.exists() and not os.access(output_path, os.W_OK):
                raise OntogaugeError(f"{output_path}: cannot be written: the file is read-only")
            tempfile.TemporaryFile(dir=real_path.parent).close()
        except OSError as error:
            raise OntogaugeError(f"{output_path}: cannot be written: {error.strerror}") from error
        if real_path in seen_paths:
            raise OntogaugeError(f"{output_path}: the same path is specified for two outputs")
        seen_paths.add(real_path)
        for command_files in _command_stack:
            command_files.output_paths[_get_file_id(output_path)] = output_path


def _get_file_id(path: PathLike) -> _FileId | None:
    """Return (device, inode, mtime), which all links to a file share. The mtime guards against inode reuse."""
    try:
        stat_result = Path(path).stat()
    except (OSError, ValueError):
        return None
    return stat_result.st_dev, stat_result.st_ino, stat_result.st_mtime_ns


def _validate_not_input(output_path: PathLike, *extra_input_ids: set[_FileId | None]) -> None:
    file_id = _get_file_id(output_path)
    id_sets = (_permanent_input_ids, *extra_input_ids, *(command_files.input_ids for command_files in _command_stack))
    if file_id and any(file_id in input_ids for input_ids in id_sets):
        raise OverwriteError(output_path)


def _is_stream(path: Path) -> bool:
    """Return whether `path` is a device or named pipe, such as /dev/stdout, which is written to but never replaced."""
    is_special_file = path.exists() and not path.is_file() and not path.is_dir()
    return is_special_file or bool(re.fullmatch(r"-|/dev/(stdout|stderr|fd/\d+)", str(path)))
