# The library that --objects preloads. It runs inside the target, so CFLAGS, which may ask for a sanitizer,
# does not apply. C++ exceptions pass through its operator new.
all: $(BUILD)/libhotmiss-preload.so

$(BUILD)/libhotmiss-preload.so: $(wildcard src/preload/heap/* include/hotmiss/internal/*) | $(BUILD)/.packages
	@echo "LD $@"
	@$(CC) -std=gnu11 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -O2 -g -shared -fPIC -fno-plt -fno-builtin \
		-mprfchw -fexceptions -fvisibility=hidden -Wl,-z,now -o $@ $(filter %.c,$^) -pthread -ldl
