# make install, make uninstall   under PREFIX, and DESTDIR if that is set
# make deb                       $(PACKED)/hotmiss_VERSION_amd64.deb
# make bundle                    $(PACKED)/hotmiss-VERSION-x86_64.tar.gz, with every library inside
PREFIX ?= /usr/local
PACKED ?= $(BUILD)
COMPANIONS = $(patsubst %,$(BUILD)/libhotmiss-%.so,$(notdir $(wildcard src/preload)))
BUNDLE := hotmiss-$(VERSION)-x86_64
COMPLETIONS := src/install/completions

# Each is FILE:PLACE, with the place under the prefix.
INSTALLED_PROGRAMS = $(BUILD)/hotmiss:bin/hotmiss $(COMPLETIONS)/complete:share/hotmiss/complete
INSTALLED_DATA = $(foreach file,$(wildcard include/hotmiss/*.h),$(file):$(file)) \
	$(foreach file,$(wildcard themes/*.theme),$(file):share/hotmiss/$(file)) \
	$(foreach file,$(wildcard man/*.[1-8]),$(file):share/man/man$(subst .,,$(suffix $(file)))/$(notdir $(file))) \
	$(foreach file,LICENSE $(wildcard *.md docs/*),$(file):share/doc/hotmiss/$(file)) \
	$(COMPLETIONS)/hotmiss.bash:share/bash-completion/completions/hotmiss \
	$(COMPLETIONS)/hotmiss.zsh:share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_hotmiss \
	$(COMPLETIONS)/hotmiss.fish:share/fish/vendor_completions.d/hotmiss.fish \
	$(foreach file,$(COMPANIONS),$(file):lib/hotmiss/$(notdir $(file)))

install_files = for pair in $2; do install -D -m $1 "$${pair%:*}" "$(DESTDIR)$(PREFIX)/$${pair\#\#*:}" || exit; done

.PHONY: install uninstall deb bundle

$(BUILD)/src/install/gather_script.o: src/install/gather

install: all
	@echo "INSTALL $(DESTDIR)$(PREFIX)"
	@$(call install_files,755,$(INSTALLED_PROGRAMS))
	@$(call install_files,644,$(INSTALLED_DATA))

uninstall:
	@echo "UNINSTALL $(DESTDIR)$(PREFIX)"
	@for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do rm -f "$(DESTDIR)$(PREFIX)/$${pair##*:}" || exit; done
	@for folder in include lib share share/doc; do \
		find "$(DESTDIR)$(PREFIX)/$$folder/hotmiss" -depth -type d -empty -delete 2>/dev/null || true; done

deb: all
	@.deps/require install .deps/deb
	@rm -rf $(PACKED)/hotmiss-deb
	@$(MAKE) -o all install DESTDIR=$(PACKED)/hotmiss-deb/debian/hotmiss PREFIX=/usr
	@src/install/make-deb $(PACKED)/hotmiss-deb $(VERSION)

bundle: all $(BUILD)/launcher
	@rm -rf $(PACKED)/$(BUNDLE)
	@$(MAKE) -o all install DESTDIR= PREFIX=$(PACKED)/$(BUNDLE)
	@src/install/gather $(PACKED)/$(BUNDLE) $(BUILD)/hotmiss
	@cp $(BUILD)/launcher $(PACKED)/$(BUNDLE)/bin/hotmiss
	@strip --strip-debug $(PACKED)/$(BUNDLE)/lib/hotmiss/program
	@src/install/copy-notices $(BUILD)/hotmiss $(PACKED)/$(BUNDLE)/share/doc/hotmiss/libraries
	@tar -C $(PACKED) --owner=0 --group=0 --mode=go+rX -czf $(PACKED)/$(BUNDLE).tar.gz $(BUNDLE)
	@echo "$(PACKED)/$(BUNDLE).tar.gz"

$(BUILD)/launcher: src/install/launcher/launcher.c
	@mkdir -p $(@D) && $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Os -s -static -o $@ $<
