# The built-in themes, as C strings for the same parser that reads a user's.
GENERATED += $(BUILD)/generated/themes.inc

$(BUILD)/generated/themes.inc: $(sort $(wildcard themes/*.theme))
	@mkdir -p $(@D)
	@for file in $^; do \
		echo "{\"$$(basename $$file .theme)\","; sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $$file; echo '},'; \
	done >$@

$(BUILD)/src/ui/theme.o: $(BUILD)/generated/themes.inc
