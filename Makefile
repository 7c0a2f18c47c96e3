PYTHON ?= python3
DATA ?= ../shared/data

.PHONY: demo test lint docs bench

demo: .venv-demo/installed
	.venv-demo/bin/reducta run examples/measured/demo.reducta --out .reducta/demo.html

test: .venv/installed
	.venv/bin/pytest -n auto

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/installed
	.venv/bin/python docs/generate.py

bench: .venv/installed
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	.venv/bin/python benchmarks/page.py "$(DATA)" "$(WEKA)" $(ONLY)

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check --editable '.[all,dev]'
	touch $@
