"""Matching tasks between two languages, made of two parts of one multilingual ontology."""

import functools
import json
import random
from collections import defaultdict
from pathlib import Path

import ontogauge as og
from benchmarks.harness import DATA

SOURCES = {
    "crm": "corpus/owlapi__cidoc_crm_v5.0.4_official_release.rdfs.xml",
    "yso": "corpus/skosmos__yso.ttl",
    "unesco": "matching/dh/dhcs1_dha-unesco/target.rdf",
    "idai": "matching/dh/arch2_idai-pactols/source.rdf.gz",
}
_FEWEST_LABELS = 250
_HEADER = "@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"


@functools.cache
def _read(source):
    """{language: {IRI: label}}, the IRIs in an order that keeps branches together, and {IRI: [(predicate, IRI)]}."""
    ontology = og.load(DATA / SOURCES[source])
    labels, links = defaultdict(dict), {}
    for iris, texts in ((ontology.iris, ontology.texts), (ontology.properties["iri"], ontology.property_texts)):
        for row, _, text, language in texts.filter(role="label").iter_rows():
            labels[language][iris[row]] = text
    hierarchy = ontology.hierarchy.condensation
    for row in sorted(
        range(len(ontology)), key=lambda row: sorted(hierarchy.ancestors[row], key=hierarchy.depths.item)
    ):
        links[ontology.iris[row]] = [("subClassOf", ontology.iris[up]) for up in hierarchy.parents[row].tolist()]
    classes = list(links)
    for iri, domains, ranges in ontology.properties.select("iri", "domains", "ranges").iter_rows():
        links[iri] = [("domain", end) for end in domains] + [("range", end) for end in ranges]
    return {tag: own for tag, own in sorted(labels.items()) if len(own) >= _FEWEST_LABELS}, classes, links


def write_task(source, seed, folder):
    """Writes a.ttl, b.ttl and reference.tsv."""
    rng, (labels, classes, links) = random.Random(f"{source} {seed}"), _read(source)
    languages = rng.sample(list(labels), 2)
    usable = [iri for iri in links if all(iri in labels[language] for language in languages)]
    properties = [iri for iri in usable if iri not in classes]
    usable = [iri for iri in usable if iri not in properties]
    size = min(rng.choice([60, 120, 240]), len(usable))
    start = rng.randrange(len(usable) - size + 1)
    chosen = usable[start : start + size] + rng.sample(properties, len(properties) // 3)
    shared, unlinked = rng.uniform(0.05, 0.5), rng.uniform(0, 0.5)
    sides = {iri: {0, 1} if rng.random() < shared else {rng.randrange(2)} for iri in chosen}
    numbers = {iri: number for number, iri in enumerate(links)}
    for side, language in enumerate(languages):
        own = {iri: f"<http://example.org/{'ab'[side]}#{numbers[iri]}>" for iri in chosen if side in sides[iri]}
        lines = [_HEADER]
        for iri, name in own.items():
            kind = "ObjectProperty" if iri in properties else "Class"
            label = json.dumps(labels[language][iri], ensure_ascii=False)
            lines += [f"{name} a owl:{kind} ; rdfs:label {label}@{language} .\n"]
            stated = (link for link in links[iri] if rng.random() > unlinked * side)
            lines += [f"{name} rdfs:{how} {own[up]} .\n" for how, end in stated for up in _nearest(end, own, links)]
        Path(folder, f"{'ab'[side]}.ttl").write_text("".join(lines), encoding="utf-8")
    pairs = (
        f"http://example.org/a#{n}\thttp://example.org/b#{n}\n"
        for n in (numbers[iri] for iri in chosen if len(sides[iri]) == 2)
    )
    Path(folder, "reference.tsv").write_text("subject_id\tobject_id\n" + "".join(pairs))


def _nearest(iri, kept, links):
    return [iri] if iri in kept else [found for _, up in links.get(iri, ()) for found in _nearest(up, kept, links)]
