"""Assess an ontology, learn how similar its concepts are, and match it to another ontology or to text."""

import importlib
from typing import TYPE_CHECKING

from ontogauge.errors import FormatError, MissingExtraError, OntogaugeError, OntogaugeWarning, UnknownTermError
from ontogauge.version import __version__

# Names load on first use, so that importing the package, and `--help`, import no heavy library.
_NAMES_BY_MODULE = {
    "annotation.annotator": ["annotate"],
    "annotation.result": ["Annotations"],
    "assessment.assessor": ["Assessment", "EntropyMetrics", "assess"],
    "assessment.comparison": ["AssessmentComparison", "compare"],
    "assessment.inferred_hierarchy": ["reason"],
    "assessment.metrics": ["TextTable"],
    "assessment.stats": ["OntologyStats", "stats"],
    "assessment.summary": ["AssessmentSummary"],
    "batch.runner": ["batch_assess", "batch_match"],
    "changes.change_set": ["ChangeSet"],
    "changes.diff": ["OntologyDiff", "diff"],
    "checks.checker": ["CheckResult", "check"],
    "checks.scope": ["LocalScope"],
    "checks.summary": ["RuleSummary"],
    "deduplication.deduplicator": ["duplicates"],
    "deduplication.detection": ["Duplicates"],
    "formats.annotations": ["AssociationFilters", "read_sets"],
    "loading.coercion": ["LoadOptions"],
    "loading.loader": ["load"],
    "mappings.formats.reader": ["read_mappings"],
    "mappings.formats.writer": ["write_mappings"],
    "mappings.mapping_set": ["MappingSet"],
    "matching.evaluation": ["Evaluation", "Scores", "evaluate"],
    "matching.matcher": ["match"],
    "matching.result": ["Mappings"],
    "ontology.asserted_axioms": ["ParseDiagnostic"],
    "ontology.header": ["OntologyCounts", "OntologyHeader"],
    "ontology.inference": ["InferenceResult"],
    "ontology.model": ["Ontology"],
    "ontology.term": ["Term"],
    "report.batch_summary": ["BatchSummary"],
    "report.html": ["write_html"],
    "runtime.output": ["OverwriteError"],
    "similarity.context": ["Attention", "Embedding"],
    "similarity.factory": ["load_measure", "measure"],
    "similarity.measure": ["Measure"],
    "similarity.sets.cohort": ["Cohort"],
}

if TYPE_CHECKING:
    from ontogauge.annotation.annotator import annotate
    from ontogauge.annotation.result import Annotations
    from ontogauge.assessment.assessor import Assessment, EntropyMetrics, assess
    from ontogauge.assessment.comparison import AssessmentComparison, compare
    from ontogauge.assessment.inferred_hierarchy import reason
    from ontogauge.assessment.metrics import TextTable
    from ontogauge.assessment.stats import OntologyStats, stats
    from ontogauge.assessment.summary import AssessmentSummary
    from ontogauge.batch.runner import batch_assess, batch_match
    from ontogauge.changes.change_set import ChangeSet
    from ontogauge.changes.diff import OntologyDiff, diff
    from ontogauge.checks.checker import CheckResult, check
    from ontogauge.checks.scope import LocalScope
    from ontogauge.checks.summary import RuleSummary
    from ontogauge.deduplication.deduplicator import duplicates
    from ontogauge.deduplication.detection import Duplicates
    from ontogauge.formats.annotations import AssociationFilters, read_sets
    from ontogauge.loading.coercion import LoadOptions
    from ontogauge.loading.loader import load
    from ontogauge.mappings.formats.reader import read_mappings
    from ontogauge.mappings.formats.writer import write_mappings
    from ontogauge.mappings.mapping_set import MappingSet
    from ontogauge.matching.evaluation import Evaluation, Scores, evaluate
    from ontogauge.matching.matcher import match
    from ontogauge.matching.result import Mappings
    from ontogauge.ontology.asserted_axioms import ParseDiagnostic
    from ontogauge.ontology.header import OntologyCounts, OntologyHeader
    from ontogauge.ontology.inference import InferenceResult
    from ontogauge.ontology.model import Ontology
    from ontogauge.ontology.term import Term
    from ontogauge.report.batch_summary import BatchSummary
    from ontogauge.report.html import write_html
    from ontogauge.runtime.output import OverwriteError
    from ontogauge.similarity.context import Attention, Embedding
    from ontogauge.similarity.factory import load_measure, measure
    from ontogauge.similarity.measure import Measure
    from ontogauge.similarity.sets.cohort import Cohort
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"ontogauge.{module}"), name)
        raise AttributeError(f"module 'ontogauge' has no attribute {name!r}")


__all__ = [
    "Annotations",
    "Assessment",
    "AssessmentComparison",
    "AssessmentSummary",
    "AssociationFilters",
    "Attention",
    "BatchSummary",
    "ChangeSet",
    "CheckResult",
    "Cohort",
    "Duplicates",
    "Embedding",
    "EntropyMetrics",
    "Evaluation",
    "FormatError",
    "InferenceResult",
    "LoadOptions",
    "LocalScope",
    "MappingSet",
    "Mappings",
    "Measure",
    "MissingExtraError",
    "OntogaugeError",
    "OntogaugeWarning",
    "Ontology",
    "OntologyCounts",
    "OntologyDiff",
    "OntologyHeader",
    "OntologyStats",
    "OverwriteError",
    "ParseDiagnostic",
    "RuleSummary",
    "Scores",
    "Term",
    "TextTable",
    "UnknownTermError",
    "__version__",
    "annotate",
    "assess",
    "batch_assess",
    "batch_match",
    "check",
    "compare",
    "diff",
    "duplicates",
    "evaluate",
    "load",
    "load_measure",
    "match",
    "measure",
    "read_mappings",
    "read_sets",
    "reason",
    "stats",
    "write_html",
    "write_mappings",
]


def __dir__() -> list[str]:
    return __all__
