# make            build build/hotmiss
# make demo       watch the sample program
# make test       unit and end-to-end tests (ONLY=PATTERN picks some by file name)
# make lint       format, static analysis, warnings as errors, manual pages (FILES=... picks some)
# make sanitize   unit tests under ASan and UBSan
# make bench      speed beside the peers (ONLY=PATTERN)
# make accuracy, fuzz, screenshot, install, uninstall, deb, bundle: see the rules.mk files
# A folder with build steps of its own keeps them in its rules.mk.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))

PACKAGES := glib-2.0 ncursesw libdeflate libdw libelf libzstd libprotobuf-c json-c zlib libseccomp libunwind-generic
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wundef -Wvla -Wwrite-strings -Wpointer-arith
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(filter -I%,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null)))
PROJECT_FLAGS = -std=gnu11 -D_GNU_SOURCE -DHOTMISS_VERSION='"$(VERSION)"' -Iinclude -isystem $(BUILD)/generated \
	$(LIBRARY_FLAGS) $(WARNINGS)
LDLIBS += -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lpfm -lZydis -lcsv -liberty -lm -pthread

OBJECTS := $(patsubst %,$(BUILD)/%.o,$(basename $(filter-out src/cli/main.c,$(wildcard src/*/*.c src/*/*.S))))
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*$(ONLY)*.c))
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
GENERATED :=

.PHONY: all demo test lint sanitize bench clean run-demo run-tests run-unit-tests run-lint run-bench programs
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/hotmiss

include $(wildcard src/*/rules.mk tests/*/rules.mk)

$(BUILD)/.packages: .deps/build
	@.deps/require check $<
	@mkdir -p $(@D) && touch $@

$(GENERATED): | $(BUILD)/.packages

$(BUILD)/%.o: %.c | $(BUILD)/.packages $(GENERATED)
	@mkdir -p $(@D) && echo "CC $<"
	@$(CC) $(PROJECT_FLAGS) $(if $(filter tests/%,$<),-Itests) $(CPPFLAGS) $(CFLAGS) $(WERROR) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.S | $(BUILD)/.packages
	@mkdir -p $(@D) && echo "AS $<"
	@$(CC) -Iinclude $(CPPFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libhotmiss.a: $(OBJECTS)
	@rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/tests/libsupport.a: $(SUPPORT)
	@mkdir -p $(@D) && rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/hotmiss: $(BUILD)/src/cli/main.o $(BUILD)/libhotmiss.a
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ -Wl,--whole-archive $^ -Wl,--no-whole-archive $(LDLIBS)

$(UNIT_TESTS) $(BENCHMARKS): %: %.o $(BUILD)/tests/libsupport.a $(BUILD)/libhotmiss.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

# Programs to be profiled are built the same way whatever CFLAGS says, since tests depend on their code.
$(PROGRAMS): $(BUILD)/%: %.c | $(BUILD)/.packages
	@mkdir -p $(@D) && echo "CC $<"
	@$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -g -Iinclude $(WARNINGS) $(WERROR) $(PROGRAM_FLAGS) -o $@ $< -pthread -lm

programs: $(PROGRAMS)

# These install first and then start make afresh, so that it sees the new libraries.
demo:
	@.deps/require install .deps/build
	@$(MAKE) $(BUILD)/hotmiss $(BUILD)/tests/programs/sample
	@tests/demo $(BUILD)

test:
	@.deps/require install .deps/build .deps/test*
	@$(MAKE) run-tests

sanitize:
	@.deps/require install .deps/build .deps/test*
	@$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all' \
		run-unit-tests

lint:
	@.deps/require install .deps/build .deps/test .deps/lint
	@$(MAKE) -k run-lint

bench:
	@.deps/require install .deps/build .deps/test* .deps/bench*
	@$(MAKE) all programs $(BENCHMARKS)
	@for script in tests/bench/*$(ONLY)*.sh; do BUILD=$(abspath $(BUILD)) bash $$script || exit; done

run-unit-tests: $(UNIT_TESTS)
	@tests/run $(BUILD) $(UNIT_TESTS)

run-tests: all programs $(UNIT_TESTS)
	@tests/run $(BUILD) $(UNIT_TESTS) $(wildcard tests/e2e/*$(ONLY)*.sh)

FILES ?= $(shell find src include tests -name '*.[ch]')

run-lint: $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c,$(FILES))) | $(GENERATED)
	@clang-format --dry-run --Werror $(FILES)
	@mandoc -T lint -W warning man/*.[1-8]
	@! mandoc -T lint man/*.[1-8] 2>/dev/null | grep -v 'referenced manual not found'
	@tests/check-includes

# The analyzer's search is bounded to keep the whole run within minutes.
$(BUILD)/lint/%.ok: % .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_FLAGS) -Itests -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) -Itests -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=3000
	@touch $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/src $(BUILD)/tests $(BUILD)/lint -name '*.d' 2>/dev/null)
