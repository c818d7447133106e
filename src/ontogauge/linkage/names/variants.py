"""The names of entities: asserted labels and synonyms, and the variants derived from them."""

import contextlib
from dataclasses import replace

import polars as pl
import Stemmer

from ontogauge.linkage.entities import Entities
from ontogauge.ontology.ids import extract_local_name
from ontogauge.text.normalization import normalize_texts, tokenize_texts

# The confidence that a name of each role has exactly the meaning of its entity.
ROLE_WEIGHTS = {"label": 1.0, "exact": 0.9, "related": 0.75, "narrow": 0.5, "broad": 0.5}
MIN_RELIABLE_NAME_WEIGHT = 0.7  # Admits labels, exact synonyms and related synonyms.
ACRONYM_PATTERN = r"^\p{Lu}\p{Ll}?[\p{Lu}\d-]{1,6}s?$"
# Matches the synonym type by its name, or by the OBO Metadata Ontology's ids for abbreviation and acronym.
_ABBREVIATION_TYPE_PATTERN = r"hasSynonymType> <[^>]*(?:(?i:abbrev|acronym)[^>/#]*|OMO_00030(?:00|12))>"
_QUALIFIER_PATTERN = r"\b\s*(?:\([^()]*\)|\[[^\[\]]*\])$"
# A number, sign or letter in brackets is part of the name: iron(2+), iron(III), hepatitis (B).
_DESIGNATOR_PATTERN = r"[(\[](?:[^()\[\]]*\d[^()\[\]]*|[IVX]+|\p{L}|[^\p{L}]+)[)\]]$"
# An accession number, a hash or a UUID.
_OPAQUE_ID_PATTERN = r"^(?:\p{L}*[_:-]?\p{Lu}?[\d_-]*\d{3}|\d+|(?:\p{L}+[_:-])?[\da-f-]*\d[\da-f-]{7,})$"
_CURIE_PATTERN = r"^\p{L}+[_:]\p{Lu}?\d{4,}$"
# Each kind of variant has the weight of its source name times one of these factors.
_UNQUALIFIED_WEIGHT_FACTOR = 0.8
_EXPANDED_WEIGHT_FACTOR = 0.9
_STEMMED_WEIGHT_FACTOR = 0.98
_TEXT = pl.col("text")
_WEIGHT = pl.col("weight")


def build_name_variants(entities: Entities) -> pl.DataFrame:
    """Return one row per asserted name of `entities` and per variant derived from one.

    The columns are `entity`, `text` (the asserted name), `variant` (`text` itself, or what was derived from it),
    `language`, `weight` and `is_stem`.
    """
    names = _drop_identifiers(entities.texts.filter(pl.col("role").is_in(list(ROLE_WEIGHTS))), entities)
    asserted = _filter_shared_languages(names, entities).select(
        "entity",
        _TEXT.str.strip_chars(),
        variant=_TEXT.str.strip_chars(),
        language="language",
        weight=pl.col("role").cast(pl.String).replace_strict(ROLE_WEIGHTS, return_dtype=pl.Float32),
    )
    unstemmed = pl.concat([asserted, _strip_qualifiers(asserted, entities), _expand_acronyms(asserted)]).with_columns(
        is_stem=False
    )
    return pl.concat([unstemmed, *(stemmed.with_columns(is_stem=True) for stemmed in _stem_names(asserted))])


def drop_abbreviations(entities: Entities) -> Entities:
    """Return `entities` without the synonyms that look like acronyms or are typed as abbreviations; keep all labels."""
    typed_abbreviations = pl.concat(
        ontology.annotations.filter(pl.col("annotations").str.contains(_ABBREVIATION_TYPE_PATTERN))["value"]
        for ontology in entities.ontologies
    )
    is_synonym = pl.col("role").is_in(list(ROLE_WEIGHTS)) & (pl.col("role") != "label")
    is_abbreviation = _TEXT.str.contains(ACRONYM_PATTERN) | _TEXT.is_in(typed_abbreviations.implode())
    return replace(entities, texts=entities.texts.filter(~(is_synonym & is_abbreviation)))


def _drop_identifiers(names: pl.DataFrame, entities: Entities) -> pl.DataFrame:
    """Drop the `names` that are CURIEs, or opaque ids repeating the entity's IRI. `H5N1` and `ISO 9001` are kept."""
    opaque_names = names.with_row_index("row").filter(
        _TEXT.str.contains(_OPAQUE_ID_PATTERN) | _TEXT.str.contains(_CURIE_PATTERN)
    )
    opaque_names = opaque_names.with_columns(iri=entities.table["iri"].gather(opaque_names["entity"]))
    id_rows = opaque_names.filter((extract_local_name(pl.col("iri")) == _TEXT) | _TEXT.str.contains(_CURIE_PATTERN))[
        "row"
    ]
    return names.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(id_rows.implode()))


def _filter_shared_languages(names: pl.DataFrame, entities: Entities) -> pl.DataFrame:
    """Keep the `names` that are untagged or in a language of every ontology; an entity with none keeps all names."""
    language_tags = names["language"].unique()
    primary_language = pl.col("language").replace_strict(
        language_tags, language_tags.str.extract("^[^-]*", 0).replace("", "en")
    )
    if len(language_tags) <= 1:
        return names.with_columns(primary_language)
    ontology_count = pl.lit(pl.Series(entities.sides)).gather(pl.col("entity")).n_unique().over(primary_language)
    names = names.with_columns(
        primary_language, is_shared=(ontology_count == len(entities.ontologies)) | (pl.col("language") == "")
    )
    return names.filter(pl.col("is_shared") | ~pl.col("is_shared").any().over("entity"))


def _strip_qualifiers(names: pl.DataFrame, entities: Entities) -> pl.DataFrame:
    """Return variants such as `bank` for `bank (finance)`, unless the qualifier distinguishes two entities."""
    is_qualified = _TEXT.str.contains(_QUALIFIER_PATTERN) & ~_TEXT.str.contains(_DESIGNATOR_PATTERN)
    if not names.select(is_qualified.any()).item():
        return names.clear()
    variants = names.with_columns(
        _WEIGHT * _UNQUALIFIED_WEIGHT_FACTOR, variant=_TEXT.str.replace(_QUALIFIER_PATTERN, "")
    )
    variants = variants.filter(pl.col("variant").is_in(pl.col("variant").filter(is_qualified).implode()))
    ontology_index = pl.lit(pl.Series(entities.sides)).gather(pl.col("entity"))
    return variants.filter(is_qualified & (pl.col("entity").n_unique().over("variant", ontology_index) == 1))


def _expand_acronyms(names: pl.DataFrame) -> pl.DataFrame:
    """Return variants such as `program committee member` for `PC member`, if exactly one label has the initials."""
    abbreviated = names.with_columns(
        acronym=_TEXT.str.extract(r"(?:^|\P{Lu})(\p{Lu}{2,4})(?:$|[^\p{L}\d]|\p{Lu}\p{Ll})")
    )
    abbreviated = abbreviated.filter(pl.col("acronym") != _TEXT)
    if not abbreviated.height:
        return names.clear()
    phrases = normalize_texts(names.filter(_WEIGHT == 1)["text"]).unique().to_frame("phrase")
    phrases = phrases.with_columns(acronym=pl.col("phrase").str.replace_all(r"(\w)\w* ?", "$1").str.to_uppercase())
    # `PC chair` has the initials PC, but is not their expansion.
    phrases = phrases.filter(~pl.col("phrase").str.split(" ").list.contains(pl.col("acronym").str.to_lowercase()))
    abbreviated = abbreviated.join(phrases.filter(pl.col("acronym").is_unique()), on="acronym", maintain_order="left")
    expansions = [
        f" {text} ".replace(f" {acronym.lower()} ", f" {phrase} ")
        for text, acronym, phrase in zip(
            normalize_texts(abbreviated["text"]), abbreviated["acronym"], abbreviated["phrase"], strict=True
        )
    ]
    return abbreviated.with_columns(
        _WEIGHT * _EXPANDED_WEIGHT_FACTOR, variant=pl.Series(expansions, dtype=pl.String)
    ).select(names.columns)


def _stem_names(names: pl.DataFrame) -> list[pl.DataFrame]:
    """Return one table of stemmed variants per language other than English, where inflection exceeds a plural s."""
    variants = []
    for language_names in names.filter(pl.col("language") != "en").partition_by("language"):
        with contextlib.suppress(KeyError, UnicodeError):  # Snowball has no stemmer for the language.
            stemmer = Stemmer.Stemmer(language_names["language"][0])
            tokens = tokenize_texts(normalize_texts(language_names["text"]))
            stems = tokens.with_columns(token=pl.Series(stemmer.stemWords(tokens["token"].to_list()), dtype=pl.String))
            stems = stems.group_by("row", maintain_order=True).agg(pl.col("token").str.join(" "))
            variants.append(
                language_names[stems["row"]].with_columns(_WEIGHT * _STEMMED_WEIGHT_FACTOR, variant=stems["token"])
            )
    return variants
