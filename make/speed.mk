.PHONY: bench bench-runs bench-commands bench-large bench-history

# About an hour, on a machine that is doing nothing else.
bench: bench-runs bench-commands bench-large bench-history bench-sources bench-backfill bench-report bench-ticks

bench-runs bench-commands bench-large bench-history: install
	$(BIN)/python benchmarks/$(@:bench-%=%).py
