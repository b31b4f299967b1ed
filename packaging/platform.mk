# The system that a build is for, and what it calls each file.

HOST := $(shell echo $$(uname -s)-$$(uname -m) | sed 's/Linux/linux/; s/Darwin/macos/; s/arm64/aarch64/')
PLATFORM := $(HOST)
DIST_PLATFORMS := linux-x86_64 linux-aarch64 windows-x86_64 macos-aarch64
ifneq ($(PLATFORM),$(HOST))
  ifeq ($(filter $(PLATFORM),$(DIST_PLATFORMS)),)
    $(error PLATFORM must be one of $(DIST_PLATFORMS))
  else ifeq ($(filter dist,$(MAKECMDGOALS))$(BUILD),)
    $(error only `make dist` takes PLATFORM)
  endif
endif
SYSTEM := $(firstword $(subst -, ,$(PLATFORM)))
ARCH := $(lastword $(subst -, ,$(PLATFORM)))
MAJOR := $(firstword $(subst ., ,$(VERSION)))
OBJCOPY ?= objcopy
NM ?= nm
PROGRAM := gboost

ifeq ($(SYSTEM),windows)
  TRIPLE := $(ARCH)-pc-windows-gnu
  SHARED := gboost.dll
  PROGRAM := gboost.exe
else ifeq ($(SYSTEM),macos)
  TRIPLE := $(ARCH)-apple-darwin
  SHARED := libgboost.dylib
  SONAME := libgboost.$(MAJOR).dylib
  INSTALLED := libgboost.$(VERSION).dylib
  LOADED_AS := @rpath/$(SONAME)
  RUN_PATH := $() -Wl,-rpath,$${libdir}
else
  TRIPLE := $(ARCH)-unknown-linux-gnu
  SHARED := libgboost.so
  SONAME := libgboost.so.$(MAJOR)
  INSTALLED := libgboost.so.$(VERSION)
  LOADED_AS := $(SONAME)
  ifneq ($(PLATFORM),$(HOST))
    LD := $(ARCH)-linux-gnu-ld
    NM := $(ARCH)-linux-gnu-nm
    OBJCOPY := $(ARCH)-linux-gnu-objcopy
    AR := $(ARCH)-linux-gnu-ar
  endif
endif
