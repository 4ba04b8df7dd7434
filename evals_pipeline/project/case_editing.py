"""Putting cases into a suite file and taking them out, as a person would type them."""

from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken

from evals_pipeline.domain.case import Case
from evals_pipeline.project.editing import cases_in

_ONE_LINE = 90
_LEDGER_NOTE = "\nKept by evals. An id that is here and has no case was removed, and stays removed."


def shorthand(case: Case) -> dict[str, Any]:
    written = case.as_written()
    if "script" in written:
        written["script"] = [_only("text", step) for step in written["script"]]
        written["script"] = [
            s[0] if isinstance(s, list) and not s[1:] else s for s in written["script"]
        ]
    if "criteria" in written:
        written["criteria"] = [_only("text", criterion) for criterion in written["criteria"]]
    if "persona" in written:
        written["persona"] = _only("manner", written["persona"])
    if "mocks" in written:
        written["mocks"] = {k: v[0] if len(v) == 1 else v for k, v in written["mocks"].items()}
    return written


def _only(key: str, mapping: dict[str, Any]) -> Any:
    return mapping[key] if mapping.keys() == {key} else mapping


def _styled(value: Any, depth: int = 0) -> Any:
    """What is short and deep goes on one line."""
    if isinstance(value, dict):
        node: Any = CommentedMap({key: _styled(item, depth + 1) for key, item in value.items()})
    elif isinstance(value, list):
        node = CommentedSeq(_styled(item, depth + 1) for item in value)
    else:
        return value
    is_words = isinstance(value, list) and all(isinstance(v, str) and " " not in v for v in value)
    if (is_words or depth > 2) and len(str(value)) < _ONE_LINE:
        node.fa.set_flow_style()
    return node


class CaseList:
    """The cases in the data that `editing` yields."""

    def __init__(self, data: Any) -> None:
        if not cases_in(data):
            data["cases"] = CommentedSeq()
        self._data, self._cases = data, data["cases"]
        written = (each for each in self._cases if isinstance(each, dict) and "id" in each)
        self._nodes = {str(each["id"]): each for each in written}

    def __contains__(self, id: str) -> bool:
        return id in self._nodes

    def __getitem__(self, id: str) -> Any:
        return self._nodes[id]

    def add(self, case: Case) -> None:
        self._nodes[case.id] = _styled(shorthand(case))
        self._cases.append(self._nodes[case.id])
        if len(self._cases) > 1 and not self._cases.fa.flow_style():
            self._put_before(len(self._cases), self._take_after(self._cases[-2]))
            self._put_before(len(self._cases) - 1, "\n")

    def change(self, old: Case, new: Case) -> None:
        """Touches only what differs, so that comments on the rest stay."""
        node, before, after = self._nodes[old.id], shorthand(old), shorthand(new)
        between = self._take_after(node)
        for field in before.keys() - after.keys():
            node.pop(field, None)
        for field, value in after.items():
            if before.get(field) != value and not _changed_in_place(node, field, before, value):
                node[field] = _styled(value, 1)
        self._put_before(self._index(node) + 1, between)

    def remove(self, id: str) -> None:
        node = self._nodes.pop(id)
        index, between = self._index(node), self._take_after(node)
        del self._cases[index]
        self._put_before(index, between if index else between.lstrip("\n"))

    def remember(self, part: str, key: str, value: str) -> None:
        """Writes into the suite's ledger."""
        if not self._data.get("generated"):
            self._data["generated"] = CommentedMap()
            self._data.yaml_set_comment_before_after_key("generated", before=_LEDGER_NOTE)
        ledger = self._data["generated"]
        ledger[part] = ledger.get(part) or CommentedMap()
        ledger[part][key] = value

    def _index(self, node: Any) -> int:
        return next(index for index, each in enumerate(self._cases) if each is node)

    def _take_after(self, node: Any) -> str:
        """The comments between two cases hang on the last value of the first one."""
        taken = ""
        while isinstance(node, CommentedMap | CommentedSeq) and node and not node.fa.flow_style():
            is_map = isinstance(node, CommentedMap)
            key: Any = list(node)[-1] if is_map else len(node) - 1
            slots, slot = node.ca.items.get(key), 2 if is_map else 0
            if slots and (token := slots[slot]):
                is_block = getattr(node[key], "style", None) in ("|", ">")
                beside, _, below = (
                    ("", "", token.value) if is_block else token.value.partition("\n")
                )
                token.value, taken = f"{beside}\n", below + taken
                slots[slot] = token if beside else None
            taken = "".join(_line(token) for token in node.ca.end or ()) + taken
            node.ca.end, node = [], node[key]
        return taken

    def _put_before(self, index: int, lines: str) -> None:
        if not lines:
            return
        token = CommentToken(lines, CommentMark(0))
        if index < len(self._cases):
            slots = self._cases.ca.items.setdefault(index, [None] * 4)
        else:
            keys = list(self._data)
            following = next(iter(keys[keys.index("cases") + 1 :]), None)
            if following is None:
                self._data.ca.end = [token, *(self._data.ca.end or ())]
                self._data.ca.comment = self._data.ca.comment or [None, None]
                return
            slots = self._data.ca.items.setdefault(following, [None] * 4)
        slots[1] = [token, *(slots[1] or ())]


def _line(token: Any) -> str:
    return f"{' ' * token.column}{token.value}" if token.value.strip() else str(token.value)


def _changed_in_place(case: Any, field: str, before: dict[str, Any], new: Any) -> bool:
    """Other cases may share a value through its anchor, and then it must be left alone."""
    node, old = case.get(field), before.get(field)
    if not (isinstance(node, CommentedMap | CommentedSeq) and old) or node.anchor.value:
        return False
    if isinstance(node, CommentedMap) and isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - new.keys():
            del node[key]
        node.update({key: _styled(item, 2) for key, item in new.items() if old.get(key) != item})
        return True
    kept = [item for item in old if item in new]
    if not isinstance(node, CommentedSeq) or len(node) != len(old) or new[: len(kept)] != kept:
        return False
    for index in reversed(range(len(old))):
        if old[index] not in new:
            del node[index]
    for item in new[len(kept) :]:
        node.append(_styled(item, 2))
    return True
