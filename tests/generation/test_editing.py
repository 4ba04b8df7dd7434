import re

import pytest

from evals_pipeline.domain.case import Case
from evals_pipeline.project.case_editing import CaseList
from evals_pipeline.project.editing import editing
from evals_pipeline.project.suites import read_suite

SUITE = """\
# Top.
agent: support
attributes: {phone: +351912345678, zip: 007, at: 2027-03-02 14:00:00.50, plan: 1.10}
cases:
  # About a.
  - id: a
    notes: >-
      Folded.

  # About b.
  - id: b
    checks:
      - reply_includes: x

  # About c.
  - id: c
    checks:
      - {reply_includes: x}

  # About d.
  - {id: d}
  # About e.
  - id: e
    tags: [x]

  # About f.
  - id: f
    title: Last
"""
AFTER = "\n# The end.\nsamples: 2\n"


def edited(tmp_path, text, change, *ids):
    path = tmp_path / "main.yaml"
    path.write_text(text)
    cases = {entry.case.id: entry.case for entry in read_suite(path).entries}
    with editing(path, ids) as data:
        change(CaseList(data), cases)
    return path.read_text(), read_suite(path)


def introduced(text):
    return re.findall(r"  # About (\w)\.\n  - \{?id: \1", text)


@pytest.mark.parametrize("ending", ["", AFTER, "# The end.\n"])
@pytest.mark.parametrize("id", "abcdef")
def test_changing_or_removing_a_case_leaves_the_comments_on_the_others(tmp_path, id, ending):
    def change(cases, old):
        cases.change(old[id], Case(id=id, goal="New.", checks=[{"handoff": "none"}]))

    changed, file = edited(tmp_path, SUITE + ending, change, id)
    removed, _ = edited(tmp_path, SUITE + ending, lambda cases, old: cases.remove(id), id)

    assert introduced(changed) == list("abcdef")
    assert {each.case.id: each.case.goal for each in file.entries}[id] == "New."
    assert introduced(removed) == list("abcdef".replace(id, ""))
    assert ending.strip() in changed
    assert ending.strip() in removed


@pytest.mark.parametrize("ending", ["", AFTER])
def test_adding_a_case_changes_nothing_else_and_keeps_its_text(tmp_path, ending):
    texts = ["no", "007", "1042", "null", "{# {{order}} %s ${HOME}", "a: b\n# c\0", " שלום 🚲", "~"]
    new = Case(id="S01", script=texts, attributes={text: text for text in texts})

    text, file = edited(tmp_path, SUITE + ending, lambda cases, old: cases.add(new))

    assert text.startswith(SUITE + "\n  - id: S01")
    assert text.endswith(ending)
    assert file.entries[-1].case == new


def test_changing_a_case_leaves_alone_what_it_shares_through_an_anchor(tmp_path):
    shared = (
        "agent: a\ncases:\n- {id: a, checks: &both [{handoff: none}]}\n- {id: b, checks: *both}"
    )

    def change(cases, old):
        cases.change(old["a"], Case(id="a", checks=[{"handoff": "team"}]))

    _, file = edited(tmp_path, shared, change, "a")

    assert [entry.case.checks[0].handoff for entry in file.entries] == ["team", "none"]


@pytest.mark.parametrize("dash", ["- ", "  - ", "    -   "])
def test_cases_that_an_edit_leaves_alone_keep_every_character(tmp_path, dash):
    inner = " " * len(dash)
    cases = [
        f"{dash}id:   c{n}   # Spaced.\n{inner}notes: |\n{inner}  - id: one\u2028{inner}  two\n\n"
        for n in range(9)
    ]
    cases[1] = f"{dash}{{id: c1, tags: &shared [x]}}\n"
    cases[7] = f"{dash}{{id: c7, tags: *shared}}\n"
    cases[0], cases[4], cases[5], cases[8] = (f"{dash}id: c{n}\n" for n in (0, 4, 5, 8))
    ledger = "generated:\n  ids:\n" + "".join(f"    c{n}: added\n" for n in range(9))
    top = "agent: a\ncases:\n"

    def change(cases, old):
        cases.remove("c5")
        cases.remember("ids", "c9", "added")

    text, _ = edited(tmp_path, top + "".join(cases) + ledger, change, "c5")

    assert text == top + "".join(cases[:5] + cases[6:]) + ledger + "    c9: added\n"
