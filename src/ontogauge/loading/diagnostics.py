"""Reporting of parse diagnostics as warnings."""

from collections import defaultdict
from collections.abc import Iterable

from ontogauge.errors import emit_warning
from ontogauge.ontology.asserted_axioms import ParseDiagnostic
from ontogauge.runtime.formatting import format_list

_MAX_LISTED_TEXTS = 5
_SUMMARY_TEMPLATES = {
    "skipped_line": "skipped {:,} line(s)",
    "skipped_stanza": "skipped {:,} stanza(s)",
    "conflict_mark": "{:,} merge conflict marker(s)",
    "unclosed_quotation": "{:,} unterminated quoted string(s)",
}


def emit_parse_warnings(diagnostics: Iterable[ParseDiagnostic]) -> None:
    """Emit one warning per distinct file and message in `diagnostics`."""
    groups = defaultdict(list)
    for diagnostic in diagnostics:
        groups[diagnostic.file, diagnostic.message].append(diagnostic)
    for (file, message), (first_diagnostic, *repeats) in groups.items():
        if first_diagnostic.kind == "truncated":
            emit_warning(f"{file}: line {first_diagnostic.line}: {message}")
        elif first_diagnostic.line and first_diagnostic.kind in _SUMMARY_TEMPLATES:
            summary = _SUMMARY_TEMPLATES[first_diagnostic.kind].format(len(repeats) + 1)
            emit_warning(f"{file}: {summary}, the first at line {first_diagnostic.line}: {message}")
        else:
            texts = list(dict.fromkeys(diagnostic.text for diagnostic in (first_diagnostic, *repeats)))
            emit_warning(f"{file}: {message}: {format_list(texts, _MAX_LISTED_TEXTS, format_item=str)}")
