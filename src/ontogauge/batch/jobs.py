"""The JSON messages between a batch and its workers."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class _JsonMessage:
    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls(**json.loads(text))


@dataclass(frozen=True)
class Job(_JsonMessage):
    """A request to assess one ontology or match one pair.

    Attributes:
        task: `assess` or `match`.
        inputs: absolute paths or URLs: the ontology, or the source, the target and any background ontologies.
        options: `html`, `reading` (the keywords of `load`) and `arguments` (those of the task's function). The stored
            input digests cover this dict, so its keys must not change.
        previous_digests: the `input_digests` of an earlier result whose files are intact.
    """

    task: str
    inputs: list[str]
    options: dict[str, Any]
    previous_digests: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class JobResult(_JsonMessage):
    """A worker's response. Workers write no files, so a killed worker leaves no partial output.

    Attributes:
        status: `done`, `failed`, or `unchanged` if the input digests equal the job's `previous_digests`.
        message: the error of a failed job, else the job's warnings.
        metrics: the values of the summary's numeric columns.
        file_contents: the text of each result file, by file name suffix.
        input_digests: digests of everything that the results depend on.
    """

    status: str
    message: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    file_contents: dict[str, str] = field(default_factory=dict)
    input_digests: dict[str, str] = field(default_factory=dict)
