# `make dist`.

.PHONY: dist

# `dev` builds sooner, and keeps overflow checks and assertions.
PROFILE := release
PORTABLE := $(TRIPLE)/$(subst dev,debug,$(PROFILE))
DIST := gboost-$(VERSION)-$(PLATFORM)
TREE := $(TARGET)/dist/$(DIST)
ZIG := $(abspath $(TARGET))/zig

ifeq ($(SYSTEM),windows)
  build_portable = $(CARGO) build --profile $(PROFILE) --target $(TRIPLE)
  ARCHIVE := $(DIST).zip
  pack = python3 -m zipfile --create $(ARCHIVE) $(DIST)
else
  # A native build takes its host's glibc symbol versions. Zig's linker can take older ones.
  build_portable = PATH="$(ZIG)/bin:$$PATH" $(CARGO) zigbuild --profile $(PROFILE) \
    --target $(TRIPLE)$(if $(filter linux,$(SYSTEM)),.2.17)
  ARCHIVE := $(DIST).tar.gz
  pack = tar --owner=0 --group=0 -czf $(ARCHIVE) $(DIST)
endif

# The command's Arrow crates ask this framework for the time zone. Away from Apple's SDK, the
# linker gets a list of those calls.
ifeq ($(SYSTEM)$(filter macos-%,$(HOST)),macos)
  build_portable := RUSTFLAGS="$$RUSTFLAGS -Lframework=$(abspath packaging/macos)" $(build_portable)
endif

$(ZIG)/bin/cargo-zigbuild:
	python3 -m venv $(ZIG)
	$(ZIG)/bin/pip install --quiet cargo-zigbuild ziglang

$(TARGET)/$(PORTABLE)/$(SHARED): $(SOURCES) | $(ZIG)/bin/cargo-zigbuild
	$(build_portable)
	@touch $@

$(TARGET)/$(PORTABLE)/$(PROGRAM): $(COMMAND_SOURCES) | $(ZIG)/bin/cargo-zigbuild
	$(build_portable) $(COMMAND)
	install -d $(@D) && install $(COMMAND_TARGET)/$(PORTABLE)/$(PROGRAM) $@

# An import library in Microsoft's format, which MinGW reads too.
%/gboost.lib: include/gboost.h | $(ZIG)/bin/cargo-zigbuild
	{ echo EXPORTS; $(CC) -E -P $< | grep -oE 'gb_[a-z0-9_]+\(' | tr -d '('; } > $*/gboost.def
	$(ZIG)/bin/python -m ziglang dlltool -m i386:x86-64 -D $(SHARED) -d $*/gboost.def -l $@

# The R package's copy of the sources is links into the checkout, so it stays behind.
dist:
	rm -rf $(TREE) $(TARGET)/dist/$(ARCHIVE)
	$(MAKE) install BUILD=$(TARGET)/$(PORTABLE) DESTDIR=$(TREE) \
	  BINDIR=/bin LIBDIR=/lib INCLUDEDIR=/include
	cp -RP LICENSE $(wildcard *.md) docs cbindings $(TREE)
	rm -r $(TREE)/cbindings/r/gboost/tools
	CARGO="$(CARGO)" packaging/notices.sh gboost libgboost $(TRIPLE) > $(TREE)/THIRD-PARTY
	CARGO="$(CARGO)" packaging/notices.sh gboost-cli bin/$(PROGRAM) $(TRIPLE) \
	  > $(TREE)/THIRD-PARTY-COMMAND
	cd $(TARGET)/dist && $(pack)
	@echo "Wrote $(TARGET)/dist/$(ARCHIVE)"
