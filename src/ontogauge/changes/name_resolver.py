"""CURIEs, labels and display names for the IRIs of two releases."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ontogauge.ontology.ids import PrefixMap
from ontogauge.ontology.model import Ontology
from ontogauge.reasoning.manchester import get_entity_labels, render_manchester


@dataclass(frozen=True, eq=False)
class NameResolver:
    """Resolves IRIs to CURIEs and labels, using both releases."""

    old: Ontology
    new: Ontology

    @cached_property
    def prefixes(self) -> PrefixMap:
        """The prefixes of both releases; those of `new` take precedence."""
        return PrefixMap({**self.old.prefixes.declared, **self.new.prefixes.declared})

    def to_curies(self, iris: pl.Series) -> pl.Series:
        unique_iris = iris.unique().drop_nulls()
        return iris.replace(unique_iris, self.prefixes.compress_iris(unique_iris))

    def get_labels(self, iris: pl.Series) -> pl.Series:
        """Return the last label that each of `iris` had while active, or "" if it has none."""
        unique_iris = iris.unique().drop_nulls()
        if unique_iris.is_empty():
            return iris.fill_null("")
        old_labels, new_labels = (get_entity_labels(ontology, unique_iris) for ontology in (self.old, self.new))
        is_deactivated = is_active(self.old, unique_iris) & ~is_active(self.new, unique_iris)
        labels = old_labels.zip_with(is_deactivated | new_labels.is_null(), new_labels)
        labels = pl.select(clear_fallback_label(pl.lit(labels), pl.lit(self.to_curies(unique_iris)))).to_series()
        return iris.replace(unique_iris, labels).fill_null("")


def clear_fallback_label(label: pl.Expr, curie: pl.Expr) -> pl.Expr:
    """Return `label`, or "" if it is the IRI's local name, which the loader assigns to unlabelled terms."""
    return pl.when(label != curie.str.replace(":", "_")).then(label).otherwise(pl.lit(""))


def is_active(ontology: Ontology, iris: pl.Series) -> pl.Series:
    """Return whether each of `iris` is a concept of `ontology`. Hashes only `iris`, the smaller of the two sets."""
    return iris.is_in(ontology.iris.filter(ontology.iris.is_in(iris.implode())).implode())


def render_expressions(ontology: Ontology, texts: pl.Series) -> pl.Series:
    """Render `texts`, axioms or class expressions in functional syntax, in Manchester syntax with labels and ids."""
    unique_texts = texts.unique().drop_nulls()
    return texts.replace(
        unique_texts, pl.Series(render_manchester(ontology, unique_texts, should_include_ids=True), dtype=pl.String)
    )


def render_entities(ontology: Ontology, iris: pl.Series) -> pl.Series:
    """Render `iris` as they appear in axioms: `liver (UBERON:0002107)`, or only the id if there is no label."""
    return render_expressions(ontology, "<" + iris + ">")
