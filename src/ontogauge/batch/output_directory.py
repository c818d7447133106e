"""The output directory of a batch: which files the batch generated, and which jobs are complete."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ontogauge.batch.jobs import JobResult
from ontogauge.errors import OntogaugeError
from ontogauge.runtime.output import PathLike, validate_output_paths, write_atomically


@dataclass(frozen=True)
class JobRecord:
    """The stored record of a completed job.

    `file_digests` maps the name of each result file to its digest. The other fields are those of `JobResult`.
    """

    message: str | None
    metrics: dict[str, float]
    file_digests: dict[str, str]
    input_digests: dict[str, str]

    def to_json(self) -> str:
        """Serialize the record. The keys are a stored format and must not change."""
        return json.dumps(
            {"message": self.message, "figures": self.metrics, "files": self.file_digests, "keys": self.input_digests}
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        fields = json.loads(text)
        return cls(fields["message"], fields["figures"], fields["files"], fields["keys"])


class OutputDirectory:
    """A directory in which a file is overwritten only if a batch generated it and it is unmodified.

    The hidden subdirectory `.ontogauge` holds the job records, and an empty marker file for each generated file.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._state_directory = self.path / ".ontogauge"
        self._input_paths: set[str] = set()

    def register_inputs(self, input_paths: Iterable[PathLike]) -> None:
        """Protect `input_paths` from being overwritten, even if an earlier batch generated them."""
        self._input_paths.update(map(os.path.realpath, input_paths))

    def prepare_outputs(self, file_names: Iterable[str]) -> None:
        """Create the directory, and raise if one of `file_names` would overwrite an input or a user's file."""
        output_paths = [self.path / file_name for file_name in file_names]
        for output_path in output_paths:
            if os.path.realpath(output_path) in self._input_paths:
                raise OntogaugeError(
                    f"{output_path}: output path is also an input; specify a different output directory"
                )
            self._validate_overwrite(output_path)
        try:
            (self._state_directory / "written").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OntogaugeError(f"{self.path}: cannot be used as the output directory: {error.strerror}") from error
        validate_output_paths(output_paths, [])

    def is_generated(self, path: Path) -> bool:
        """Return whether `path` is an unmodified file that a batch wrote to this directory."""
        is_inside = os.path.realpath(path.parent) == os.path.realpath(self.path)
        return is_inside and path.is_file() and self._get_marker_path(path.name, path.read_bytes()).exists()

    def write_file(self, file_name: str, text: str) -> str:
        """Write `text` to `file_name`, and return the file's digest."""
        self._validate_overwrite(self.path / file_name)
        content = text.encode(errors="backslashreplace")
        # Write the marker first, so that an interrupt never leaves a result file that looks like a user's.
        marker_path = self._get_marker_path(file_name, content)
        write_atomically(marker_path, b"")
        write_atomically(self.path / file_name, content)
        return marker_path.name

    def save_result(self, job_name: str, result: JobResult) -> JobRecord:
        """Write the files of `result` and the job's record, and return the record."""
        file_digests = {
            f"{job_name}.{suffix}": self.write_file(f"{job_name}.{suffix}", text)
            for suffix, text in result.file_contents.items()
        }
        record = JobRecord(result.message, result.metrics, file_digests, result.input_digests)
        write_atomically(self._state_directory / f"{job_name}.json", record.to_json())
        return record

    def load_record(self, job_name: str) -> JobRecord | None:
        """Return the job's record, or None if it has none or one of its result files is missing or modified."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            record = JobRecord.from_json((self._state_directory / f"{job_name}.json").read_bytes())
            if self._matches_digests(record.file_digests):
                return record
        return None

    def _matches_digests(self, file_digests: Mapping[str, str]) -> bool:
        return all(
            self._get_marker_path(file_name, (self.path / file_name).read_bytes()).name == digest
            for file_name, digest in file_digests.items()
        )

    def _get_marker_path(self, file_name: str, content: bytes) -> Path:
        return self._state_directory / "written" / hashlib.sha256(os.fsencode(file_name) + b"\0" + content).hexdigest()

    def _validate_overwrite(self, path: Path) -> None:
        if path.is_symlink() or (path.exists() and not self.is_generated(path)):
            raise OntogaugeError(
                f"{path}: was not written by a batch, or has been edited since; "
                "move it or specify a different output directory"
            )
