"""Hiding the parts of a suite file that an edit leaves alone.

The editor keeps comments but takes milliseconds a case. It is given one line in place of each
stretch that is not its business, and the stretch is then put back as it was.
"""

import re
import secrets
from collections.abc import Collection
from itertools import groupby
from typing import Any

from evals_pipeline.sources.documents import without_collection
from evals_pipeline.sources.yaml_files import Lines, parse_yaml

_LINE = re.compile("[^\n\x85\u2028\u2029]*(?:[\n\x85\u2028\u2029]|$)")
_DASH = re.compile(r" *- +")
_MAY_BE_AN_ANCHOR_OR_ALIAS = re.compile(r"[\s\[{,][&*]\S")
_LEDGER_INDENT = " " * 4


class Folded:
    def __init__(self, text: str, file: str, shown_ids: Collection[str]) -> None:
        self._lines: list[str] = _LINE.findall(text)
        self._stretches: dict[str, str] = {}
        self._mark = f"folded_{secrets.token_hex(8)}_"
        self.dash: str | None = None
        """What each case's first line starts with, if they are all alike."""
        self._places: Lines = {}
        with without_collection():
            data = parse_yaml(text, file, self._places)
        match data:
            case {"cases": list(cases)} if self._is_block(data, "cases", ""):
                self._fold_cases(cases, {id.strip() for id in shown_ids})
        match data:
            case {"generated": {"ids": dict(ids)} as ledger} if self._is_block(ledger, "ids", "  "):
                self._fold_ledger(ids)
        self.text = "".join(self._lines)

    def unfolded(self, edited: str) -> str:
        """Raises KeyError rather than lose a stretch."""
        waiting = dict(self._stretches)
        lines = [
            waiting.pop(line) if self._mark in line else line for line in _LINE.findall(edited)
        ]
        if waiting:
            raise KeyError(*waiting)
        return "".join(lines)

    def _starts(self, collection: Any) -> list[int]:
        """None of them, if a merge has brought in items from elsewhere."""
        lines = self._places[id(collection)].values()
        return [line - 1 for line in lines] if len(lines) == len(collection) else []

    def _is_block(self, parent: Any, key: str, indent: str) -> bool:
        line = self._places[id(parent)].get(key)
        return bool(line and re.fullmatch(rf"{indent}{key}:\s*(#.*\s*)?", self._lines[line - 1]))

    def _fold_cases(self, cases: list[Any], shown_ids: set[str]) -> None:
        starts = self._starts(cases)
        dashes = {found and found[0] for found in (_DASH.match(self._lines[n]) for n in starts)}
        if len(dashes) == 1 and (dash := dashes.pop()):
            ids = (case.get("id") if isinstance(case, dict) else None for case in cases)
            shown = {n for n, id in enumerate(ids) if id is None or str(id).strip() in shown_ids}
            self.dash = dash
            # The comments above a case hang on the one before it.
            self._fold(starts, shown | {n - 1 for n in shown}, dash + "{{{}: 0}}\n")

    def _fold_ledger(self, ids: dict[str, Any]) -> None:
        starts = self._starts(ids)
        entries = (self._lines[start] for start in starts)
        if all(re.fullmatch(rf"{_LEDGER_INDENT}[\w'\"].*[^,\s]\s*", entry) for entry in entries):
            self._fold(starts, set(), _LEDGER_INDENT + "{}: 0\n")

    def _fold(self, starts: list[int], shown: set[int], placeholder: str) -> None:
        """Each item reaches to the next one's first line, so the last is never folded."""

        def is_hidden(item: int) -> bool:
            text = "".join(self._lines[starts[item] : starts[item + 1]])
            return item not in shown and not _MAY_BE_AN_ANCHOR_OR_ALIAS.search(text)

        for is_folded, group in groupby(range(1, len(starts) - 1), is_hidden):
            if is_folded:
                items = list(group)
                first, end = starts[items[0]], starts[items[-1] + 1]
                line = placeholder.format(f"{self._mark}{first}")
                self._stretches[line] = "".join(self._lines[first:end])
                self._lines[first:end] = [line] + [""] * (end - first - 1)
