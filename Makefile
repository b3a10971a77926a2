# `make run` and `make test` set up whatever they need. docs/development.md lists the targets.

PYTHON ?= $(shell python3.11 -V >/dev/null 2>&1 && echo python3.11 || echo python3)
JOBS ?= 3

# Where it is set, each of the hundreds of processes that the tests start compiles the package.
unexport PYTHONDONTWRITEBYTECODE
# NumPy and PyTorch start a spinning thread for each core, which takes that core from other tests.
# Trials set their own numbers.
test test-fast test-ui test-deploy: export OPENBLAS_NUM_THREADS = 1
test test-fast test-ui test-deploy: export OMP_NUM_THREADS = 1
test test-fast test-ui test-deploy: export OMP_WAIT_POLICY = PASSIVE
test test-fast test-ui: export LEAN_PYTHON = 1
# Node then collects garbage less often, which saves ESLint a fifth of its CPU time.
test test-fast test-ui lint: export NODE_OPTIONS += --max-semi-space-size=128
export PATH := $(CURDIR)/.venv/bin:$(PATH)
PY := .venv/bin/python
PYTEST := $(PY) -m pytest -ra
# tests/groups.py says which tests share a process, and which go first.
PARALLEL := -n $(JOBS) --dist loadgroup --no-loadscope-reorder

# Each set-up step leaves a file behind, and runs again only when one of its inputs is newer.
VENV := .venv/pyvenv.cfg
NODE := node_modules/.package-lock.json
BUNDLES := build/bundles.stamp
EXAMPLES := .venv/examples.stamp
DEV := .venv/dev.stamp
RAY ?= $(if $(filter true,$(CI)),,build/ray/stamp)
TENSORFLOW := .venv/tensorflow.stamp

FRONT_END := $(shell find src style schema) package.json $(wildcard tsconfig*.json)
PACKAGE := pyproject.toml constraints.txt $(shell find jupyter-config -type f)
LAB_LINK := .venv/share/jupyter/labextensions/jupyter-gpufarm
WITH_CLUSTERS := $(addprefix tests/,docs e2e install kubernetes standins)
FAST := $(addprefix tests/,spec core farm store backends server client cli capture/programs) \
  --ignore tests/cli/export
ALL_EXTRAS := examples,dev

.PHONY: run hub bench test test-fast test-deploy test-gpu test-ui browsers-then-clusters without-clusters vitest lint lint-python lint-web screenshots setup generate constraints
ifndef SIDE_BY_SIDE
.NOTPARALLEL:
endif

run: $(BUNDLES) $(EXAMPLES)
	$(PY) -m jupyterlab --ip=127.0.0.1 --ServerApp.root_dir=examples \
	  --LabApp.default_url=/lab/tree/digits.ipynb \
	  --LabApp.news_url=None --LabApp.extension_manager=readonly \
	  --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate \
	  $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS)

hub: $(BUNDLES) $(DEV)
	$(PY) -m tests.standins.hub $(ARGS)

# Tests with browsers and clusters often wait, so the other checks run beside them. The short ones
# come last, to keep both cores busy until the end.
test: setup
	$(MAKE) --no-print-directory -j2 --assume-old=setup SIDE_BY_SIDE=1 \
	  browsers-then-clusters without-clusters lint-python lint-web vitest

# If this depended on test-ui, make would start the short checks before the tests with clusters.
browsers-then-clusters:
	npm run test:ui
	$(PYTEST) $(PARALLEL) $(WITH_CLUSTERS)

without-clusters:
	$(PYTEST) -q $(addprefix --ignore ,tests/deploy $(WITH_CLUSTERS))

vitest: $(NODE)
	npm test

test-fast: setup vitest
	$(PYTEST) $(PARALLEL) $(FAST) $(ARGS)

test-deploy: setup
	@sh scripts/system-packages.sh buildah debootstrap
	$(PYTEST) tests/deploy $(ARGS)

# It installs nothing. Without PYTHON=..., it takes the first python3: that of .venv, if there is one.
test-gpu:
	@PYTHONPATH="$(CURDIR)$${PYTHONPATH:+:$$PYTHONPATH}" \
	  $(if $(filter file,$(origin PYTHON)),python3,$(PYTHON)) -m tests.gpu $(ARGS)

test-ui: setup
	npm run test:ui -- $(ARGS)

bench: setup $(RAY)
	$(PY) -m benchmarks $(ARGS)

screenshots: setup
	npm run screenshots
	$(PY) -m tests.docs.tutorial_figure

# mypy keeps only one core busy.
lint: $(NODE) $(DEV)
	$(MAKE) --no-print-directory -j2 --output-sync SIDE_BY_SIDE=1 lint-python lint-web

lint-python: $(DEV)
	$(PY) scripts/generate_options.py --check
	$(PY) scripts/generate_reference.py --check
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

lint-web: $(NODE) $(DEV)
	npm run lint

setup: $(BUNDLES) $(DEV) $(TENSORFLOW)
	@cp tests/standins/lean.pth .venv/lib/python*/site-packages/
	@sh scripts/system-packages.sh

generate: $(NODE) $(DEV)
	$(PY) scripts/generate_options.py
	$(PY) scripts/generate_reference.py
	npm run types

constraints: | $(VENV)
	$(PY) scripts/pin.py

$(VENV):
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv

build/ray/stamp: | $(VENV)
	$(PYTHON) -m venv $(@D)
	$(PY) -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["bench"], sep="\n")' > $(@D)/requirements.txt
	$(@D)/bin/pip install -r $(@D)/requirements.txt
	touch $@

$(NODE): package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@

$(BUNDLES): $(NODE) $(FRONT_END)
	npm run build
	mkdir -p $(@D) && touch $@

# pip copies the Lab extension into the venv. A link in its place keeps up with later builds.
define install
rm -rf $(LAB_LINK)
SKIP_JUPYTER_BUILDER=1 $(PY) -m pip install -c constraints.txt -e '.[$(1)]'
rm -rf $(LAB_LINK) && mkdir -p $(dir $(LAB_LINK))
ln -s ../../../../jupyter_gpufarm/labextension $(LAB_LINK)
endef

$(EXAMPLES): $(PACKAGE) | $(VENV) $(BUNDLES)
	$(call install,examples)
	touch $@

$(DEV): $(PACKAGE) | $(VENV) $(BUNDLES)
	$(call install,$(ALL_EXTRAS))
	touch $@ $(EXAMPLES)

# Apart from the rest, whose pins it does not accept. One test puts it on a trial's path.
$(TENSORFLOW): | $(VENV)
	$(PY) -m pip install -q --no-compile --upgrade --target .venv/tensorflow tensorflow-cpu==2.22.0
	PYTHONPATH=.venv/tensorflow $(PY) -c 'import tensorflow'  # compiles what trials will import
	touch $@
