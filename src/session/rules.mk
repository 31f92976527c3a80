vpath %.proto src/session

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto | $(BUILD)/.packages
	@mkdir -p $(@D) && echo "PROTO $<"
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/generated/%.pb-c.o: $(BUILD)/generated/%.pb-c.c
	@$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

GENERATED += $(BUILD)/generated/session.pb-c.h
OBJECTS += $(BUILD)/generated/session.pb-c.o

$(BUILD)/src/session/column.o $(BUILD)/src/session/decoder.o: CFLAGS += -ftree-vectorize
