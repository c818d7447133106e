"""Every argument and option of the command line, each declared once.

A list option accepts comma-separated values and repetition. A command sets an option's default in its signature.
"""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from ontogauge.errors import OntogaugeError
from ontogauge.runtime.validation import split_list, split_sources

if TYPE_CHECKING:
    from ontogauge.formats.annotations import AssociationFilters
    from ontogauge.loading.coercion import LoadOptions
    from ontogauge.ontology.model import Ontology

LOADING_SECTION = "Loading options"
SSSOM_SECTION = "SSSOM metadata options"
RESEARCH_SECTION = "Research options (the papers' measures)"
EVERYDAY_MEASURES = ("blend", "resnik", "lin", "jiang", "wu-palmer", "jaccard", "phenodigm", "wang", "simgic")
RESEARCH_MEASURES = ("deep", "mahalanobis", "kernel", "dividing", "context", "untrained")
_SET_FORMATS = "a table of set_id and term_id, an HPOA, GAF or genes_to_phenotype file, or phenopackets"


class Level(StrEnum):
    NONE = "none"
    INFO = "info"
    WARN = "warn"
    ERROR = "error"


def _split_values(values: list[str] | None) -> list[str]:
    return split_list(values)


def _split_paths(values: list[str] | None) -> list[str]:
    return split_sources(values)


def _split_widths(values: list[str] | None) -> list[str]:
    widths = split_list(values)
    if not all(map(str.isdecimal, widths)):
        raise BadParameter(f"expected whole numbers, got {','.join(widths)!r}")
    return widths


# Arguments
OntologyFile = Annotated[str, Argument(metavar="FILE", help="An ontology in any syntax, a URL, or - for stdin.")]
OntologyFiles = Annotated[list[str], Argument(metavar="FILE...", help="Ontologies, in any syntax.")]

# Output
_OUTPUT_OPTION = Option("--output", "-o", metavar="PATH", help="Write the result to this path.")
Output = Annotated[Path | None, _OUTPUT_OPTION]
RequiredOutput = Annotated[Path, _OUTPUT_OPTION]
Html = Annotated[Path | None, Option("--html", metavar="FILE", help="Also write a self-contained HTML page.")]
NoHtml = Annotated[bool, Option("--no-html", help="Write no HTML page for each job, which is faster.")]
Json = Annotated[bool, Option("--json", help="Format the result as JSON.")]
Markdown = Annotated[bool, Option("--markdown", help="Format the result as Markdown, for a pull request.")]
Summary = Annotated[bool, Option("--summary", help="Print the summary, not the table, even to a pipe.")]
GitHub = Annotated[bool, Option("--github", help="Print the summary with GitHub Actions annotations.")]
_TOP_OPTION = Option("--top", metavar="N", min=0, help="The maximum number of entries in each list.")
Top = Annotated[int, _TOP_OPTION]
OptionalTop = Annotated[int | None, _TOP_OPTION]
Explain = Annotated[bool, Option("--explain", help="Add the evidence behind each score.")]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, max=2**31 - 1, help="The seed of all random choices.")]

# Loading
Root = Annotated[
    list[str] | None,
    Option(
        "--root", metavar="TERMS", help="Use only these terms and their descendants.", rich_help_panel=LOADING_SECTION
    ),
]


@dataclass(frozen=True)
class LoadingOptions:
    """The options of every command that loads an ontology. Each field is the keyword of `load` with that name."""

    root: Root = None
    language: Annotated[
        str | None,
        Option(
            "--language",
            metavar="TAG",
            help="The language of labels and definitions. Default: English or untagged.",
            rich_help_panel=LOADING_SECTION,
        ),
    ] = None
    asserted: Annotated[
        bool,
        Option("--asserted", help="Use the asserted hierarchy, without reasoning.", rich_help_panel=LOADING_SECTION),
    ] = False
    text_properties: Annotated[
        list[str] | None,
        Option(
            "--text-property",
            metavar="ROLE=PROPERTY",
            help="Also read these annotation properties as a label, synonym, definition or xref.",
            callback=_split_values,
            rich_help_panel=LOADING_SECTION,
        ),
    ] = None

    def load(self, path: str, *, use_root: bool = True) -> "Ontology":
        """Load `path` before the command's modules are imported, so that parsing overlaps with the import of polars."""
        from ontogauge.loading.loader import load

        return load(path, root=self.root if use_root else None, **self.keywords)

    @property
    def keywords(self) -> "LoadOptions":
        """The options other than `root`, as keywords for the public functions."""
        properties_by_role: dict[str, list[str]] = {}
        for assignment in self.text_properties or ():
            role, _, name = (part.strip() for part in assignment.partition("="))
            if not name:
                raise OntogaugeError(
                    f"--text-property must be ROLE=PROPERTY, such as definition=ex:meaning, got {assignment!r}"
                )
            properties_by_role.setdefault(role.lower(), []).append(name)
        return {"language": self.language, "asserted": self.asserted, "text_properties": properties_by_role}


# Checks and assessments
FailOn = Annotated[
    Level, Option("--fail-on", case_sensitive=False, help="Exit with 1 on a new finding of this level or above.")
]
Profile = Annotated[
    Path | None, Option("--profile", metavar="FILE", help="Rule levels: lines of a level (or OFF), a tab and a rule.")
]
Baseline = Annotated[
    Path | None, Option("--baseline", metavar="FILE", help="Findings to accept: an earlier report, or ROBOT's.")
]
BasePrefixes = Annotated[
    list[str] | None,
    Option(
        "--base-prefix",
        metavar="PREFIXES",
        help="The ontology's own terms: id spaces, IRI prefixes, or 'all'. Default: derived from the ontology's IRI.",
        callback=_split_values,
    ),
]
Findings = Annotated[Path | None, Option("--findings", metavar="FILE", help="Write every finding, as a ROBOT report.")]
Shares = Annotated[
    Path | None, Option("--shares", metavar="FILE", help="Write each concept's share of the entropy's gains.")
]
NoText = Annotated[bool, Option("--no-text", help="Train the embedding on the structure alone, which is faster.")]
UseWikipedia = Annotated[
    bool, Option("--wikipedia", help="Send the labels of undefined terms to Wikipedia, to fetch text for them.")
]
Contact = Annotated[
    str | None,
    Option("--contact", metavar="ADDRESS", help="With --wikipedia: your email or web page, which Wikimedia requires."),
]
Exact = Annotated[bool, Option("--exact", help="Never sample the entropy, however large the ontology.")]
Quick = Annotated[bool, Option("--quick", help="Train nothing: omit the entropy and the redundancy.")]

# Matching, duplicates and annotation
Threshold = Annotated[
    float | None, Option("--threshold", metavar="P", min=0, max=1, help="The minimum confidence of a result.")
]
Encoder = Annotated[
    str | None, Option("--encoder", metavar="MODEL", help="A pretrained text encoder, by name or directory.")
]
Abbreviations = Annotated[
    bool, Option("--abbreviations/--no-abbreviations", help="Count synonyms that are abbreviations as names.")
]
IgnoreXrefs = Annotated[
    list[str] | None,
    Option("--ignore-xrefs", metavar="PREFIXES", help="Ignore these cross-references.", callback=_split_values),
]
Only = Annotated[
    Literal["parent-child", "other"] | None, Option("--only", help="List one kind of pair; applied before --top.")
]
Predicates = Annotated[
    list[str] | None,
    Option(
        "--predicates",
        metavar="NAMES",
        help="The kinds of match to find: exact, broad, narrow. Default: exact.",
        callback=_split_values,
    ),
]
Train = Annotated[
    list[str] | None,
    Option(
        "--train",
        metavar="FILES",
        help="Curated mappings and rejections to learn from and keep.",
        callback=_split_paths,
    ),
]
Update = Annotated[str | None, Option("--update", metavar="FILE", help="Write the next version of this mapping set.")]
Changes = Annotated[
    Path | None, Option("--changes", metavar="FILE", help="With --update: write the added, removed and flagged rows.")
]
Background = Annotated[
    list[str] | None,
    Option("--background", metavar="FILES", help="Ontologies to compose mappings through.", callback=_split_paths),
]
Cardinality = Annotated[
    Literal["auto", "one", "many"],
    Option("--cardinality", help="Mappings per term. auto is one, unless several terms share a name."),
]
Repair = Annotated[
    bool,
    Option("--repair/--no-repair", help="Drop mappings that make a class unsatisfiable or create a cycle when merged."),
]
Individuals = Annotated[bool, Option("--individuals/--no-individuals", help="Also match individuals.")]
Format = Annotated[
    Literal["sssom", "alignment", "bioml"] | None,
    Option("--format", help="The mapping format. Default: alignment for an output named *.rdf, otherwise sssom."),
]
Rejections = Annotated[
    bool, Option("--rejections/--no-rejections", help="Also write rejected mappings, which a later --update needs.")
]
Partial = Annotated[bool, Option("--partial", help="Skip pairs with neither term in the reference.")]
Ignore = Annotated[
    str | None, Option("--ignore", metavar="FILE", help="Skip these mappings, such as those used for training.")
]
Column = Annotated[
    str | None,
    Option("--column", metavar="NAME", help="The column of texts. Default: text, or the only one with words."),
]
Known = Annotated[
    list[str] | None,
    Option(
        "--known", metavar="FILES", help="Texts already mapped: text and object_id, or SSSOM.", callback=_split_paths
    ),
]
Parents = Annotated[
    bool, Option("--parents", help="Suggest parents for new terms, from their labels and a column named definition.")
]
Sssom = Annotated[bool, Option("--sssom", help="Write SSSOM literal mappings, as for an output named *.sssom.tsv.")]


@dataclass(frozen=True)
class SssomOptions:
    """Each field is the keyword of `Mappings.with_header` with that name."""

    mapping_set_id: Annotated[
        str | None, Option(metavar="IRI", help="The id of the mapping set.", rich_help_panel=SSSOM_SECTION)
    ] = None
    mapping_set_version: Annotated[
        str | None, Option(metavar="TEXT", help="The version of the mapping set.", rich_help_panel=SSSOM_SECTION)
    ] = None
    license: Annotated[
        str | None,
        Option(metavar="IRI", help="An IRI, CC0-1.0, CC-BY-4.0 or CC-BY-SA-4.0.", rich_help_panel=SSSOM_SECTION),
    ] = None
    author: Annotated[
        list[str] | None, Option(metavar="AUTHORS", help="The authors: ORCIDs or names.", rich_help_panel=SSSOM_SECTION)
    ] = None


# Similarity
MeasureName = Annotated[
    str | None,
    Option(
        "--measure",
        metavar="NAME",
        help=f"The similarity measure.\n\n\b\nEveryday: {', '.join(EVERYDAY_MEASURES[:5])},\n  "
        f"{', '.join(EVERYDAY_MEASURES[5:])}\nResearch: {', '.join(RESEARCH_MEASURES[:4])},\n  "
        f"{', '.join(RESEARCH_MEASURES[4:])}",
    ),
]
Model = Annotated[Path | None, Option("--model", metavar="FILE", help="Use a model that `train` stored.")]
Pairs = Annotated[Path | None, Option("--pairs", metavar="FILE", help="A table of pairs, as described above.")]
Sets = Annotated[Path | None, Option("--sets", metavar="SETS", help=f"A cohort: {_SET_FORMATS}.")]
Distances = Annotated[bool, Option("--distances", help="With --sets: write distances, for clustering.")]
Queries = Annotated[
    Path, Option("--queries", metavar="SETS", help=f"The query sets, such as patients: {_SET_FORMATS}.")
]
Targets = Annotated[Path, Option("--targets", metavar="SETS", help="The sets to rank, such as diseases; as --queries.")]
ReverseWeight = Annotated[
    float | None,
    Option(
        "--reverse-weight", metavar="W", help="With --measure: the weight of target-to-query matches. Default: 0.5."
    ),
]
TargetPrefix = Annotated[
    list[str] | None,
    Option(
        "--target-prefix",
        metavar="PREFIXES",
        help="Rank only the targets of these sources, such as OMIM.",
        callback=_split_values,
    ),
]
ExportVectors = Annotated[
    Path | None,
    Option("--export-vectors", metavar="FILE", help="Also write the vectors: .tsv, .csv, or .vec for word2vec."),
]


@dataclass(frozen=True)
class MeasureOptions:
    """The options of every command that builds a similarity measure."""

    measure: MeasureName = None
    relations: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="Relations that count as ancestry besides is-a: part_of.", callback=_split_values),
    ] = None
    information: Annotated[
        str | None, Option(metavar="KIND", help="Structural information content: leaves (default) or descendants.")
    ] = None
    annotations: Annotated[
        Path | None, Option(metavar="SETS", help=f"Compute information content from {_SET_FORMATS}.")
    ] = None
    aspect: Annotated[
        list[str] | None,
        Option(metavar="CODES", help="Keep only associations of these aspects: P,F.", callback=_split_values),
    ] = None
    evidence: Annotated[
        list[str] | None,
        Option(metavar="CODES", help="Keep only associations with this evidence: EXP,IDA.", callback=_split_values),
    ] = None
    without_evidence: Annotated[
        list[str] | None,
        Option(metavar="CODES", help="Omit associations with this evidence: IEA.", callback=_split_values),
    ] = None
    encoder: Encoder = None
    skip_unknown: Annotated[bool, Option("--skip-unknown", help="Warn about unknown terms, and continue.")] = False
    seed: Seed = 0
    vectors: Annotated[
        Path | None,
        Option(metavar="FILE", help="Train on your own concept vectors, by id.", rich_help_panel=RESEARCH_SECTION),
    ] = None

    @property
    def filters(self) -> "AssociationFilters":
        return {"aspect": self.aspect, "evidence": self.evidence, "without_evidence": self.without_evidence}


Branches = Annotated[
    list[str] | None,
    Option(
        "--branches",
        metavar="TERMS",
        help="For dividing: the roots of the branches, highest first.",
        rich_help_panel=RESEARCH_SECTION,
    ),
]
Layers = Annotated[
    list[str] | None,
    Option(
        "--layer",
        metavar="WIDTHS",
        help="For deep: the width of each layer.",
        callback=_split_widths,
        rich_help_panel=RESEARCH_SECTION,
    ),
]
Kernel = Annotated[
    str | None,
    Option(
        "--kernel",
        metavar="KIND",
        help="For kernel: rbf (default), linear or polynomial.",
        rich_help_panel=RESEARCH_SECTION,
    ),
]
Basis = Annotated[
    str | None,
    Option(
        "--basis", metavar="KIND", help="For dividing: spline, linear or polynomial.", rich_help_panel=RESEARCH_SECTION
    ),
]
Sparsity = Annotated[
    float | None,
    Option("--sparsity", metavar="WEIGHT", help="For dividing: the L1 penalty.", rich_help_panel=RESEARCH_SECTION),
]

# Batches
FileList = Annotated[Path | None, Option("--list", metavar="FILE", help="A file that lists ontologies, one per line.")]
Workers = Annotated[
    int | None, Option("--workers", metavar="N", min=1, help="Local processes. Default: one per core, at most 8.")
]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]
