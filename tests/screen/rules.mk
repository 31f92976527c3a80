# Made-up sessions for the screen tests and their benchmark.
SCREEN_FIXTURE := $(BUILD)/tests/screen/fixture

programs: $(SCREEN_FIXTURE)

$(SCREEN_FIXTURE): %: %.o $(BUILD)/tests/libsupport.a $(BUILD)/libhotmiss.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

.PHONY: screenshot
screenshot: all programs
	@ROOT=$(CURDIR) BUILD=$(abspath $(BUILD)) tests/support/e2e.sh tests/screen/screenshot.sh take_screenshot
