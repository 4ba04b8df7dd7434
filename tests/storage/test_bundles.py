import duckdb
import pytest

from evals_pipeline.domain.base import utc_now
from evals_pipeline.domain.rubric import CurrentJudge
from evals_pipeline.warehouse import bundles
from evals_pipeline.warehouse.publishing import publish
from evals_pipeline.warehouse.rewriting import rewriting


@pytest.fixture(params=[0, 2**20], ids=["a row group a file", "merged"])
def store(project, monkeypatch, request):
    """Seven shared files, of which six are in two bundles."""
    monkeypatch.setattr(bundles, "FILES_A_BUNDLE", 3)
    monkeypatch.setattr(bundles, "_LARGEST_MERGED_BYTES", request.param)
    store = project.store
    for version in "gfedcba":
        store.write([CurrentJudge(suite="main", judge_version=version, seen_at=utc_now())])
    publish(store)
    assert len(list((store.root / "bundles").iterdir())) == 2
    return store


def versions(store):
    return "".join(each.judge_version for each in store.read(CurrentJudge))


def test_bundles_give_the_rows_of_their_files_in_order(store):
    assert versions(store) == "gfedcba"


def test_a_file_that_is_moved_out_takes_its_rows_out_of_the_bundles(store):
    store.files(CurrentJudge)[1].unlink()
    before_publishing = versions(store)
    publish(store)

    assert before_publishing == versions(store) == "gedcba"
    assert len(list((store.root / "bundles").iterdir())) == 2


def test_what_is_pruned_is_in_no_bundle_even_if_pruning_crashes(store):
    with pytest.raises(KeyboardInterrupt), rewriting(store) as files:
        files.rewrite(CurrentJudge, None, lambda _: None, "judge_version = 'f'")
        raise KeyboardInterrupt
    after_the_crash = versions(store)
    publish(store)

    held = duckdb.execute("select judge_version from read_parquet(?)", [f"{store.root}/bundles/*"])
    assert after_the_crash == "gedcba"
    assert sorted(held.fetchall()) == [(version,) for version in "bcdeg"]


def test_rebuilding_mends_a_damaged_bundle(project, store):
    next((store.root / "bundles").iterdir()).write_bytes(b"not Parquet")

    assert project.evals("rebuild").status == 0
    assert versions(store) == "gfedcba"
