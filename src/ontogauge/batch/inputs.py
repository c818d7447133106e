"""Batch inputs (files, directories, path lists and pair tables) and job names."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath

from ontogauge.errors import OntogaugeError
from ontogauge.formats.io.source import ONTOLOGY_SUFFIXES, decode_utf8, read_bytes
from ontogauge.formats.tables import parse_table, read_table_text, validate_required_cells
from ontogauge.loading.imports import CATALOG_FILENAME
from ontogauge.runtime.output import PathLike
from ontogauge.runtime.validation import split_sources

_PAIR_COLUMNS = ("source", "target")
_ONTOLOGY_FILE_PATTERN = rf"(?i)[^.].*({'|'.join(map(re.escape, ONTOLOGY_SUFFIXES))})(\.(gz|bz2|xz|zip))?"
_MAX_NAME_BYTES = 80  # Two names and a suffix fit the file name limit of 255 bytes.


def find_ontology_files(paths: PathLike | Iterable[PathLike], is_generated: Callable[[Path], bool]) -> list[str]:
    """Return the distinct files in `paths`, in order.

    A directory expands, non-recursively, to its ontology files, except those for which `is_generated` is true.
    """
    file_by_absolute_path: dict[str, str] = {}
    sources: list[object] = split_sources(paths)
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            raise OntogaugeError(f"a batch needs paths or URLs, which its workers load, got {type(source).__name__}")
        path = str(source)
        for file in _list_ontology_files(Path(path), is_generated) if os.path.isdir(path) else [path]:  # noqa: PTH112
            file_by_absolute_path.setdefault(to_absolute_path(file), file)
    return list(file_by_absolute_path.values())


def to_absolute_path(file: str) -> str:
    """Return a path that does not depend on a worker's working directory. A URL is returned unchanged."""
    if file == "-":
        raise OntogaugeError("a batch cannot read standard input ('-'); specify a file")
    return file if _is_url(file) else os.path.abspath(file)  # noqa: PTH100


def read_path_list(path: PathLike) -> list[str]:
    """Read one file or directory per line of `path`, skipping empty lines and those that start with `#`."""
    lines = (line.strip() for line in decode_utf8(read_bytes(path), path).splitlines())
    return [_resolve_entry(line, path) for line in lines if line and not line.startswith("#")]


def read_pairs(path: PathLike, files: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Read a table with the columns `source` and `target`, or with two columns and no header.

    A cell is a path, a URL, or the base name of one of `files`.
    """
    text = re.sub(r"(?im)^#(?! *source *[\t,;]).*", "", read_table_text(path))
    line_offset = 0
    if not all(re.search(rf'(?im)(^|[#\t,;])[ "]*{column}[ "]*([\t,;\r]|$)', text) for column in _PAIR_COLUMNS):
        separator = next((character for character in "\t;," if character in text), "\t")
        text, line_offset = separator.join(_PAIR_COLUMNS) + "\n" + text, 1
    table = parse_table(text, path, _PAIR_COLUMNS)
    validate_required_cells(table.with_columns(table["line"] - line_offset), _PAIR_COLUMNS, path)
    return [
        (_resolve_entry(source, path, files), _resolve_entry(target, path, files))
        for source, target in table[_PAIR_COLUMNS].rows()
    ]


def generate_job_names(job_inputs: Sequence[Sequence[str]]) -> list[str]:
    """Return a unique name per distinct job, from its input file names.

    On a collision, the name of the parent directory or a digest is added.
    """
    files = list(dict.fromkeys(to_absolute_path(file) for inputs in job_inputs for file in inputs))
    path_parts = [PurePath(file).parts for file in files]
    candidates = [[_sanitize_name(parts[-1]), _sanitize_name("-".join(parts[-2:]))] for parts in path_parts]
    name_by_file = dict(zip(files, _select_unique_names(candidates, files), strict=True))
    absolute_inputs = [[to_absolute_path(file) for file in inputs] for inputs in job_inputs]
    return _select_unique_names(
        [["--".join(map(name_by_file.__getitem__, inputs))] for inputs in absolute_inputs],
        list(map(repr, absolute_inputs)),
    )


def _select_unique_names(candidate_lists: Sequence[list[str]], unique_keys: Sequence[str]) -> list[str]:
    """Return, per list, the first name that no other list has (ignoring case), else a name with its key's digest."""
    name_counts = Counter(name for names in candidate_lists for name in set(map(str.casefold, names)))
    return [
        next((name for name in names if name_counts[name.casefold()] == 1), None)
        or f"{names[0]}-{hashlib.sha256(os.fsencode(key)).hexdigest()[:8]}"
        for names, key in zip(candidate_lists, unique_keys, strict=True)
    ]


def _sanitize_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name).encode()[-_MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".-") or "ontology"


def _list_ontology_files(directory: Path, is_generated: Callable[[Path], bool]) -> list[str]:
    paths = (path for path in sorted(directory.iterdir()) if re.fullmatch(_ONTOLOGY_FILE_PATTERN, path.name))
    files = [
        str(path) for path in paths if path.name != CATALOG_FILENAME and not path.is_dir() and not is_generated(path)
    ]
    if not files:
        raise OntogaugeError(f"{directory}: contains no file with one of the extensions {', '.join(ONTOLOGY_SUFFIXES)}")
    return files


def _resolve_entry(entry: str, list_path: PathLike, files: Sequence[str] = ()) -> str:
    """Resolve `entry` against the directory of `list_path` or, if no such file exists, by path or name in `files`."""
    if _is_url(entry):
        return entry
    resolved_path = os.path.normpath(Path(list_path).parent / entry)
    if os.path.exists(resolved_path):  # noqa: PTH110
        return resolved_path
    matches = [
        file for file in files if to_absolute_path(file) == to_absolute_path(entry) or PurePath(file).name == entry
    ]
    if len(matches) > 1:
        raise OntogaugeError(f"{list_path}: {entry} is ambiguous between {' and '.join(matches)}; specify its path")
    return matches[0] if matches else resolved_path


def _is_url(file: str) -> bool:
    return bool(re.match(r"(?i)https?://", file))
