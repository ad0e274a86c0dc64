# A thin front for the CMake project in build/.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all configure tools demo test packages sanitize bench lint clean

all: configure
	@cmake --build $(BUILD) -j $(JOBS) --target belay

configure:
	@scripts/install-dependencies
	@test -f $(BUILD)/build.ninja -o -f $(BUILD)/Makefile || cmake -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

tools: configure
	@scripts/install-dependencies --tests
	@scripts/install-python-packages $(BUILD)

demo: all
	$(BUILD)/bin/belay run examples/add.asc
	@echo "The same tool on a kernel that lacks a flag:"
	$(BUILD)/bin/belay run examples/broken/missing_flag.asc; test $$? = 66

test: all tools
	@cmake --build $(BUILD) -j $(JOBS) --target tests
	PATH="$(abspath $(BUILD))/venv/bin:$$PATH" ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure $(CTEST_FLAGS)

# A .deb, a tarball and a wheel, in build/packages. The wheel has a build of its own.
packages: all tools
	cd $(BUILD) && cpack
	$(BUILD)/venv/bin/pip wheel --no-deps -w $(BUILD)/packages .

# Scripts build their own programs, which would lack the sanitizer's runtime.
sanitize:
	$(MAKE) test BUILD=build-address CMAKE_FLAGS=-DBELAY_SANITIZE=address,undefined CTEST_FLAGS="-LE script"
	$(MAKE) test BUILD=build-thread CMAKE_FLAGS=-DBELAY_SANITIZE=thread CTEST_FLAGS="-LE script"

bench: all tools
	$(BUILD)/venv/bin/python bench/run.py $(BUILD)/bin/belay $(BENCH_FLAGS)
	PYTHONPATH=$(BUILD)/python $(BUILD)/venv/bin/python bench/calls.py

lint: configure tools
	@scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD) build-address build-thread
