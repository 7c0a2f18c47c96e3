PYTHON ?= python3
DATA ?= ../shared/data

# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

# With `worksteal` a file's tests mostly stay in one process, which starts their server once.
PYTEST = .venv/bin/pytest -n auto --dist worksteal

.PHONY: demo test test-all lint docs bench

demo: .venv-demo/installed
	.venv-demo/bin/reducta run examples/measured/demo.reducta --out .reducta/demo.html

test: .venv/installed
	$(PYTEST) -m "not exhaustive"

test-all: test
	$(PYTEST) -m exhaustive

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/installed
	.venv/bin/python docs/generate.py
	.venv/bin/mkdocs build

bench: .venv/installed
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	.venv/bin/python benchmarks/page.py "$(DATA)" "$(WEKA)" "$(KIT)" "$(CLONES)" $(ONLY)

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[all,dev]'
	touch $@
