PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= out/lowest

.PHONY: run test test-lowest lint

run: .venv/base-installed
	mkdir -p out
	$(BIN)/graphshop solve examples/metal_shop --now "2027-03-22 06:00" \
		--out out/metal_shop.html --out out/metal_shop.xlsx --out out/metal_shop.csv --work out/metal_shop_work.csv
	$(BIN)/graphshop solve ta41 --method policy --out out/ta41.html --out out/ta41.png --out out/ta41.csv

test: .venv/dev-installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

# The tests, with each dependency at its floor in pyproject.toml. Kernels are cached apart, since Numba's version differs.
test-lowest: | $(LOWEST)/bin/pip
	grep -oE '"[a-z0-9_-]+>=[0-9.]+"' pyproject.toml | tr -d '"' | sed '/^hatchling/d; s/>=/==/' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/floors.txt --editable '.[dev]'
	GRAPHSHOP_CACHE=$(abspath $(LOWEST))/kernels $(LOWEST)/bin/pytest -q

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(LOWEST)/bin/pip:
	$(PYTHON) -m venv $(LOWEST)

.venv/base-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
