"""A run's cases, kept as their stored text. Built, they take many times the memory."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evals_pipeline.domain.run import FrozenCase
from evals_pipeline.warehouse.store import Store

_COLUMNS = "case_id, position, if(not_played is null, samples, 0), to_json(stored)"


class Listed(NamedTuple):
    position: int
    samples_to_play: int
    text: str


class FrozenCases(Mapping[str, FrozenCase]):
    """By id. Each look-up builds its case anew."""

    def __init__(self, store: Store, run_id: str) -> None:
        self.listed = {
            id: Listed(*rest) for id, *rest in store.select(FrozenCase, run_id, _COLUMNS)
        }

    def __getitem__(self, case_id: str) -> FrozenCase:
        return FrozenCase.model_validate_json(self.listed[case_id].text)

    def __contains__(self, case_id: object) -> bool:
        return case_id in self.listed

    def __iter__(self) -> Iterator[str]:
        return iter(self.listed)

    def __len__(self) -> int:
        return len(self.listed)
