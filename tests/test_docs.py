"""The examples in the docs run, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import yaml

import ontogauge as og
from ontogauge.checks.registry import RULES

REPOSITORY = Path(__file__).parent.parent
PAGES = sorted([REPOSITORY / "README.md", *(REPOSITORY / "docs").rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


@pytest.fixture
def shell(run_cli):
    """Runs a line. Plain calls of ontogauge stay in this process, which saves their imports."""

    def shell(line):
        words = shlex.split(line, comments=True)
        if words[:1] != ["ontogauge"] or "|" in words:
            subprocess.run(["bash", "-euo", "pipefail", "-c", line], check=True)
            return
        redirect = next((place for place, word in enumerate(words) if word in (">", ">>")), len(words))
        result = run_cli(*words[1:redirect])
        assert result.returncode == 0, f"{line}\n{result.stderr}"
        for output in words[redirect + 1 :]:
            Path(output).write_text(result.stdout)

    return shell


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name)
def test_examples_run(page, scratch, shell):
    names = {}
    for language, code in blocks(page, "sh", "python"):
        if language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                shell(line)
        else:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", og.OntogaugeWarning)
                exec(compile(code, str(page), "exec"), names)


def test_the_readme_opens_with_real_output(scratch, run_cli):
    command, *shown = blocks(REPOSITORY / "README.md", "console")[0][1].splitlines()
    assert run_cli(*shlex.split(command)[2:], "--summary").stdout.strip().splitlines() == shown


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_workflow_runs(scratch, shell, monkeypatch):
    (_, workflow), _ = blocks(REPOSITORY / "docs" / "automation.md", "yaml")
    for folder in ("base", "head"):
        shutil.copytree("examples", folder)
    monkeypatch.chdir("head")
    monkeypatch.setenv("FILE", "kitchen.obo")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    for step in yaml.safe_load(workflow)["jobs"]["ontogauge"]["steps"]:
        if step.get("run", "").startswith("ontogauge"):
            shell(os.path.expandvars(step["run"]))
    assert all(Path(name).stat().st_size for name in ("summary.md", "findings.tsv"))


def test_the_pre_commit_hook_runs(scratch, shell):
    _, (_, settings) = blocks(REPOSITORY / "docs" / "automation.md", "yaml")
    (hook,) = yaml.safe_load(settings)["repos"][0]["hooks"]
    edit_file = Path(hook["entry"].split()[-1])
    assert re.search(hook["files"], str(edit_file))
    edit_file.parent.mkdir(parents=True)
    shutil.copy("examples/kitchen.obo", edit_file)
    shell(hook["entry"] + " > said.txt")
    assert "redundant_subclass" in Path("said.txt").read_text()


def test_every_rule_is_in_the_manual():
    assert set(RULES) <= set(re.findall(r"`(\w+)`", (REPOSITORY / "docs" / "checks.md").read_text()))


def test_the_makefile_rule_runs(scratch, shell):
    ((_, rule),) = blocks(REPOSITORY / "docs" / "automation.md", "make")
    Path("Makefile").write_text(rule)
    planned = subprocess.run(
        ["make", "-sn", "test", "SRC=examples/kitchen.obo", "REPORTDIR=."], capture_output=True, text=True, check=True
    )
    shell(planned.stdout.replace("\\\n", ""))
    assert "redundant_subclass" in Path("ontogauge.tsv").read_text()
