"""Properties that the options of every command share."""

import inspect
import json
import operator
import shutil

import pytest
import typer
from typer.core import TyperOption

import ontogauge as og
from ontogauge.cli.app import app
from ontogauge.cli.options import EVERYDAY_MEASURES, RESEARCH_MEASURES, RESEARCH_SECTION
from ontogauge.similarity.factory import MEASURES

COMMANDS = typer.main.get_command(app).commands
OPTIONS = {
    (name, option.opts[0]): option
    for name, command in COMMANDS.items()
    for option in command.params
    if isinstance(option, TyperOption)
}
MINIMAL_ARGUMENTS = {
    "stats": "kitchen.obo",
    "check": "kitchen.obo",
    "reason": "kitchen.obo",
    "assess": "kitchen.obo --no-text",
    "duplicates": "kitchen.obo",
    "diff": "kitchen.obo renamed.obo --quick",
    "similar": "kitchen.obo wok --measure lin",
    "score": "kitchen.obo --pairs pairs.tsv --measure lin",
    "rank": "kitchen.obo --queries sets.tsv --targets sets.tsv",
    "train": "kitchen.obo --measure lin -o lin.model",
    "match": "kitchen.obo cookery.ttl",
    "annotate": "kitchen.obo texts.txt",
    "evaluate": "kitchen-cookery.sssom.tsv kitchen-cookery.sssom.tsv",
    "batch": "assess kitchen.obo -o results --no-text --no-html",
}
TABLE_COLUMNS = {
    "stats": "concepts",
    "check": "Rule Name",
    "reason": "predicate_id",
    "assess": "entropy.eapb",
    "duplicates": "object_label",
    "diff": "new_value",
    "similar": "score",
    "score": "score",
    "rank": "target_id",
    "match": "object_id",
    "annotate": "object_id",
    "evaluate": "f1",
}
PYTHON_FUNCTIONS = {
    "duplicates": ["duplicates", "Duplicates.top"],
    "diff": ["diff", "OntologyDiff.to_markdown"],
    "similar": ["measure", "Measure.nearest"],
    "score": ["measure", "Measure.score_table", "Measure.cohort", "Cohort.table"],
    "rank": ["measure", "Measure.rank"],
    "train": ["measure"],
    "match": ["match", "Mappings.with_header", "Mappings.write"],
    "batch": ["batch_assess", "batch_match"],
}
RENAMED_KEYWORDS = {
    "--no-text": "text",
    "--no-html": "html",
    "--base-prefix": "base_prefixes",
    "--text-property": "text_properties",
    "--layer": "layers",
    "--list": "file_list",
}
# Options that select an output, or whose Python form is positional: by option, or by command and option.
PYTHON_ATTRIBUTES = {
    "--html": "write_html",
    "--model": "load_measure",
    "--measure": "measure",
    "stats --output": "OntologyStats.table",
    "stats --json": "OntologyStats.to_dict",
    "check --output": "CheckResult.robot_report",
    "check --json": "CheckResult.to_dict",
    "check --summary": "CheckResult.rule_summaries",
    "check --github": "CheckResult.github_annotations",
    "check --top": "CheckResult.summarize_by_rule",
    "check --fail-on": "CheckResult.fails",
    "reason --output": "reason",
    "assess --output": "Assessment.table",
    "assess --json": "Assessment.to_dict",
    "assess --findings": "Assessment.robot_report",
    "assess --shares": "AssessmentComparison.shares",
    "assess --fail-on": "Assessment.fails",
    "duplicates --output": "Duplicates.table",
    "duplicates --top": "Duplicates.top",
    "diff --output": "OntologyDiff.table",
    "diff --json": "OntologyDiff.to_dict",
    "diff --markdown": "OntologyDiff.to_markdown",
    "diff --fail-on": "OntologyDiff.fails",
    "similar --output": "Measure.nearest",
    "score --output": "Measure.score_table",
    "rank --output": "Measure.rank",
    "train --output": "Measure.save",
    "train --export-vectors": "Measure.export_vectors",
    "match --output": "Mappings.write",
    "match --changes": "Mappings.changes",
    "annotate --output": "Annotations.table",
    "annotate --sssom": "Annotations.mapping_set",
    "evaluate --output": "Evaluation.table",
    "evaluate --json": "Evaluation.to_dict",
    "batch --output": "batch_assess",
    "batch --fail-on": "BatchSummary.find_failing_files",
}
# The library splits these, because a label or a name may contain a comma.
UNSPLIT_OPTIONS = ("--root", "--branches", "--author")
LIST_OPTIONS = [key for key, option in OPTIONS.items() if option.multiple and key[1] not in UNSPLIT_OPTIONS]
SINGLE_VALUED_OPTIONS = [key for key, option in OPTIONS.items() if not option.multiple and not option.is_flag]


@pytest.fixture
def run_command(run_cli, examples_directory, tmp_path, monkeypatch):
    """A function that runs a command on small inputs in a temporary directory, and checks that it succeeds."""
    shutil.copytree(examples_directory, tmp_path, dirs_exist_ok=True)
    (tmp_path / "renamed.obo").write_text((tmp_path / "kitchen.obo").read_text().replace("skillet", "spider"))
    (tmp_path / "pairs.tsv").write_text("subject_id\tobject_id\nwok\tcarrot\n")
    (tmp_path / "sets.tsv").write_text("set_id\tterm_id\nA:1\twok\nB:1\tcarrot\nC:1\tpotato\n")
    (tmp_path / "texts.txt").write_text("wok\ncarrot\noven\n")
    monkeypatch.chdir(tmp_path)

    def run_command(command, *options):
        result = run_cli(command, *MINIMAL_ARGUMENTS[command].split(), *options)
        assert result.returncode == 0, result.stderr
        return result

    return run_command


@pytest.mark.parametrize(("command", "option"), OPTIONS)
def test_option_has_python_counterpart(command, option):
    keywords = set()
    for name in PYTHON_FUNCTIONS.get(command, [command]):
        keywords |= inspect.signature(operator.attrgetter(name)(og)).parameters.keys()
    if "load_options" in keywords:
        keywords |= og.LoadOptions.__annotations__.keys()
    if RENAMED_KEYWORDS.get(option, option.removeprefix("--").replace("-", "_")) not in keywords:
        attribute = PYTHON_ATTRIBUTES.get(f"{command} {option}") or PYTHON_ATTRIBUTES.get(option)
        assert attribute, f"{command} {option} has no keyword in Python"
        assert operator.attrgetter(attribute)(og)


@pytest.mark.parametrize(("command", "option"), LIST_OPTIONS)
def test_list_option_commas_and_repetition_parse_identically(command, option):
    def parse_values(*options):
        context = COMMANDS[command].make_context(command, [*MINIMAL_ARGUMENTS[command].split(), *options])
        return list(context.params[OPTIONS[command, option].name])

    assert parse_values(option, "1,2", option, "3") == parse_values(option, "1", option, "2, 3") == ["1", "2", "3"]


@pytest.mark.parametrize("command", [command for command, option in OPTIONS if option == "--root"])
@pytest.mark.usefixtures("run_command")
def test_root_commas_and_repetition_select_both_branches(run_cli, tmp_path, command):
    def get_output(*options):
        stdout = run_cli(command, *MINIMAL_ARGUMENTS[command].split(), *options).stdout
        return (tmp_path / "lin.model").read_bytes() if command == "train" else stdout

    output = get_output("--root", "food", "--root", "pan")
    assert output == get_output("--root", "food,pan")
    assert output != get_output("--root", "food")
    failed_result = run_cli(command, *MINIMAL_ARGUMENTS[command].split(), "--root", "food", "--root", "KIT:999")
    assert failed_result.returncode == 2
    assert "KIT:999" in failed_result.stderr


@pytest.mark.parametrize(("command", "option"), SINGLE_VALUED_OPTIONS)
def test_single_valued_option_repeated_is_error(run_cli, command, option):
    result = run_cli(command, option, "1", option, "2")
    assert result.returncode == 2
    assert f"{option} takes one value" in result.stderr


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"train", "batch"}))
def test_output_option_writes_table(run_command, tmp_path, command):
    run_command(command, "-o", "output.tsv")
    text = (tmp_path / "output.tsv").read_text()
    header, *rows = (line for line in text.splitlines() if not line.startswith("#"))
    assert TABLE_COLUMNS[command] in header.split("\t")
    assert rows
    assert run_command(command, "-o", "-").stdout == text


@pytest.mark.parametrize("command", ["assess", "diff"])
def test_output_option_with_json_writes_json(run_command, tmp_path, command):
    assert run_command(command, "--json", "-o", "output.json").stdout == ""
    assert json.loads((tmp_path / "output.json").read_text()) == json.loads(run_command(command, "--json").stdout)


@pytest.mark.parametrize("command", [command for command, option in OPTIONS if option == "--measure"])
def test_help_separates_research_measures(run_cli, command):
    assert sorted(EVERYDAY_MEASURES + RESEARCH_MEASURES) == sorted(MEASURES)
    general_help, _, research_help = run_cli(command, "--help").stdout.partition(RESEARCH_SECTION)
    assert f"Everyday: {', '.join(EVERYDAY_MEASURES)} Research: deep," in " ".join(general_help.split())
    for option in ("--branches", "--vectors", "--layer", "--kernel", "--basis", "--sparsity"):
        assert (f"  {option} " in research_help) == ((command, option) in OPTIONS)


def test_author_commas_split_only_identifiers(run_command, tmp_path):
    orcids = ["0000-0002-1825-0097", "https://orcid.org/0000-0001-5109-3700"]
    run_command("match", "--author", "Doe, Jane", "--author", ",".join(orcids), "-o", "output.tsv")
    metadata = og.read_mappings(tmp_path / "output.tsv").metadata
    assert metadata["creator_label"] == ["Doe, Jane"]
    assert metadata["creator_id"] == ["orcid:0000-0002-1825-0097", "orcid:0000-0001-5109-3700"]


def test_branches_commas_and_repetition_train_same_model(run_cli, load_obo, tmp_path):
    ontology = load_obo(
        "1|top", "2|salt, coarse|1", "3|oil|1", "4|acid|1", *(f"{n}|t{n}|{2 + n % 3}" for n in range(5, 20))
    )
    command = ("train", ontology.source, "--measure", "dividing", "--branches", "salt, coarse")
    assert run_cli(*command, "--branches", "oil,acid", "-o", tmp_path / "a").returncode == 0
    assert run_cli(*command, "--branches", "oil", "--branches", "acid", "-o", tmp_path / "b").returncode == 0
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_target_prefix_list_keeps_each_source(run_command):
    rows = run_command("rank", "--target-prefix", "A,c").stdout.splitlines()[1:]
    assert {row.split("\t")[1] for row in rows} == {"A:1", "C:1"}
