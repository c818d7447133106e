"""Made-up properties for a generated task. Two are the same if they say the same thing of the same classes."""

import itertools

_ATTRIBUTES = ["name", "title", "code", "start date", "end date", "size", "status", "source", "short name", "weight"]
_VERBS = {
    "contains": "contained in",
    "produces": "produced by",
    "uses": "used by",
    "affects": "affected by",
    "follows": "followed by",
    "records": "recorded by",
    "supports": "supported by",
    "measures": "measured by",
}
_SHARED, _NAMESAKE, _UNSTATED = 0.4, 0.5, 0.08


def properties(labels, first, second, count, rng):
    """For each side, {number: (name, domain, range)}; a number on both sides is a match. Classes are keys of `labels`.

    Few classes carry the properties, so that many have one domain and range. A property without a counterpart often
    faces one of the same name that is about other classes.
    """
    hubs = rng.sample(sorted(first | second), min(len(first | second), max(4, count // 3)))
    sides, numbers, meanings = ({}, {}), itertools.count(), set()
    for _ in range(count):
        domain, end = rng.choice(hubs), rng.choice([None, rng.choice(hubs)])
        word = rng.choice(_ATTRIBUTES if end is None else [*_VERBS, *_VERBS.values(), "has", "has", "has"])
        drawn = [(domain, end, [0, 1] if rng.random() < _SHARED else [rng.randrange(2)])]
        if len(drawn[0][2]) == 1 and rng.random() < _NAMESAKE:
            moved = (rng.choice(hubs), end) if end is None or rng.random() < 0.6 else (domain, rng.choice(hubs))
            drawn.append((*moved, [1 - drawn[0][2][0]]))
        for domain, end, bearers in drawn:
            if (word, domain, end) in meanings:
                continue
            meanings.add((word, domain, end))
            number = next(numbers)
            for side in bearers:
                if {domain, end} - {None} <= (first, second)[side]:
                    stated = (None if rng.random() < _UNSTATED else own for own in (domain, end))
                    sides[side][number] = (_name(word, labels[domain], labels.get(end), rng), *stated)
    return sides


def _name(word, domain, end, rng):
    if end is None:
        return rng.choice([word, f"has {word}", f"has {word}", f"{word} of {domain}", f"has {domain} {word}"])
    if word == "has":
        return rng.choice([f"has {end}", f"has {end}", end, f"has {end.split()[-1]}"])
    return rng.choice([word, word, f"{word} {end}", f"{word} {end.split()[-1]}"])
