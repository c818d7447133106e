"""Input sources (file, standard input or URL) with transparent decompression.

An error from opening or decompressing a catalog is the value of a `broken_import` finding, which baselines store. So
the messages of those errors must not change.
"""

import bz2
import gzip
import io
import lzma
import os
import re
import signal
import stat
import sys
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TypeVar, cast

from ontogauge.errors import FormatError
from ontogauge.formats.io import limits
from ontogauge.runtime.output import PathLike, register_input

Item = TypeVar("Item")
BLOCK_BYTES = 4 << 20
ONTOLOGY_SUFFIXES = (".owl", ".obo", ".ttl", ".rdf", ".rdfs", ".nt", ".owx", ".ofn", ".omn", ".jsonld", ".json", ".xml")
# The base IRI of local files, so that a file's location does not affect its IRIs. `.invalid` is a reserved domain.
PLACEHOLDER_BASE_IRI = "http://no-base.invalid/local/"
CONFLICT_MARKER_PATTERN = r"^(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)"
_DECOMPRESSION_ERRORS = (EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)
_ACCEPT_HEADER = "application/rdf+xml, text/turtle, application/n-triples, application/ld+json, */*;q=0.1"


class Source:
    """A seekable input. Compression is detected from the content, not from the name.

    Attributes:
        name: the path or URL as the user passed it, for messages.
        base_iri: the IRI against which relative IRIs are resolved.
        path: the absolute path of a regular file; None for a pipe or a URL.
        is_legacy_mode: whether to parse exactly as the first release did; see `load_in_legacy_mode`.
    """

    def __init__(
        self, file: IO[bytes], name: str, base_iri: str = PLACEHOLDER_BASE_IRI, path: Path | None = None
    ) -> None:
        self._file, self.name, self.base_iri, self.path = file, name, base_iri, path
        self.is_legacy_mode = False

    def enable_legacy_mode(self) -> None:
        """Parse as the first release did, which used a file's own URI as the base IRI."""
        self.is_legacy_mode = True
        if self.path:
            self.base_iri = self.path.as_uri()

    def make_error(self, cause: str, line_number: int | None = None) -> FormatError:
        return make_format_error(self.name, cause, line_number)

    def iterate_chunks(self, chunk_size: int | None = None) -> Iterator[bytes]:
        """Yield the decompressed content from the start. Iterators share the file offset, so use one at a time."""
        if self._file.seek(0, io.SEEK_END) > limits.MAX_INPUT_BYTES:
            raise _make_input_too_large_error(self.name)
        byte_count = 0
        try:
            stream = self._open_decompressed()
            while chunk := stream.read(chunk_size or BLOCK_BYTES):
                byte_count += len(chunk)
                self._check_size(byte_count, self._file.tell())
                yield chunk
        except FormatError:
            raise
        except _DECOMPRESSION_ERRORS as error:
            if isinstance(error, OSError) and error.strerror:
                raise self.make_error(f"cannot be read: {error.strerror}") from error
            raise self.make_error("the compressed file is truncated, damaged or encrypted") from error

    def read_head(self) -> bytes:
        """Return the first 256 KiB, for syntax detection. Raise `FormatError` if the input is empty or blank."""
        first_chunk = next(self.iterate_chunks(1 << 18), b"")
        if len(first_chunk) < 1 << 18 and not first_chunk.removeprefix(b"\xef\xbb\xbf").strip():
            raise self.make_error("the file is empty")
        return first_chunk

    def read(self) -> bytes:
        """Return the entire decompressed content."""
        return b"".join(self.iterate_chunks())

    def read_workbook(self) -> bytes | None:
        """Return the raw bytes if the input is an XLSX workbook, else None. The size limits apply to its members."""
        self._file.seek(0)
        if self._file.read(4) != b"PK\x03\x04":
            return None
        try:
            member_sizes = {member.filename: member.file_size for member in zipfile.ZipFile(self._file).infolist()}
        except _DECOMPRESSION_ERRORS:
            return None
        if "xl/workbook.xml" not in member_sizes:
            return None
        self._check_size(sum(member_sizes.values()), self._file.seek(0, io.SEEK_END))
        self._file.seek(0)
        return self._file.read()

    def iterate_blocks(self, separator: bytes) -> Iterator[bytes]:
        """Yield the decompressed content in blocks that, except for the last, end with `separator`."""
        return align_chunks(separator, self.iterate_chunks(), self)

    def _check_size(self, decompressed_size: int, compressed_size: int) -> None:
        if decompressed_size > limits.MAX_INPUT_BYTES:
            raise _make_input_too_large_error(self.name)
        if decompressed_size > max(limits.EXPANSION_ALLOWANCE_BYTES, compressed_size * limits.MAX_EXPANSION_RATIO):
            raise self.make_error(
                f"expands to more than {limits.MAX_EXPANSION_RATIO} times its size, which is the limit; "
                "if you trust it, decompress it first"
            )

    def _open_decompressed(self) -> IO[bytes]:
        self._file.seek(0)
        magic_bytes = self._file.read(10)
        self._file.seek(0)
        if magic_bytes.startswith(b"\x1f\x8b"):
            return cast(IO[bytes], gzip.GzipFile(fileobj=self._file, mode="rb"))
        if re.match(rb"BZh\d(1AY&SY|\x17rE8P\x90)", magic_bytes):
            return bz2.BZ2File(self._file)
        if magic_bytes.startswith(b"\xfd7zXZ\x00"):
            return lzma.LZMAFile(self._file)
        if magic_bytes.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = zipfile.ZipFile(self._file)
            return archive.open(self._select_archive_member(archive.namelist()))
        return self._file

    def _select_archive_member(self, names: list[str]) -> str:
        """Return the only data file among the member `names`. Raise `FormatError` if there is not exactly one."""
        if "[Content_Types].xml" in names or "mimetype" in names:
            raise self.make_error("is a workbook or an office document; save a table as XLSX, CSV or TSV")
        names = [name for name in names if not re.search(r"/$|(^|/)(\.[^/]*$|__MACOSX/|catalog-v\d+\.xml$)", name)]
        candidates = [name for name in names if name.lower().endswith((*ONTOLOGY_SUFFIXES, ".tsv", ".csv"))] or names
        if len(candidates) != 1:
            hint = f" ({', '.join(candidates[:5])}); unpack it and name one" if candidates else ""
            raise self.make_error(f"the archive holds {len(candidates)} files{hint}")
        return candidates[0]


@contextmanager
def open_source(path: PathLike, *, is_ontology: bool = False) -> Iterator[Source]:
    """Open a file, `-` for standard input, or an http(s) URL.

    A regular file is registered as an input, so that no output can overwrite it.
    """
    name = str(path)
    if sys.platform != "win32":
        # Importing polars makes system calls restart after SIGINT, so Ctrl-C could not end a blocked read.
        signal.siginterrupt(signal.SIGINT, True)
    with ExitStack() as stack:
        # A non-seekable input is buffered, on disk if it is large.
        spool_file = stack.enter_context(tempfile.SpooledTemporaryFile(64 << 20))
        if re.match(r"(?i)https?://", name):
            _download_url(name, spool_file)
            yield Source(spool_file, name, name)
        elif name == "-":
            _copy_stream(sys.stdin.buffer if sys.stdin else io.BytesIO(), spool_file, "standard input")
            yield Source(spool_file, "standard input")
        else:
            try:
                file = stack.enter_context(Path(path).open("rb"))
            except (OSError, ValueError) as error:
                raise FormatError(f"{name}: cannot be read: {getattr(error, 'strerror', error)}") from error
            absolute_path = Path(os.path.abspath(path))  # noqa: PTH100
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                register_input(path, is_permanent=is_ontology)
                yield Source(file, name, path=absolute_path)
            else:
                _copy_stream(file, spool_file, name)
                yield Source(spool_file, name)


def read_bytes(path: PathLike) -> bytes:
    """Return the decompressed content of `path` (see `open_source`). Raise `FormatError` if it is empty."""
    with open_source(path) as source:
        source.read_head()
        return source.read()


def decode_utf8(data: bytes, source_name: PathLike, first_line_number: int = 1) -> str:
    """Decode `data` as UTF-8, dropping a byte order mark. Raise `FormatError` with the number of an invalid line."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + first_line_number
        raise FormatError(f"{source_name}: line {line_number} is not UTF-8 text; save the file as UTF-8") from error


def align_chunks(separator: bytes, chunks: Iterable[bytes], source: Source) -> Iterator[bytes]:
    """Regroup `chunks` into blocks that, except for the last, end with the single byte `separator`."""
    remainder = b""
    for chunk in chunks:
        if end := chunk.rfind(separator) + 1:
            yield b"".join([remainder, memoryview(chunk)[:end]])
            remainder = b""
        remainder += chunk[end:]
        if len(remainder) > limits.MAX_TEXT_BYTES:
            raise make_text_too_long_error(source.name)
    if remainder:
        yield remainder


@contextmanager
def prefetch_items(items: Iterator[Item], buffer_size: int = 1) -> Iterator[Iterator[Item]]:
    """Iterate over `items` with up to `buffer_size` of them computed in a background thread, which starts on entry."""
    executor = ThreadPoolExecutor(1)
    futures = deque(executor.submit(next, items, None) for _ in range(buffer_size))

    def iterate_results() -> Iterator[Item]:
        while (item := futures.popleft().result()) is not None:
            futures.append(executor.submit(next, items, None))
            yield item

    try:
        yield iterate_results()
    finally:
        executor.shutdown(cancel_futures=True)


def make_format_error(source_name: str, cause: str, line_number: int | None = None) -> FormatError:
    """Return a `FormatError` whose message starts with `source_name` and, if known, `line_number`."""
    return FormatError(f"{source_name}: line {line_number}: {cause}" if line_number else f"{source_name}: {cause}")


def make_text_too_long_error(source_name: str) -> FormatError:
    """Return the error for a literal or line that exceeds `MAX_TEXT_BYTES`."""
    return FormatError(f"{source_name}: a literal or line exceeds the limit of {limits.MAX_TEXT_BYTES:,} bytes")


def _make_input_too_large_error(source_name: str) -> FormatError:
    return FormatError(f"{source_name}: is larger than {limits.MAX_INPUT_BYTES >> 30} GiB, which is the limit")


def _copy_stream(stream: IO[bytes], destination: IO[bytes], source_name: str) -> None:
    try:
        while chunk := stream.read(BLOCK_BYTES):
            destination.write(chunk)
            if destination.tell() > limits.MAX_INPUT_BYTES:
                raise _make_input_too_large_error(source_name)
    except OSError as error:
        raise FormatError(f"{source_name}: cannot be read: {error.strerror or error}") from error


def _download_url(url: str, destination: IO[bytes]) -> None:
    import http.client
    import urllib.error
    import urllib.request

    try:
        request = urllib.request.Request(url, headers={"Accept": _ACCEPT_HEADER, "User-Agent": "ontogauge"})
        with urllib.request.urlopen(request, timeout=60) as response:
            _copy_stream(response, destination, url)
            if getattr(response, "length", None):
                raise FormatError(f"{url}: incomplete download: the response is shorter than its Content-Length")
    except FormatError:
        raise
    except urllib.error.HTTPError as error:
        error.close()
        raise FormatError(f"{url}: cannot be fetched: {error}") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise FormatError(f"{url}: cannot be fetched: {getattr(error, 'reason', error)}") from error
