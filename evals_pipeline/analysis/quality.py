"""Deciding data-quality checks with Great Expectations, whose import takes seconds."""

from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from evals_pipeline.analysis.quality_rules import Audited, QualityRule
from evals_pipeline.domain.base import utc_now
from evals_pipeline.domain.quality import QualityResult

_EXAMPLES = 10


class Auditor:
    """Not for sharing between threads: a shared context mixes up their frames."""

    def __init__(self) -> None:
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            analytics_enabled=False,
            progress_bars=ProgressBarsConfig(globally=False),
        )
        source = gx.get_context(config, mode="ephemeral").data_sources.add_pandas("warehouse")
        self._batches = source.add_dataframe_asset("rows").add_batch_definition_whole_dataframe(
            "all"
        )
        self._passed: set[tuple[Any, ...]] = set()

    def check(self, rule: QualityRule, audited: Audited) -> QualityResult:
        values = rule.values(audited)
        skipped = {"outcome": "skipped", "detail": "There was nothing to check."}
        return QualityResult(
            run_id=audited.run_id,
            asset=rule.asset,
            check_name=rule.name,
            severity=rule.severity,
            expectation=rule.expectation,
            checked_at=utc_now(),
            **(self._validate(rule, values) if values else skipped),
        )

    def _validate(self, rule: QualityRule, values: list[tuple[str, Any]]) -> dict[str, Any]:
        passes = {"outcome": "pass", "detail": rule.description}
        # Only the values decide, and most runs of a backfill have the same as another.
        question = (rule.asset, rule.name, *(value for _, value in values))
        if question in self._passed:
            return passes
        frame = pd.DataFrame(values, columns=["id", "value"])
        expectation = getattr(gx.expectations, rule.expectation)(
            column="value", catch_exceptions=False, **rule.arguments
        )
        found = self._batches.get_batch({"dataframe": frame}).validate(
            expectation, result_format="SUMMARY"
        )
        if found.success:
            self._passed.add(question)
            return passes
        if not found.result:
            raise RuntimeError(f"{rule.name} could not be checked: {found.exception_info}")
        ids = (values[row][0] for row in found.result.get("partial_unexpected_index_list", []))
        detail = rule.failure.format(
            unexpected=found.result.get("unexpected_count"), total=len(values), id=values[0][0]
        )
        examples = list(dict.fromkeys(ids))[:_EXAMPLES]
        return {"outcome": "fail", "detail": detail, "examples": examples}
