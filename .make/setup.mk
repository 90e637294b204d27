# Plain `make` only names what is missing. Targets that install it go on in a new make, which sees the result.

BUILD_NEEDS ?= build
JOBS ?= $(shell nproc)
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

$(OUT)/generated/checked: .make/needs
	$(Q)CC='$(CC)' CLANG='$(CLANG)' PKG_CONFIG='$(PKG_CONFIG)' .make/setup --check $(BUILD_NEEDS)
	$(Q)mkdir -p $(@D) && touch $@

.PHONY: setup
setup:
	$(Q).make/setup build
