# `make demo`, `make studio` and `make test` set up everything that they need, in .venv.
PYTHON ?= python3
EXTRAS ?= test
BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find cmake cpp python -type f -not -name '*.pyc' -not -name '*.so')
INSTALL := $(BIN)/python -m pip install --quiet --config-settings build-dir=build/wheel

.PHONY: demo studio test lint sanitize bench clean boundaries verifier figure calibration exact-score

demo: .venv/demo.installed
	$(BIN)/sketchdet detect examples/swan.svg examples/lake.jpg --draw out/
	@echo "The picture is in out/."

# `make studio FOLDER=photos/` opens your own pictures.
studio: .venv/studio,pdf.installed
	$(BIN)/sketchdet studio $(if $(FOLDER),"$$FOLDER")

test: .venv/$(EXTRAS).installed
	$(BIN)/python -m pytest

lint: .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror cpp/*/*
	ls cpp/*/*.cpp | xargs -P 2 -I {} $(BIN)/clang-tidy --quiet {} -- -std=c++20 -Icpp \
		$$($(BIN)/python -m pybind11 --includes | sed 's/-I/-isystem /g')

sanitize: .venv/$(EXTRAS).installed
	tests/sanitize.sh $(BIN)/python address,undefined
	tests/sanitize.sh $(BIN)/python thread

# The peers get an environment of their own, since their cv2 cannot share one with ours.
bench: .venv/test.installed .peers/installed
	$(BIN)/python -m bench.speed --peers .peers/bin/python

# Each retrains one kind of weights, and records them in python/sketchdet_native/data/manifest.json.
# The verifier and the figure network read the boundary network's output, so they follow it.
DATA := python/sketchdet_native/data
boundaries: .venv/train.installed
	$(BIN)/python -m training.boundaries.train --out $(DATA)/boundaries.npz
	$(MAKE) verifier

verifier: .venv/train.installed
	$(BIN)/python -m training.verifier.train verifier_flexible --out $(DATA)
	$(MAKE) figure

figure: .venv/train.installed
	$(BIN)/python -m training.verifier.train figure --shards 30 --out $(DATA)
	$(MAKE) calibration

calibration: .venv/train.installed
	$(BIN)/python -m training.verifier.calibration

exact-score: .venv/test.installed
	$(BIN)/python -m training.exact.train

clean:
	rm -rf .venv .peers build out

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo.installed: $(SOURCES) | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/%.installed: $(SOURCES) | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@

.peers/installed:
	$(PYTHON) -m venv .peers
	.peers/bin/python -m pip install --quiet opencv-contrib-python-headless openfdcm
	touch $@

# Retrains the ink weights in the source tree, each from those before it. Hershey-Fonts installs a package
# called `tests`, which would hide ours, so this has an environment of its own. For a short trial, set
# INK_STEPS=20 INK_EFFORT=fast INK_MODELS=house INK_PICTURE_OPTIONS=--steps=20.
INK_DATA ?= ../shared/data/ink
INK_STEPS ?= 35000
INK_EFFORT ?= thorough
INK_PICTURE_OPTIONS ?= --data $(INK_DATA) --diagrams $(INK_DATA)/../real/diagrams
INK_PYTHON := PYTHONPATH=. build/ink-venv/bin/python
.PHONY: ink-venv ink-weights ink-picture-weights
ink-venv:
	$(PYTHON) -m venv build/ink-venv
	$(INK_PYTHON) -m pip install --quiet --editable . torch==2.13.0 onnx Hershey-Fonts==2.1.0 lucide==1.1.4

ink-weights: ink-venv
	$(INK_PYTHON) training/ink/background.py --data $(INK_DATA)
	$(INK_PYTHON) training/ink/pretrain_page.py --data $(INK_DATA) --steps $(INK_STEPS)
	$(INK_PYTHON) training/ink/pretrain_verifier.py --data $(INK_DATA) --effort $(INK_EFFORT)
	$(INK_PYTHON) training/ink/build.py --data $(INK_DATA) --effort $(INK_EFFORT) $(INK_MODELS)
	$(MAKE) ink-picture-weights

# The last two steps alone: the network that finds a pen's marks, and the one that reads diagrams.
ink-picture-weights: ink-venv
	$(INK_PYTHON) training/ink/pretrain_marks.py $(INK_PICTURE_OPTIONS)
	$(INK_PYTHON) training/ink/pretrain_diagram.py $(INK_PICTURE_OPTIONS)
