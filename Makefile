PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
BENCHMARKS ?= gpgc_speed start_up parallel scale scaling studies \
	gpkmeans_speed baseline_speed extending

.PHONY: study install test test-slow test-slurm lint docs bench record lock

study: install ## Run the quick study
	$(BIN)/snakemake --cores $(CORES)

install: .venv/installed ## Build .venv from the pinned versions

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"gpclust needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

test: install ## The quick tests
	$(PYTEST) -m "not slow and not slurm"

test-slow: install ## Full-size runs, faults, installs and the browser
	$(PYTEST) -m "slow and not slurm"

test-slurm: install ## A real single-node SLURM; needs root and Debian's SLURM packages
	$(BIN)/pytest -m slurm

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

docs: install ## The manual as a site, in build/site/
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site

bench: install ## The benchmarks in BENCHMARKS; over an hour, on a quiet machine
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

record: install ## Make the manual's tables and figures from results/, and draw the README's picture
	$(BIN)/python -m docs.record
	if [ -d results/real ]; then $(BIN)/python -m benchmarks.real_study >docs/tables/real.md; fi
	$(BIN)/python -m docs.picture

lock: ## Pin the versions again, for every platform; needs uv
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.txt
