PYTHON ?= python3
BIN := .venv/bin
HERMES := .venv/hermes
GATEWAY := .venv/gateway

.PHONY: demo gateway test lint

demo: .venv/installed
	@$(BIN)/harness demo

gateway: export HARNESS_LEDGER ?= $(or $(XDG_STATE_HOME),$(HOME)/.local/state)/receipt-harness/ledger.db
gateway: $(GATEWAY)/installed
	@test -n "$$LITELLM_MASTER_KEY" || { echo 'Choose the key for your clients: export LITELLM_MASTER_KEY=sk-...'; exit 2; }
	$(GATEWAY)/bin/litellm --config examples/gateway/litellm.yaml --host 127.0.0.1

test: lint $(HERMES)/installed $(GATEWAY)/installed tests/node/node_modules
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed

# Hermes Agent pins older releases of packages that the other hosts need, so it gets an environment of its own.
# The plugin needs no LiteLLM, and pip takes minutes to find a release that fits those pins.
$(HERMES)/installed: pyproject.toml | $(BIN)/pip
	$(PYTHON) -m venv $(HERMES)
	$(HERMES)/bin/pip install --quiet --disable-pip-version-check hermes-agent==0.19.0 opentelemetry-exporter-otlp-proto-http \
		loguru markdown-it-py tree-sitter tree-sitter-bash
	$(HERMES)/bin/pip install --quiet --disable-pip-version-check --no-deps --editable .
	@touch $@

# So does the LiteLLM proxy.
$(GATEWAY)/installed: pyproject.toml | $(BIN)/pip
	$(PYTHON) -m venv $(GATEWAY)
	$(GATEWAY)/bin/pip install --quiet --disable-pip-version-check --editable '.[gateway]'
	@touch $@

tests/node/node_modules: tests/node/package.json
	npm install --prefix tests/node --no-package-lock --ignore-scripts --no-audit --no-fund
	@touch $@
