"""The ontologies from which matching tasks are generated, as lists of terms."""

import functools
from collections import defaultdict
from dataclasses import dataclass, field

import ontogauge as og
from benchmarks.harness import DATA

SOURCES = {
    "hp": "ontologies/hp-2025.obo.gz",
    "go": "ontologies/go-2019.obo.gz",
    "doid": "ontologies/doid-2024.obo.gz",
    "po": "ontologies/po-2026.obo.gz",
    "wordnet": "ontologies/wordnet-nouns.obo.gz",
    "edam": "corpus/edam__EDAM_1.25.owl.gz",
    "habitats": "annotation/bb4/ontology.obo.gz",
    "cells": "annotation/craft-cl/ontology.obo.gz",
}


@dataclass
class Term:
    label: str
    definition: str
    parents: list[int]
    children: list[int]
    exact: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    xref: list[str] = field(default_factory=list)


@functools.cache
def terms_of(source):
    ontology = og.load(DATA / SOURCES[source])
    parents, children = ontology.hierarchy.condensation.parents, ontology.hierarchy.condensation.children
    terms = [
        Term(label, definition or "", parents[row].tolist(), children[row].tolist())
        for row, (label, definition) in enumerate(zip(ontology.labels, ontology.definitions, strict=True))
    ]
    for row, role, text in ontology.texts.select("concept", "role", "text").iter_rows():
        if role in ("exact", "related", "xref"):
            getattr(terms[row], role).append(text)
    return terms


@functools.cache
def bearers(source):
    bearers = defaultdict(list)
    for row, term in enumerate(terms_of(source)):
        for name in (term.label, *term.exact, *term.related):
            bearers[name.lower()].append(row)
    return bearers


def descendants(terms, root, most):
    found, waiting = {}, [root]
    while waiting and len(found) < most:
        if (row := waiting.pop()) not in found:
            found[row] = None
            waiting += terms[row].children
    return found


def ancestors(terms, row):
    return {row}.union(*(ancestors(terms, parent) for parent in terms[row].parents))


def nearest_kept(terms, row, kept):
    return {found for up in terms[row].parents for found in ({up} if up in kept else nearest_kept(terms, up, kept))}
