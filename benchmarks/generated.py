"""Matching tasks with a complete reference, made by writing one ontology's terms down twice.

Each task draws its own `Style`, so that a fit meets files that overlap little or much, agree or disagree in wording and
in hierarchy, and hold the things that mislead: look-alikes without a counterpart, namesakes from other branches,
cross-references that siblings share, and synonyms that really name a subclass.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from benchmarks.generated_properties import properties
from benchmarks.generated_terms import ancestors, bearers, descendants, nearest_kept, terms_of


@dataclass(frozen=True)
class Style:
    """Apart from `size`, the least number of terms, each is a chance. Those in pairs are for the two sides."""

    size: int
    shared: float
    first_alone: float  # Of the terms that are not shared.
    whole_branches: float  # A term goes with a parent that only one side has.
    renamed: float  # The second side's label is a synonym.
    mangled: float  # It is misspelt, cut short or reordered.
    qualified: float  # It spells out the topic, or the kind of thing that its parent is.
    synonyms: tuple[float, float]
    definition_words: float
    xrefs: float
    misplaced: float  # A term of the second side hangs elsewhere, or nowhere.
    look_alikes: float  # Two terms whose labels differ in a word go to different sides.
    namesakes: float  # For each shared term.
    repeated: float  # The first side has a term twice.
    lumped: float
    individuals: float  # A leaf is written as an individual.
    properties: float  # For each term.

    @classmethod
    def drawn(cls, rng):
        def sometimes(chance, low, high):
            return rng.uniform(low, high) if rng.random() < chance else 0

        size = rng.choice([15, 15, 30, 30, 30, 60, 60, 120, 300] * 3 + [1000])
        return cls(
            size=size,
            shared=rng.uniform(0.3, 0.8) if size < 60 or rng.random() < 0.7 else rng.uniform(0.05, 0.3),
            first_alone=rng.uniform(0.2, 0.8),
            whole_branches=sometimes(0.5, 0.7, 1),
            qualified=sometimes(0.3, 0.1, 0.5),
            renamed=sometimes(0.8, 0.1, 0.7),
            mangled=sometimes(0.1, 0.05, 0.3),
            synonyms=(sometimes(0.35, 0.2, 1), sometimes(0.35, 0.2, 1)),
            definition_words=sometimes(0.15, 0.2, 0.6),
            xrefs=sometimes(0.2, 0.3, 0.8),
            misplaced=sometimes(0.35, 0.05, 0.8),
            look_alikes=sometimes(0.3, 0.3, 1) * (size <= 30),
            namesakes=sometimes(0.5, 0.02, 0.2),
            repeated=sometimes(0.15, 0.05, 0.3),
            lumped=sometimes(0.1, 0.1, 0.4),
            individuals=sometimes(0.12, 0.5, 1),
            properties=sometimes(0.35, 0.4, 1) * (size <= 60),
        )


def write_task(source, seed, folder):
    """Writes a.obo, b.obo and reference.tsv, which has every exact, broad and narrow match."""
    rng, terms = random.Random(f"{source} {seed}"), terms_of(source)
    style = Style.drawn(rng)
    chosen = _branches(terms, style.size, rng)
    first, second = _sides(terms, chosen, style, rng)
    labels = _namesakes(source, first - second, chosen, round(style.namesakes * len(first & second)), rng)
    second |= {above for row in labels for above in ancestors(terms, row) if above not in chosen}
    topic = terms[next(iter(chosen))].label.split()[-1]
    for row in sorted(second - labels.keys()):
        labels[row] = _second_label(terms, row, topic, style, rng)
    count = 0 if style.individuals else int(style.properties * len(chosen))
    made_up = properties({row: terms[row].label for row in first | second}, first, second, count, rng)
    repeats = {
        len(terms) + 2 * count + row: row
        for row in sorted(first)
        if rng.random() < style.repeated * (not style.individuals)
    }

    stanzas = [[_stanza(terms, row, first, 0, set(), terms[row].label, style, rng) for row in sorted(first)]]
    stanzas += [[_stanza(terms, row, second, 1, first - second, labels[row], style, rng) for row in sorted(second)]]
    leaves = {row for row in chosen if not terms[row].children and rng.random() < style.individuals}
    for side, rows in enumerate((first, second)):
        for position, row in enumerate(sorted(rows)):
            if row in leaves:
                stanzas[side][position] = _as_individual(stanzas[side][position], row, rng)
    for number, row in repeats.items():
        name = _escaped(rng.choice([terms[row].label, *terms[row].exact]))
        stanzas[0] += [
            f'[Term]\nid: {_id(0, number)}\nname: {name}\nsynonym: "{_escaped(terms[row].label)}" RELATED []\n'
        ]
    for side, name in enumerate("ab"):
        stanzas[side] += [_typedef(side, len(terms) + number, *stated) for number, stated in made_up[side].items()]
        Path(folder, f"{name}.obo").write_text(f"ontology: {name}\n\n" + "\n".join(stanzas[side]))

    pairs = [(own, "exact", row) for own, row in [*zip(first, first, strict=True), *repeats.items()] if row in second]
    pairs += [(len(terms) + number, "exact", len(terms) + number) for number in made_up[0].keys() & made_up[1].keys()]
    pairs += [(row, "broad", above) for row in first for above in ancestors(terms, row) & second - {row}]
    pairs += [(above, "narrow", row) for row in second for above in ancestors(terms, row) & first - {row}]
    lines = (f"{_id(0, own)}\tskos:{relation}Match\t{_id(1, other)}\n" for own, relation, other in sorted(pairs))
    Path(folder, "reference.tsv").write_text("subject_id\tpredicate_id\tobject_id\n" + "".join(lines))


def _sides(terms, chosen, style, rng):
    sides = {}
    for row in chosen:
        above = [sides[parent] for parent in terms[row].parents if parent in sides]
        if above and len(above[0]) == 1 and rng.random() < style.whole_branches:
            sides[row] = above[0]
        elif rng.random() < style.shared or (not above and style.whole_branches):
            sides[row] = {0, 1}
        else:
            sides[row] = {int(rng.random() > style.first_alone)}
    for row, other in _look_alikes(terms, chosen):
        if rng.random() < style.look_alikes:
            sides[row], sides[other] = rng.sample([{0}, {1}], 2)
    sides[next(iter(chosen))] = {0, 1}
    return ({row for row, own in sides.items() if side in own} for side in (0, 1))


def _namesakes(source, rows, chosen, most, rng):
    """{term: label} for terms of other branches that have a name of one of `rows`."""
    terms, found = terms_of(source), {}
    for row in sorted(rows):
        names = [terms[row].label, *terms[row].exact]
        others = [(other, name) for name in names for other in bearers(source)[name.lower()] if other not in chosen]
        if others and len(found) < most:
            other, name = rng.choice(others)
            found[other] = name if name == terms[row].label else terms[other].label
    return found


def _second_label(terms, row, topic, style, rng):
    term = terms[row]
    label = rng.choice(term.exact) if term.exact and rng.random() < style.renamed else term.label
    if rng.random() < style.mangled:
        return _mangled(label, rng)
    if rng.random() < style.qualified and term.parents:
        kind = terms[term.parents[0]].label.split()[-1]
        word, qualified = rng.choice(
            [(topic, f"{topic} {label}"), (kind, f"{label} {kind}"), (kind, f"{kind} {label}")]
        )
        return qualified if word.lower() not in label.lower() else label
    return label


def _branches(terms, size, rng):
    """Whole branches, or the tops of large ones, until there are `size` terms or up to twice as many."""
    chosen = {}
    while len(chosen) < size:
        root = rng.randrange(len(terms))
        while len(branch := descendants(terms, root, 2 * size - len(chosen))) < size / 3 and terms[root].parents:
            root = rng.choice(terms[root].parents)
        chosen |= branch
    return chosen


def _look_alikes(terms, rows):
    """Pairs of terms, without a term in common, whose labels differ by one word."""
    waiting, paired = {}, set()
    for row in rows:
        words = frozenset(terms[row].label.lower().split())
        for rest in filter(None, [words, *(words - {word} for word in sorted(words))]):
            if (other := waiting.get(rest, row)) != row and not {row, other} & paired:
                paired |= {row, other}
                yield row, other
            waiting[rest] = row


def _id(side, row):
    return f"{'AB'[side]}:{row + side * 5_000_000:07}"


def _stanza(terms, row, kept, side, lumps, label, style, rng):
    term, parents = terms[row], nearest_kept(terms, row, kept)
    if side and rng.random() < style.misplaced:
        higher = [above for parent in sorted(parents) for above in sorted(nearest_kept(terms, parent, kept))]
        uncles = [other for above in higher for other in terms[above].children if other in kept and other < row]
        parents = rng.choice([[], higher[:1], rng.sample(uncles, min(1, len(uncles)))])
    synonyms = [
        (name, scope)
        for scope, names in (("EXACT", [term.label, *term.exact]), ("RELATED", term.related))
        for name in names
        if name != label and rng.random() < style.synonyms[side]
    ]
    synonyms += [(terms[low].label, "EXACT") for low in term.children if low in lumps and rng.random() < style.lumped]
    definition = " ".join(word for word in term.definition.split() if rng.random() < style.definition_words)
    lines = [f"id: {_id(side, row)}", f"name: {_escaped(label)}"]
    lines += [f'def: "{_escaped(definition)}" []'] if definition else []
    lines += [f'synonym: "{_escaped(name)}" {scope} []' for name, scope in synonyms]
    lines += [f"xref: {_escaped(xref.split()[0])}" for xref in term.xref if xref.strip() and rng.random() < style.xrefs]
    lines += [f"is_a: {_id(side, parent)}" for parent in sorted(parents)]
    return "[Term]\n" + "\n".join(lines) + "\n"


def _as_individual(stanza, row, rng):
    """With a code of its own, and a year and a colour that others have too; any may be missing or wrong."""
    values = (f"c{row}", 1990 + row % 30, ("red", "green", "blue")[row % 3])
    values = [value if rng.random() < 0.9 else rng.randrange(1990, 2020) for value in values if rng.random() < 0.6]
    facts = "".join(f'property_value: fact "{value}" xsd:string\n' for value in values)
    return stanza.replace("[Term]", "[Instance]").replace("\nis_a: ", "\ninstance_of: ") + facts


def _typedef(side, number, name, *ends):
    stated = (
        f"{tag}: {_id(side, row)}\n" for tag, row in zip(("domain", "range"), ends, strict=True) if row is not None
    )
    return f"[Typedef]\nid: {_id(side, number)}\nname: {_escaped(name)}\n" + "".join(stated)


def _mangled(label, rng):
    words = label.split()
    place = max(rng.choices(range(len(words)), k=2), key=lambda position: len(words[position]))
    word, kind = words[place], rng.choice(["dropped letter", "swapped letters", "cut short", "reordered"])
    if kind == "reordered" and len(words) > 1:
        return f"{words[-1]}, {' '.join(words[:-1])}"
    if len(word) > 5 and word.isalpha():
        at = rng.randrange(2, len(word) - 2)
        if kind == "cut short":
            words[place] = word[: rng.choice([1, 4]) if len(words) > 1 else 5] + "."
        else:
            words[place] = word[:at] + word[at + 1] + (word[at] if kind == "swapped letters" else "") + word[at + 2 :]
    return " ".join(words)


def _escaped(text):
    return "".join("\\" + letter if letter in '\\"!{}' else letter for letter in " ".join(text.split()))
