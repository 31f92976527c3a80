# make accuracy: replay beside Cachegrind. ONLY=PATTERN picks programs, RUNS=N repeats them.
.PHONY: accuracy

$(BUILD)/tests/accuracy/shares: %: %.o $(BUILD)/libhotmiss.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

accuracy:
	@.deps/require install .deps/build .deps/accuracy
	@$(MAKE) all programs $(BUILD)/tests/accuracy/shares
	@python3 tests/accuracy/compare.py $(BUILD) --only '$(ONLY)' --runs $(or $(RUNS),3)
