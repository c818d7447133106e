"""Resolution of relative IRIs and expansion of prefixed names."""

import re
from collections.abc import Mapping

import polars as pl

from ontogauge.formats.io.source import Source
from ontogauge.ontology.ids import WELL_KNOWN_PREFIXES
from ontogauge.runtime.formatting import truncate_text

# The groups are scheme, authority, path, query and fragment.
_IRI_COMPONENTS_PATTERN = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*:)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?", re.DOTALL)


def resolve_iris(references: pl.Series, base_iris: pl.Series | str) -> pl.Series:
    """Resolve each of `references` against its base IRI (RFC 3986). Absolute IRIs and nulls are unchanged."""
    if references.null_count() == len(references) or references.str.starts_with("http:").all():
        return references
    relative_indices = (~references.str.contains("^[A-Za-z][A-Za-z0-9+.-]*:")).arg_true()
    if not len(relative_indices):
        return references
    base_column = pl.lit(base_iris if isinstance(base_iris, str) else base_iris[relative_indices])
    pairs = references[relative_indices].to_frame("reference").with_columns(base=base_column)
    return references.clone().scatter(relative_indices, pl.Series([resolve_iri(*pair) for pair in pairs.iter_rows()]))


def expand_prefixed_names(names: pl.Series, prefixes: Mapping[str, str], source: Source) -> pl.Series:
    """Expand each `prefix:local` in `names` to an IRI. Nulls are unchanged.

    Raise `FormatError` for a prefix that is neither in `prefixes` nor well known.
    """
    if names.null_count() == len(names):
        return names
    qualified_names = names.zip_with(names.str.contains(":", literal=True), ":" + names)
    name_prefixes, local_names = qualified_names.str.splitn(":", 2).struct.unnest()
    namespaces = name_prefixes.replace_strict(WELL_KNOWN_PREFIXES | {"_": "_:id."} | dict(prefixes), default=None)
    if len(undeclared_names := qualified_names.filter(namespaces.is_null()).drop_nulls()):
        raise source.make_error(f"the prefix of {truncate_text(undeclared_names[0], 100)!r} is not declared")
    return namespaces + local_names


def resolve_iri(reference: str, base_iri: str) -> str:
    """Resolve `reference` against `base_iri` (RFC 3986).

    `urljoin` is not used: it drops an empty fragment and does not resolve against schemes such as `urn:`.
    """
    if not reference or reference[0] == "#":
        return base_iri.partition("#")[0] + reference
    scheme, authority, path, _, _ = _IRI_COMPONENTS_PATTERN.findall(base_iri)[0]
    reference_components = _IRI_COMPONENTS_PATTERN.findall(reference)[0]
    reference_scheme, reference_authority, reference_path, query, fragment = reference_components
    if reference_scheme:
        return reference
    if reference_authority or reference_path.startswith("/"):
        path = reference_path
    elif reference_path:
        path = (path[: path.rfind("/") + 1] or ("/" if authority else "")) + reference_path
    segments: list[str] = []
    for segment in path.split("/"):
        if segment == ".." and segments not in ([], [""]):
            segments.pop()
        elif segment not in (".", ".."):
            segments.append(segment)
    if path.endswith(("/.", "/..")):
        segments.append("")
    return f"{scheme}{reference_authority or authority}{'/'.join(segments)}{query}{fragment}"
