# The front door. CMake does the building.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

VENV := build/venv
PYTHON := $(VENV)/bin/python
BENCH_PYTHON := build/bench/venv/bin/python
# Tests run side by side, so the peers in them must not each take every core.
PYTEST = OMP_NUM_THREADS=1 $(PYTHON) -m pytest --numprocesses $(JOBS) --dist loadfile
CONFIGURE := cmake -S . --log-level=WARNING -DCMAKE_INSTALL_PREFIX=$(PREFIX) $(CMAKE_FLAGS)
COMPILE = cmake --build $(1) --parallel $(JOBS) -- --no-print-directory
DEVELOPMENT := -DHOLDBACK_TESTS=ON -DHOLDBACK_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(PYTHON))

.PHONY: all demo test lint sanitize bench bench-server bench-audit quality coverage wheel install clean development
.NOTPARALLEL:

all:
	@$(CONFIGURE) -B $(BUILD)
	@$(call COMPILE,$(BUILD))

demo:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory all
	@HOLDBACK=$(BUILD)/holdback examples/demo.sh

test: development
	ctest --test-dir build --parallel $(JOBS) --output-on-failure
	PYTHONPATH=build/python $(PYTEST)

lint: development
	@scripts/install-packages lint
	scripts/lint $(VENV)/bin

sanitize: $(VENV)/ready
	@$(CONFIGURE) -B build/sanitize -DHOLDBACK_TESTS=ON -DHOLDBACK_SANITIZE=ON
	@$(call COMPILE,build/sanitize)
	ctest --test-dir build/sanitize --parallel $(JOBS) --output-on-failure
	HOLDBACK_COMMAND=build/sanitize/holdback $(PYTEST) tests/command -m "not heavy"

# ROWS picks some of the jobs, as in `make bench ROWS="csv boosting"`.
bench: development build/bench/venv/ready
	PYTHONPATH=build/python $(BENCH_PYTHON) bench/speed.py $(ROWS)

bench-server: development build/bench/venv/ready
	@scripts/install-packages load
	PYTHONPATH=build/python $(BENCH_PYTHON) bench/serving.py

bench-audit: development build/bench/checking/ready build/bench/drifting/ready
	PYTHONPATH=build/python build/bench/checking/bin/python bench/checking.py
	PYTHONPATH=build/python build/bench/drifting/bin/python bench/drifting.py

quality: development build/bench/venv/ready
	PYTHONPATH=build/python $(BENCH_PYTHON) bench/quality.py

coverage: development
	build/bench/bench_coverage
	build/bench/bench_coverage_estimate
	PYTHONPATH=build/python $(PYTHON) bench/loop.py
	PYTHONPATH=build/python $(PYTHON) bench/drift_alarms.py

wheel: $(VENV)/ready
	scripts/build-wheel $(VENV)/bin

install: all
	cmake --install $(BUILD)

clean:
	rm -rf build

development: $(VENV)/ready
	@$(CONFIGURE) -B build $(DEVELOPMENT)
	@$(call COMPILE,build)

$(VENV)/ready: tests/requirements.txt scripts/install-packages
build/bench/venv/ready: bench/requirements.txt
build/bench/checking/ready: bench/requirements-checking.txt
build/bench/drifting/ready: bench/requirements-drifting.txt
$(VENV)/ready $(addprefix build/bench/,venv/ready checking/ready drifting/ready):
	@scripts/install-packages build test browser
	@echo "Installing the Python packages of $(filter %.txt,$^) in $(@D)"
	@python3 -m venv $(@D)
	@$(@D)/bin/pip install --quiet --disable-pip-version-check -r $(filter %.txt,$^)
	@touch $@
