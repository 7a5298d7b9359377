PYTHON ?= python3
BIN := .venv/bin
NPM := PATH="$(abspath $(BIN)):$$PATH" npm

.PHONY: demo test integration-test lint lint-js docs gallery benchmarks accuracy

demo: .venv/.core
	$(BIN)/yokelab run rhi
	$(BIN)/yokelab run acce

# Subprocesses load the bytecode even if PYTHONDONTWRITEBYTECODE is set. Idle OpenBLAS and OpenMP threads
# sleep, because a busy wait takes CPU time from the other worker.
test: MARKERS = not integration
integration-test: MARKERS = integration
test integration-test: .venv/.dev
	$(BIN)/python -m compileall -q __init__.py $(dir $(wildcard */__init__.py))
	OPENBLAS_THREAD_TIMEOUT=4 OMP_WAIT_POLICY=passive $(BIN)/pytest -n 2 --dist loadscope --no-loadscope-reorder -m "$(MARKERS)"

lint: lint-js .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

lint-js: node_modules/.package-lock.json
	$(NPM) run --silent lint

docs: .venv/.dev
	$(BIN)/mkdocs build
	@echo build/site/index.html

# NAMES selects studies, `overview` or `watch`. The default is all of them.
gallery: .venv/.dev node_modules/.package-lock.json
	$(BIN)/pip install -q -c constraints.txt -e ".[human]"
	xvfb-run -a -s "-screen 0 1280x800x24 -noreset" $(BIN)/python docs/make_gallery.py $(NAMES)

benchmarks: .venv/.dev
	$(BIN)/pip install -q -c constraints.txt -e ".[benchmarks]"
	$(BIN)/python -m benchmarks

accuracy: .venv/.dev
	$(BIN)/python -m benchmarks.accuracy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt __init__.py | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt __init__.py | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e ".[dev,deep,web]"
	touch $@

node_modules/.package-lock.json: package-lock.json | .venv/.dev
	$(NPM) ci --ignore-scripts --no-audit --no-fund
