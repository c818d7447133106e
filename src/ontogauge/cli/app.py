"""The `ontogauge` program: its commands, and the mapping from errors and signals to exit codes."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, NoReturn

import typer

from ontogauge.cli.batch import run_batch
from ontogauge.cli.command import Command, expand_option_groups
from ontogauge.cli.linkage import run_annotate, run_duplicates, run_evaluate, run_match
from ontogauge.cli.output import print_diagnostic
from ontogauge.cli.quality import run_assess, run_check, run_diff, run_reason, run_stats
from ontogauge.cli.similarity import run_rank, run_score, run_similar, run_train
from ontogauge.errors import OntogaugeError, OntogaugeWarning
from ontogauge.runtime.output import protect_inputs
from ontogauge.version import __version__

_SHUTDOWN_TIMEOUT_SECONDS = 2
_EXIT_CODE_ERROR = 2
_EXIT_CODE_BROKEN_PIPE = 141  # 128 + SIGPIPE, as a shell reports it.
_COMMANDS: dict[str, Callable[..., None]] = {
    "stats": run_stats,
    "check": run_check,
    "reason": run_reason,
    "assess": run_assess,
    "duplicates": run_duplicates,
    "diff": run_diff,
    "similar": run_similar,
    "score": run_score,
    "rank": run_rank,
    "train": run_train,
    "match": run_match,
    "annotate": run_annotate,
    "evaluate": run_evaluate,
    "batch": run_batch,
}

app = typer.Typer(name="ontogauge", no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for _name, _command in _COMMANDS.items():
    app.command(_name, cls=Command)(expand_option_groups(_command))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"ontogauge {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Assess an ontology, learn how similar its concepts are, and match it to another ontology or to text."""


def main() -> None:
    """Exit with 0 on success, 1 if `--fail-on` is triggered, 2 on bad input or usage, and 128 + n on signal n."""
    # Garbage collection of the libraries' objects, during their import and again at exit, takes 0.1 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings(), _handle_termination_signals(), protect_inputs():
        warnings.simplefilter("always", OntogaugeWarning)
        warnings.showwarning = lambda message, *_, **__: print_diagnostic(f"note: {message}")
        try:
            _run_app()
        except OntogaugeError as error:
            _exit_with_error(str(error))
        except MemoryError:
            _exit_with_error("out of memory")
        except OSError as error:
            # At exit, Python would retry the failed flush of standard output and print a traceback.
            with suppress(io.UnsupportedOperation):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                sys.exit(_EXIT_CODE_BROKEN_PIPE)
            # A full disk is reported with a file name for every output except standard output.
            location = error.filename or ("standard output" if error.errno == errno.ENOSPC else "system error")
            _exit_with_error(f"{location}: {error.strerror or error}")


def _run_app() -> None:
    if sys.stdout is None:
        _exit_with_error("standard output is closed")
    try:
        app()
    except SystemExit as system_exit:
        # Typer turns a broken pipe into exit code 1, which is reserved for `--fail-on`.
        if isinstance(system_exit.__context__, BrokenPipeError):
            raise system_exit.__context__ from None
        sys.stdout.flush()
        raise


@contextmanager
def _handle_termination_signals() -> Iterator[None]:
    """Turn SIGINT and SIGTERM into `KeyboardInterrupt`, so that temporary files are removed.

    Extension modules may replace, print or swallow that exception. The signal is therefore also recorded, and the
    process is terminated after `_SHUTDOWN_TIMEOUT_SECONDS`.
    """
    exit_codes: list[int] = []
    shutdown_timer = threading.Timer(_SHUTDOWN_TIMEOUT_SECONDS, lambda: os._exit(exit_codes[0]))
    shutdown_timer.daemon = True

    def handle_signal(signal_number: int, _: object) -> None:
        exit_codes.append(128 + signal_number)
        if len(exit_codes) == 1:
            shutdown_timer.start()
        raise KeyboardInterrupt

    previous_hook = sys.unraisablehook
    sys.unraisablehook = lambda unraisable: None if exit_codes else previous_hook(unraisable)
    previous_handlers = {
        signal_number: signal.signal(signal_number, handle_signal)
        for signal_number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(signal_number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
        if exit_codes:
            sys.exit(exit_codes[0])


def _exit_with_error(message: str) -> NoReturn:
    print_diagnostic(f"error: {message}")
    sys.exit(_EXIT_CODE_ERROR)
