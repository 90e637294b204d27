# `make` builds build/probetop and installs nothing. docs/development.md describes the other targets.

CFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(shell .make/find-bpftool)
PKG_CONFIG ?= pkg-config

HOST_ARCH := $(patsubst aarch64,arm64,$(shell uname -m))
ARCH := $(HOST_ARCH)
CROSS := $(filter-out $(HOST_ARCH),$(ARCH))
ifeq ($(filter x86_64 arm64,$(ARCH)),)
$(error ARCH is x86_64 or arm64, not $(ARCH))
endif

# Sanitized builds go to a folder of their own, and share BPF objects and fixtures with the plain one.
OUT := build$(CROSS:%=/%)
BUILD := $(OUT)$(SANITIZE:%=/%)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

# Prints a short line for a step; V=1 shows the commands too.
Q := $(if $(V),,@)
step = @mkdir -p $(@D) && printf '  %-8s %s\n' $1 $@

.PHONY: all clean
all: $(BUILD)/probetop

clean:
	rm -rf build

FIRST_PARTS := $(patsubst %,.make/%.mk,program setup fixtures tests)
include $(if $(CROSS),.make/cross.mk) $(FIRST_PARTS)
include $(filter-out .make/cross.mk $(FIRST_PARTS),$(sort $(wildcard .make/*.mk)))
-include $(shell find $(OUT) -name '*.d' -type f 2>/dev/null)
