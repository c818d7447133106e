"""Rule levels: the defaults for OBO, OWL and SKOS conventions, and overrides from a profile."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Literal

from ontogauge.checks.registry import LEVELS, OFF, RULES
from ontogauge.errors import FormatError
from ontogauge.formats.io.source import decode_utf8, read_bytes
from ontogauge.ontology.ids import OBO
from ontogauge.ontology.model import Ontology
from ontogauge.runtime.output import PathLike

Conventions = Literal["OBO", "OWL", "SKOS"]
ProfileSource = Mapping[str, str] | PathLike
_LEVEL_CHOICES = f"{', '.join(LEVELS)} or {OFF}"


def detect_conventions(ontology: Ontology) -> Conventions:
    """Return the conventions that `ontology` follows.

    OBO if the syntax, the ontology IRI or most term IRIs are OBO; SKOS if most concepts are SKOS concepts; else OWL.
    """
    if ontology.syntax in ("obo", "obographs") or (ontology.header.iri or "").startswith(OBO):
        return "OBO"
    concepts = ontology.concepts.filter("declared", imported=False)
    if 2 * (concepts["kind"] == "skos").sum() > concepts.height:
        return "SKOS"
    return "OBO" if 2 * concepts["iri"].str.starts_with(OBO).sum() > concepts.height else "OWL"


def resolve_rule_levels(conventions: Conventions, profile: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the level of each enabled rule: its default under `conventions`, unless `profile` overrides it."""
    levels = {}
    for rule_name, rule in RULES.items():
        non_obo_level = rule.non_obo_level or rule.level
        default_levels = {"OBO": rule.level, "OWL": non_obo_level, "SKOS": rule.skos_level or non_obo_level}
        levels[rule_name] = default_levels[conventions]
    for rule_name, level in (profile or {}).items():
        _validate_profile_entry(rule_name, level, "profile")
        levels[rule_name] = level.upper()
    return {rule_name: level for rule_name, level in levels.items() if level != OFF}


def as_profile(profile: ProfileSource | None) -> dict[str, str]:
    """Return the level of each rule in `profile`, which is read if it is a path."""
    return read_profile(profile) if isinstance(profile, str | os.PathLike) else dict(profile or {})


def read_profile(path: PathLike) -> dict[str, str]:
    """Read a ROBOT profile, which has a level and a rule name on each line, and return the level of each rule."""
    profile = {}
    for line_number, line in enumerate(decode_utf8(read_bytes(path), path).splitlines(), 1):
        match re.findall(r'[^\s,;"]+', line.partition("#")[0]):
            case []:
                continue
            case [level, rule_name]:
                _validate_profile_entry(rule_name.lower(), level, f"{path}: line {line_number}")
                profile[rule_name.lower()] = level
            case _:
                raise FormatError(f"{path}: line {line_number}: expected {_LEVEL_CHOICES}, a tab, and one rule name")
    return profile


def _validate_profile_entry(rule_name: str, level: str, location: str) -> None:
    """Raise `FormatError` for an unknown `rule_name` or `level`; if ignored, it could let `--fail-on` pass."""
    if level.upper() not in (*LEVELS, OFF):
        raise FormatError(f"{location}: level of {rule_name} must be {_LEVEL_CHOICES}, got {level!r}")
    if rule_name.startswith("file:"):
        raise FormatError(f"{location}: SPARQL queries are not supported, got {rule_name}; remove the line")
    if rule_name not in RULES:
        hint = "".join(f"; did you mean {suggestion}?" for suggestion in get_close_matches(rule_name, RULES, 1))
        raise FormatError(f"{location}: unknown rule {rule_name!r}{hint}")
