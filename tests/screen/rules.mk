# Made-up sessions for the screen tests and their benchmark.
SCREEN_FIXTURE := $(BUILD)/tests/screen/fixture

programs: $(SCREEN_FIXTURE)

$(SCREEN_FIXTURE): %: %.o $(BUILD)/tests/libsupport.a $(BUILD)/libhotmiss.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka
