PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ALLOCATOR ?= split
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PASS := src/kempe/llvm/plugin/pass
CXX_CHECKS := -std=c++17 -fno-rtti -fno-exceptions -DNDEBUG -Wall -Wextra -Werror
SOURCES := pyproject.toml setup.py $(shell find src/kempe tools/native -type f -not -name '*.pyc')

.PHONY: demo test test-interpreted lint lint-cxx bench speed optimal soak torture fuzz conformance wheel clean

demo: $(VENV)/installed
	$(BIN)/kempe --version
	$(BIN)/kempe alloc examples/checksum.mir -o $(VENV)/checksum.mir --stats $(VENV)/checksum.json
	@sed -n '/^name: *checksum/,/^\.\.\./p' $(VENV)/checksum.mir | sed '1,/^body:/d; $$d; s/renamable //g'
	@cat $(VENV)/checksum.json

test: $(VENV)/installed $(VENV)/tools
	$(BIN)/pytest -n auto -rs $(TESTS)

test-interpreted: $(VENV)/installed $(VENV)/tools
	PYTHONPATH="$(CURDIR)/src" $(BIN)/pytest -n auto -rs $(TESTS)

lint: $(VENV)/tools
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports --no-logo

lint-cxx:
	clang-format-19 --dry-run -Werror $(PASS)/* tools/*.cpp
	for v in 19 22; do clang++-$$v -fsyntax-only $(PASS)/plugin.cpp $(CXX_CHECKS) -isystem /usr/lib/llvm-$$v/include || exit; done
	clang-tidy-19 --quiet $(PASS)/plugin.cpp -- $(CXX_CHECKS) -isystem /usr/lib/llvm-19/include

bench: $(VENV)/installed $(VENV)/tools
	$(BIN)/python -m bench.quality -a split fast coloring --rank 10 --plot docs/quality.svg $(OPTIONS)

speed: $(VENV)/installed $(VENV)/tools
	$(BIN)/python -m bench.build_time
	$(BIN)/python -m bench.speed $(OPTIONS)
	$(BIN)/python -m bench.scaling --plot docs/scaling.svg

optimal: $(VENV)/installed $(VENV)/tools
	$(BIN)/python -m bench.optimal --sample 2000 100 50 30 $(OPTIONS)

soak: $(VENV)/installed $(VENV)/tools
	$(BIN)/python -m bench.soak --seeds 256000 -j $(JOBS) $(OPTIONS)
	$(BIN)/python -m bench.soak --seeds 2000 --first 300000 --allocators optimal -j $(JOBS)
	$(BIN)/python -m bench.soak_linear --seeds 300
	$(BIN)/python -m bench.soak_c --programs 1510 -j $(JOBS)

torture: $(VENV)/installed $(VENV)/tools
	KEMPE_LLVM=19 $(BIN)/python -m bench.torture
	KEMPE_LLVM=19 $(BIN)/python -m bench.torture --starve --shift 1
	KEMPE_LLVM=22 $(BIN)/python -m bench.torture -t x86_64 aarch64 riscv64 --shift 3
	KEMPE_LLVM=22 $(BIN)/python -m bench.torture -t x86_64 aarch64 riscv64 --starve --shift 5

fuzz: $(VENV)/installed $(VENV)/tools
	$(BIN)/python -m bench.fuzz --count 3000 $(OPTIONS)
	$(BIN)/python -m bench.fuzz_channel --count 1500
	$(BIN)/python -m bench.limits

conformance: $(VENV)/installed
	$(BIN)/python -m bench.conformance --allocator $(ALLOCATOR) $(OPTIONS)

# The wheel is built from the source package, so that is tested too.
wheel: | $(BIN)/pip
	$(BIN)/pip install --quiet build auditwheel patchelf twine
	rm -rf dist build/unrepaired
	$(BIN)/python -m build --outdir build/unrepaired .
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --strip -w dist build/unrepaired/*.whl
	cp build/unrepaired/*.tar.gz dist
	$(BIN)/twine check --strict dist/*
	$(BIN)/python tools/try_install.py dist/*.whl

clean:
	rm -rf $(VENV) build dist src/*.egg-info

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(SOURCES) | $(BIN)/pip
	@echo "Compiling and installing Kempe in $(VENV); this takes a few minutes."
	$(BIN)/pip install --quiet .
	@touch $@

# The extras' packages alone: asking pip for .[all,dev] would compile Kempe a second time.
$(VENV)/tools: pyproject.toml | $(BIN)/pip
	$(BIN)/python -c 'import tomllib; p = tomllib.load(open("$<", "rb"))["project"]; \
		e = p["optional-dependencies"]; print(*p["dependencies"], *e["all"], *e["dev"], sep="\n")' > $@.txt
	$(BIN)/pip install --quiet --no-compile -r $@.txt
	@touch $@
