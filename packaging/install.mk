# `make install` and `make dist`.

.PHONY: install install-library dist

# Rust's own archive exports its whole runtime, which clashes with any other Rust static library.
# Link it into one object and keep only our calls global. Stripping drops the dead code's imports,
# which would make a static link warn; our own functions keep their names for profilers.
%/static/libgboost.a: %/libgboost.so
	mkdir -p $(@D)
	$(LD) -r --gc-sections --force-group-allocation -o $(@D)/gboost.o \
	  $$(nm -D --defined-only $< | awk '/ gb_/ { print "-u", $$3 }') $*/libgboost.a
	$(OBJCOPY) --wildcard --keep-global-symbol='gb_*' --strip-unneeded --keep-symbol='*gboost*' \
	  --remove-section=.llvmbc --remove-section=.llvmcmd $(@D)/gboost.o
	$(AR) rcsD $@ $(@D)/gboost.o

# The pkg-config and CMake files hold only relative paths, so an installed tree can move.
fill = sed -e 's|@VERSION@|$(VERSION)|g; s|@SONAME@|$(SONAME)|g' \
  -e "s|@INCLUDE_FROM_LIB@|$$(realpath -ms --relative-to="$(LIBDIR)" "$(INCLUDEDIR)")|g" \
  packaging/$(notdir $(1)).in > "$(DESTDIR)$(LIBDIR)/$(1)" && chmod 644 "$(DESTDIR)$(LIBDIR)/$(1)"

install: install-library $(BUILD)/gboost
	install -d "$(DESTDIR)$(BINDIR)"
	install -m 755 $(BUILD)/gboost "$(DESTDIR)$(BINDIR)"

install-library: $(BUILD)/libgboost.so $(BUILD)/static/libgboost.a
	install -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig" \
	  "$(DESTDIR)$(LIBDIR)/cmake/gboost"
	install -m 644 $(wildcard include/*) "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(BUILD)/static/libgboost.a "$(DESTDIR)$(LIBDIR)"
	install -m 755 $(BUILD)/libgboost.so "$(DESTDIR)$(LIBDIR)/libgboost.so.$(VERSION)"
	ln -sf libgboost.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libgboost.so"
	$(call fill,pkgconfig/gboost.pc)
	$(call fill,cmake/gboost/gboostConfig.cmake)
	$(call fill,cmake/gboost/gboostConfigVersion.cmake)

# A native build takes its host's glibc symbol versions. Zig's linker can take older ones.
ZIG := $(abspath $(TARGET))/zig
ARCH := $(shell uname -m)
PORTABLE := $(TARGET)/$(ARCH)-unknown-linux-gnu/release
ZIGBUILD = PATH="$(ZIG)/bin:$$PATH" $(CARGO) zigbuild --release \
  --target $(ARCH)-unknown-linux-gnu.2.17
DIST := gboost-$(VERSION)-linux-$(ARCH)

$(ZIG)/bin/cargo-zigbuild:
	python3 -m venv $(ZIG)
	$(ZIG)/bin/pip install --quiet cargo-zigbuild ziglang

$(PORTABLE)/libgboost.so: $(SOURCES) | $(ZIG)/bin/cargo-zigbuild
	$(ZIGBUILD)
	@touch $@

$(PORTABLE)/gboost: $(COMMAND_SOURCES) | $(ZIG)/bin/cargo-zigbuild
	$(ZIGBUILD) $(COMMAND)
	install -d $(@D) && install $(COMMAND_TARGET)/$(ARCH)-unknown-linux-gnu/release/gboost $@

dist:
	rm -rf $(TARGET)/dist
	$(MAKE) install BUILD=$(PORTABLE) DESTDIR=$(TARGET)/dist/$(DIST) \
	  BINDIR=/bin LIBDIR=/lib INCLUDEDIR=/include
	cp -R LICENSE $(wildcard *.md) docs cbindings $(TARGET)/dist/$(DIST)
	CARGO="$(CARGO)" packaging/notices.sh gboost libgboost > $(TARGET)/dist/$(DIST)/THIRD-PARTY
	CARGO="$(CARGO)" packaging/notices.sh gboost-cli bin/gboost \
	  > $(TARGET)/dist/$(DIST)/THIRD-PARTY-COMMAND
	tar -C $(TARGET)/dist --owner=0 --group=0 -czf $(TARGET)/dist/$(DIST).tar.gz $(DIST)
	@echo "Wrote $(TARGET)/dist/$(DIST).tar.gz"
