"""No sequence of match, review, export, import, train and update by two curators loses or adds a verdict.

Each verdict has a unique comment, which identifies it.
"""

import os
import random
from dataclasses import dataclass

import polars as pl
import pytest

import ontogauge as og
from ontogauge.mappings.excluded_rows import deserialize_rows

NAMES = ["frying pan", "stock pot", "tea kettle", "bread knife"]
# The (predicate, predicate_modifier) that each keyboard shortcut records.
CLAIM_BY_KEY = {
    "e": ("exactMatch", None),
    "r": ("exactMatch", "Not"),
    "b": ("broadMatch", None),
    "x": ("exactMatch", None),
}
STEP_WEIGHTS = {
    "review": 12,
    "clear": 1,
    "undo": 1,
    "export": 2,
    "import": 3,
    "reload": 1,
    "match": 1,
    "train": 2,
    "update": 2,
}
SEED_COUNT = int(os.environ.get("ONTOGAUGE_SEQUENCES", "1"))


@dataclass
class Action:
    author: str
    subject_index: int
    key: str
    comment: str
    is_exported: bool = False


def assert_file_matches_actions(path, actions, *, is_complete=False):
    """Assert that every verdict in `path` is one of `actions`, and is withdrawn only if its subject has a later action.

    If `is_complete`, also assert that the file has every exported verdict.
    """
    mapping_set = og.read_mappings(path)
    withdrawn_rows = deserialize_rows(mapping_set.metadata.get("withdrawn_mappings", ""))
    rows = pl.concat([mapping_set.table.with_columns(is_active=True), withdrawn_rows], how="diagonal_relaxed")
    rows = rows.filter(pl.col("mapping_justification") != "semapv:CompositeMatching").to_dicts()
    action_by_comment = {action.comment: action for action in actions if action.key in CLAIM_BY_KEY}
    assert len({row["comment"] for row in rows}) == len(rows)
    for row in rows:
        action = action_by_comment[row["comment"]]
        predicate, modifier = CLAIM_BY_KEY[action.key]
        actual = row["author_label"], row["subject_id"], row["predicate_id"], row["predicate_modifier"]
        assert actual == (action.author, f"A:{action.subject_index}", f"skos:{predicate}", modifier)
        assert (row["object_id"] == "sssom:NoTermFound") == (action.key == "x")
        assert row["is_active"] or any(
            later_action.subject_index == action.subject_index for later_action in actions[actions.index(action) + 1 :]
        )
    if is_complete:
        assert {row["comment"] for row in rows} >= {
            comment for comment, action in action_by_comment.items() if action.is_exported
        }


@pytest.mark.filterwarnings("ignore::ontogauge.OntogaugeWarning")
@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_random_two_curator_sequence_preserves_all_verdicts(
    seed, create_profile, load_release, tmp_path, validate_sssom
):
    rng, names, actions = random.Random(seed), list(NAMES), []
    source, target, published_path = load_release("A", NAMES), load_release("B", NAMES), tmp_path / "set.sssom.tsv"
    (mappings := og.match(source, target, top=1)).write(published_path)
    profiles = {curator: create_profile(curator) for curator in ("Ann", "Bob")}
    tabs = {curator: open_tab(mappings) for curator, open_tab in profiles.items()}
    exports = {curator: [] for curator in profiles}
    undo_stacks = {curator: [] for curator in profiles}

    def export_and_verify(curator):
        if path := tabs[curator].export_file():
            exports[curator].append(path)
            undo_stacks[curator].clear()
            assert_file_matches_actions(path, actions)
            for action in actions:
                action.is_exported |= action.author == curator

    for step_number in range(40):
        (step,) = rng.choices(list(STEP_WEIGHTS), STEP_WEIGHTS.values())
        curator, other_curator = rng.sample(list(tabs), 2)
        tab, subject_index = tabs[curator], rng.randrange(len(NAMES))
        files = [*exports[curator], *exports[other_curator]]
        if step in ("review", "clear"):
            key = rng.choice(list(CLAIM_BY_KEY)) if step == "review" else "c"
            action = Action(curator, subject_index, key, f"comment {step_number}")
            tab.search_and_press(f"A:{subject_index}", "1")
            if tab.page.is_enabled("#clear" if step == "clear" else "#reject"):
                tab.set_value("#comment", action.comment)
                tab.page.keyboard.press(action.key)
                actions.append(action)
                undo_stacks[curator].append(action)
        elif step == "undo" and undo_stacks[curator]:
            tab.page.keyboard.press("u")
            actions.remove(undo_stacks[curator].pop())
        elif step == "export":
            export_and_verify(curator)
        elif step == "import" and files:
            tab.import_file(rng.choice([*files, published_path]))
            undo_stacks[curator].clear()
        elif step == "reload":
            tab.page.reload()
            undo_stacks[curator].clear()
        elif step in ("match", "train", "update"):
            if step == "update":
                names[subject_index] = rng.choice(
                    [f"new {NAMES[subject_index]}", f'{NAMES[subject_index]}\ndef: "No. {step_number}" []']
                )
                # The last term is merged into a new one in this and every later release.
                target = load_release("B", [*names[:-1], "", f"{names[-1]}\nalt_id: B:3\ncomment: {step_number}"])
            match_options = {
                "match": {},
                "train": {"train": files},
                "update": {"train": files, "update": published_path},
            }[step]
            mappings = og.match(source, target, top=1, **match_options)
            if match_options:
                mappings.write(published_path)
                assert_file_matches_actions(published_path, actions, is_complete=True)
            tabs[curator], undo_stacks[curator] = profiles[curator](mappings), []
            tab.page.close()

    for curator in tabs:
        export_and_verify(curator)
    final_mappings = og.match(source, target, update=published_path, train=[paths[-1] for paths in exports.values()])
    final_mappings.write(published_path)
    assert all(action.is_exported for action in actions)
    assert_file_matches_actions(published_path, actions, is_complete=True)
    for path in (published_path, *(paths[-1] for paths in exports.values())):
        validate_sssom(path, rows=og.read_mappings(path).table.height)
