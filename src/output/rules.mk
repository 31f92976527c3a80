vpath %.proto src/output
GENERATED += $(BUILD)/generated/pprof.pb-c.h
OBJECTS += $(BUILD)/generated/pprof.pb-c.o

$(BUILD)/src/output/page.o: $(wildcard src/output/page/*)
