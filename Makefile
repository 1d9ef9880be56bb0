# Needs Python 3.11 or newer and a C compiler. Each target installs what it uses into $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
STAMP := $(VENV)/.installed
# A free-threaded Python gives the extension another suffix.
EXTENSION := $(firstword $(wildcard c_kernels/bocpd_kernels/_native.*.so) c_kernels/bocpd_kernels/_native.abi3.so)
SOURCES := $(shell find c_kernels/src) c_kernels/extension.py setup.py
C_FLAGS = $(if $(WERROR),CFLAGS="$(CFLAGS) -Werror")

# The work is one-threaded by design, and idle BLAS threads would only spin.
export OPENBLAS_NUM_THREADS = 1

.PHONY: help install bench bench-peers test lint sanitized sanitize faults docs experiments gate \
	gate-check microbench asv soak measurements performance figures clang neon avx512 installs new-pair
.NOTPARALLEL:

help: ## List the targets. ARGS="..." goes to the command that a target runs
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile

bench: $(STAMP) ## Observations a second for each model, with its error
	@"$(BIN)/bocpd" bench $(ARGS)

bench-peers: $(STAMP) $(STAMP)-peers ## The same, beside Fast-BOCPD and changepoint-doctor
	@"$(BIN)/bocpd" bench --peers $(ARGS)

test: $(STAMP) $(STAMP)-test $(STAMP)-dask ## The tests
	@$(MAKE) -s $(STAMP)-peers || echo "The peers do not install here: their tests will be skipped."
	"$(BIN)/python" -m pytest -n auto $(ARGS)

install: $(STAMP) $(addprefix $(STAMP)-,test dask peers bench experiments docs lint) ## Every extra

lint: $(STAMP) $(STAMP)-lint ## ruff on all Python, and mypy on the source
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

# Python itself is not instrumented, so the runtime is preloaded and Python's leaks are ignored.
# ASan needs libstdc++ at start-up to intercept the exceptions of matplotlib and SciPy.
SANITIZED := build/sanitize
ASAN = $(shell $(CC) -print-file-name=libasan.so) $(shell $(CC) -print-file-name=libstdc++.so.6)

# These spend their time in Python, on paths through the C that other tests take too.
UNSANITIZED := benchmarks/* cli/* reading/* tracking/test_history* test_* answers/test_plots.py \
	answers/defaults/test_defaults.py answers/test_many.py plumbing/test_stopping.py \
	$(patsubst %,workbench/test_%.py,bench compare datasets fit metrics ranks study)

$(SANITIZED)/$(EXTENSION): $(SOURCES) | $(STAMP)
	CFLAGS="-g1 -fsanitize=address,undefined -fno-sanitize-recover=all" "$(BIN)/python" setup.py -q \
		build_ext --force --build-lib $(SANITIZED)/c_kernels --build-temp $(SANITIZED)/objects

sanitized: $(SANITIZED)/$(EXTENSION)

sanitize: sanitized $(STAMP)-test ## The tests under ASan and UBSan (Linux, GCC)
	cp c_kernels/bocpd_kernels/*.py $(SANITIZED)/c_kernels/bocpd_kernels/
	export PYTHONPATH="$(CURDIR)/$(SANITIZED)/c_kernels" LD_PRELOAD="$(ASAN)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0:quarantine_size_mb=16 && \
	"$(BIN)/python" -c 'import bocpd_kernels as k; assert "$(SANITIZED)" in k.__file__' && \
	"$(BIN)/python" -m pytest -n auto --capture=sys -m "not reference" \
		$(UNSANITIZED:%=--ignore-glob='tests/%') $(ARGS)

faults: $(STAMP) $(STAMP)-test ## Plant small faults one at a time, and fail if the tests miss one
	PYTHONPATH=tests "$(BIN)/python" tests/faults/run.py $(ARGS)

new-pair: $(STAMP) $(STAMP)-test ## Follow docs/adding-a-model.md in a copy, and run the tests there
	"$(BIN)/python" tests/new_pair.py $(ARGS)

clang: $(STAMP) ## Build the engine with Clang under -Werror, and check it against the reference
	"$(BIN)/python" tests/portability/cross_check.py clang

neon: $(STAMP) ## The same for AArch64, with a cross compiler and qemu-user
	"$(BIN)/python" tests/portability/cross_check.py aarch64-linux-gnu-gcc qemu-aarch64

avx512: $(STAMP) ## The same at AVX-512, on a processor that Bochs emulates; takes minutes
	"$(BIN)/python" tests/portability/cross_check.py gcc bochs

installs: ## Install the last commit in every supported way; ARGS names the interpreters
	tests/portability/installs.sh $(ARGS)

docs: $(STAMP) $(STAMP)-docs ## Build the manual into site/
	"$(BIN)/zensical" build --strict $(ARGS)

experiments: $(STAMP) $(STAMP)-experiments $(STAMP)-peers ## Run the experiments; ARGS=--small is quick
	"$(BIN)/python" experiments/run.py $(ARGS)

gate: $(STAMP) ## Fail if the working tree is slower than the last commit to change benchmarks/baseline
	@"$(BIN)/python" -m benchmarks.gate $(ARGS)

gate-check: $(STAMP) ## Show that the gate names planted slowdowns, and passes with no change
	@"$(BIN)/python" -m benchmarks.gate.selfcheck $(ARGS)

microbench: $(STAMP) $(STAMP)-test $(STAMP)-bench ## The cost of single calls, by pytest-benchmark
	"$(BIN)/python" -m pytest benchmarks/test_calls.py --benchmark-columns=median,iqr,rounds $(ARGS)

asv: $(STAMP) $(STAMP)-bench ## Run asv, such as ARGS="continuous HEAD~1 HEAD"
	@test -f ~/.asv-machine.json || "$(BIN)/asv" machine --yes >/dev/null
	PATH="$(BIN):$$PATH" asv $(ARGS)

soak: $(STAMP) ## 100 million steps through one detector: speed, memory and drift
	@"$(BIN)/python" -m benchmarks.figures.soak

measurements: performance figures experiments ## Measure again every figure in the manual

performance: $(STAMP) $(STAMP)-peers ## Measure again the speeds in the README and docs/performance.md
	@"$(BIN)/python" -m benchmarks.figures.speed

figures: $(STAMP) ## Measure again the manual's other tables, and draw its pictures
	@"$(BIN)/python" -m benchmarks.figures $(ARGS)
	@"$(BIN)/python" docs/images/make.py

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON")'
	$(PYTHON) -m venv "$(VENV)" || { rm -f "$@"; exit 1; }

# One group of pyproject.toml's requirements. Installing ".[extra]" would compile the C each time.
$(STAMP)-%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing the $* requirements" >&2
	@"$(BIN)/python" -c 'import tomllib; t = tomllib.load(open("pyproject.toml", "rb")); p = t["project"]; \
		groups = p["optional-dependencies"] | {"core": t["build-system"]["requires"] + p["dependencies"]}; \
		print(*groups["$*"], sep="\n")' > "$@.txt"
	@"$(BIN)/python" -m pip install -q --disable-pip-version-check -c constraints.txt -r "$@.txt"
	@mv "$@.txt" "$@" && touch "$@"

# The empty rule makes a missing extension count as a change.
$(EXTENSION):
$(STAMP): $(STAMP)-core $(SOURCES) $(EXTENSION)
	@echo "Compiling the extension" >&2
	@$(C_FLAGS) "$(BIN)/python" -m pip install -q --disable-pip-version-check --no-deps --no-build-isolation -e .
	@touch "$@"
