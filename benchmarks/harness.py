"""What the benchmarks share: the data folder, timing whole processes in turn, and printing tables."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("ONTOGAUGE_DATA") or Path(__file__).parents[2] / "shared" / "data")
Command = Sequence[object]
_COMPILED_ONLY = tempfile.TemporaryDirectory()


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def ontogauge(*arguments: object) -> Command:
    return [sys.executable, "-m", "ontogauge", *arguments]


def python(code: str) -> Command:
    return [sys.executable, "-c", code]


def forget_results(cache: Path) -> None:
    """Leaves only compiled code in a cache folder."""
    for kind in cache.glob("*"):
        if kind.name != "jax":
            shutil.rmtree(kind)


def run(command: Command, cache: Path | None = None) -> Timing:
    """Wall time and peak memory of a whole process. Without a `cache` folder, it finds no model or result."""
    if cache is None:
        forget_results(cache := Path(_COMPILED_ONLY.name))
    environment = os.environ | {"ONTOGAUGE_CACHE": str(cache)}
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode()[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def in_turn(commands: Mapping[str, Command], rounds: int = 3) -> dict[str, Timing]:
    """Median time and highest memory of each command, alternating so that all meet the same machine."""
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Timing(statistics.median(each[name].seconds for each in runs), max(each[name].megabytes for each in runs))
        for name in commands
    }


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row as soon as it is known."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
