"""The only interface to rustdl. It uses only saturation, which runs in polynomial time."""

from collections.abc import Iterable

import numpy as np

from ontogauge.ontology.arrays import IndexPairs, IntArray

SYMBOL_TEMPLATE = "<x:%d>"
"""The IRI that represents a symbol in the reasoner. Numbers parse faster than real IRIs, and need no escaping."""
_SYMBOL_NUMBER_SLICE = slice(len("x:"), None)


class Classification:
    """The class hierarchy entailed by `axiom_text`, which is functional syntax with entities in `SYMBOL_TEMPLATE`.

    `thing_symbol` and `nothing_symbol` denote `owl:Thing` and `owl:Nothing`.
    """

    def __init__(self, axiom_text: str, thing_symbol: int, nothing_symbol: int) -> None:
        import rustdl

        axiom_text = axiom_text.replace(SYMBOL_TEMPLATE % thing_symbol, "owl:Thing")
        axiom_text = axiom_text.replace(SYMBOL_TEMPLATE % nothing_symbol, "owl:Nothing")
        document = f"Prefix(owl:=<http://www.w3.org/2002/07/owl#>) Ontology({axiom_text})"
        self._result = rustdl.classify_bytes(document.encode(), format="ofn", saturation_only=True, global_timeout_ms=0)
        self.unsatisfiable = np.sort(_parse_symbols(self._result.unsatisfiable))

    def is_subclass(self, subclass: int, superclass: int) -> bool:
        return self._result.is_subclass(f"x:{subclass}", f"x:{superclass}")

    def get_edges(self) -> IndexPairs:
        """Return edges from each satisfiable class to its direct parents, and to and from its lowest equivalent."""
        result, children, parents = self._result, [], []
        skipped_names = set(result.unsatisfiable)
        for name in result.classes:
            if name in skipped_names:
                continue
            subsumers = result.direct_subsumers(name)
            if len(equivalents := result.equivalent_classes(name)) > 1:
                skipped_names.update(equivalents)
                representatives = [equivalents[_parse_symbols(equivalents).argmin()]] * len(equivalents)
                children += representatives + equivalents
                parents += equivalents + representatives
            children += [name] * len(subsumers)
            parents += subsumers
        return _parse_symbols(children), _parse_symbols(parents)


def _parse_symbols(names: Iterable[str]) -> IntArray:
    return np.array([int(name[_SYMBOL_NUMBER_SLICE]) for name in names], np.int64)
