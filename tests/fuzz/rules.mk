# make fuzz   runs each libFuzzer target in this folder for FUZZ_SECONDS (ONLY=PATTERN picks some).
# A target starts from the files in seeds/TARGET/ and the words in dictionaries/TARGET, where those exist.
FUZZ_SECONDS ?= 60
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*$(ONLY)*.c))

.PHONY: fuzz run-fuzzers

FUZZ_MAKE = $(MAKE) BUILD=$(BUILD)/fuzz CC=clang \
	CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

fuzz:
	@.deps/require install .deps/build .deps/test .deps/fuzz
	@$(FUZZ_MAKE) run-fuzzers

$(FUZZERS): %: %.o $(BUILD)/tests/libsupport.a $(BUILD)/libhotmiss.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LDLIBS)

run-fuzzers: $(FUZZERS)
	@for fuzzer in $^; do \
		name=$${fuzzer##*/} && mkdir -p $$fuzzer.corpus && printf 'FUZZ %s: ' $$name && \
		G_SLICE=always-malloc G_DEBUG=fatal-criticals $$fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=32768 \
			-artifact_prefix=$$fuzzer. $$(find tests/fuzz -path "*/dictionaries/$$name" -printf -dict=%p) \
			$$fuzzer.corpus $$(find tests/fuzz -path "*/seeds/$$name") >$$fuzzer.log 2>&1 && \
		tail -n 1 $$fuzzer.log || { grep -v "^#" $$fuzzer.log | tail -n 60; exit 1; }; \
	done
