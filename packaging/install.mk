# `make install`.

.PHONY: install install-library install-binaries

# The pkg-config and CMake files hold only relative paths, so an installed tree can move.
fill = sed $(foreach name,VERSION MAJOR INSTALLED LOADED_AS RUN_PATH,-e 's|@$(name)@|$($(name))|g') \
  -e "s|@INCLUDE_FROM_LIB@|$$(awk -f packaging/relative.awk "$(LIBDIR)" "$(INCLUDEDIR)")|g" \
  packaging/$(notdir $(1)).in > "$(DESTDIR)$(LIBDIR)/$(1)" && chmod 644 "$(DESTDIR)$(LIBDIR)/$(1)"

install: install-library $(BUILD)/$(PROGRAM)
	install -d "$(DESTDIR)$(BINDIR)"
	install -m 755 $(BUILD)/$(PROGRAM) "$(DESTDIR)$(BINDIR)"

install-library: install-binaries
	install -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig" \
	  "$(DESTDIR)$(LIBDIR)/cmake/gboost"
	install -m 644 $(wildcard include/*) "$(DESTDIR)$(INCLUDEDIR)"
	$(call fill,pkgconfig/gboost.pc)
	$(call fill,cmake/gboost/gboostConfig.cmake)
	$(call fill,cmake/gboost/gboostConfigVersion.cmake)

ifeq ($(SYSTEM),windows)
install-binaries: $(BUILD)/$(SHARED) $(BUILD)/gboost.lib
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(LIBDIR)"
	install -m 755 $(BUILD)/$(SHARED) "$(DESTDIR)$(BINDIR)"
	install -m 644 $(BUILD)/gboost.lib "$(DESTDIR)$(LIBDIR)"
else
install-binaries: $(BUILD)/$(SHARED) $(BUILD)/static/libgboost.a
	install -d "$(DESTDIR)$(LIBDIR)"
	install -m 644 $(BUILD)/static/libgboost.a "$(DESTDIR)$(LIBDIR)"
	install -m 755 $(BUILD)/$(SHARED) "$(DESTDIR)$(LIBDIR)/$(INSTALLED)"
	ln -sf $(INSTALLED) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/$(SHARED)"
endif

# Rust's own archive exports its whole runtime, which clashes with any other Rust static library.
# Link it into one object and keep only our calls global. Stripping drops the dead code's imports,
# which would make a static link warn; our own functions keep their names for profilers.
%/static/libgboost.a: %/libgboost.so
	mkdir -p $(@D)
	$(LD) -r --gc-sections --force-group-allocation -o $(@D)/gboost.o \
	  $$($(NM) -D --defined-only $< | awk '/ gb_/ { print "-u", $$3 }') $*/libgboost.a
	$(OBJCOPY) --wildcard --keep-global-symbol='gb_*' --strip-unneeded --keep-symbol='*gboost*' \
	  --remove-section=.llvmbc --remove-section=.llvmcmd $(@D)/gboost.o
	$(AR) rcsD $@ $(@D)/gboost.o

# That takes GNU's tools, so macOS gets Rust's own archive.
%/static/libgboost.a: %/libgboost.dylib
	mkdir -p $(@D)
	cp $*/libgboost.a $@
