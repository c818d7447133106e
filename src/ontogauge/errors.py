"""The errors and warnings that ontogauge raises on purpose."""

import warnings


class OntogaugeError(ValueError):
    """Bad input or usage. The message is one line that names the cause and, where there is one, the remedy."""


class FormatError(OntogaugeError):
    """A file or a table is unreadable, or does not have the expected format."""


class MissingHeaderError(FormatError):
    """No line of a table has the required column names."""


class UnknownTermError(OntogaugeError):
    """An id or a name does not resolve to exactly one concept."""


class MissingExtraError(OntogaugeError):
    """A feature needs an optional dependency that is not installed.

    Args:
        feature: what was requested.
        extra: the name of the package extra that provides the dependency.
    """

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f"{feature} needs the '{extra}' extra: install ontogauge[{extra}]"


class OntogaugeWarning(UserWarning):
    """A problem that did not stop the computation, such as a skipped row."""


def emit_warning(message: str) -> None:
    """Issue an `OntogaugeWarning`; the command line prints it as one line on standard error."""
    warnings.warn(message, OntogaugeWarning, stacklevel=3)
