# The programs that tests trace. Each source in tests/fixtures/ becomes build/fixtures/NAME, and libNAME.c
# becomes libNAME.so. They are built as distributions build: optimised, without frame pointers.
# A file tests/fixtures/NAME.mk can set, for any fixture:
#
#   NAME.flags     more compiler flags
#   NAME.compiler  another compiler: $(FIXTURE_CLANG), $(FIXTURE_CLANGXX)
#   NAME.sources   its sources, relative to tests/fixtures/; subfolders are never built by themselves
#   NAME.needs     shared objects among the fixtures to link with; they are found beside the program
#   NAME.libs      other libraries
#   NAME.after     a command to run on the result, $@
#   NAME.only      the one processor that it is for; x86_64 or arm64 in a source's name says the same
#
# and add a variant with `FIXTURES += NAME-static`, `NAME-static.sources = NAME.c` and so on.

FIXTURE_DIR := $(OUT)/fixtures
FIXTURE_CC ?= gcc
FIXTURE_CXX ?= g++
FIXTURE_CLANG ?= $(CLANG)
FIXTURE_CLANGXX ?= $(CLANG) --driver-mode=g++
FIXTURE_RUSTC ?= rustc
FIXTURE_GO ?= go
STRIP ?= strip
OBJCOPY ?= objcopy

FIXTURE_FLAGS := -O2 -g -fomit-frame-pointer -pthread -Wall -Wextra -I. -D_GNU_SOURCE
FIXTURE_SOURCES := $(call native,$(notdir $(wildcard $(addprefix tests/fixtures/*.,c cc cpp S rs go))))
fixture_name = $(patsubst lib%,lib%.so,$(basename $1))
FIXTURES := $(call fixture_name,$(FIXTURE_SOURCES))
$(foreach source,$(FIXTURE_SOURCES),$(eval $(call fixture_name,$(source)).sources += $(source)))

include $(wildcard tests/fixtures/*.mk)

unbuildable = $(or $(filter $(OTHER_ARCH),$($1.only)),$(and $(CROSS),$(filter %.rs,$($1.sources))))
FIXTURE_FILES := $(foreach name,$(sort $(FIXTURES)),$(if $(call unbuildable,$(name)),,$(FIXTURE_DIR)/$(name)))
# A test that asks for one of these is counted as skipped.
ABSENT_FIXTURES := $(foreach name,$(sort $(FIXTURES)),$(if $(call unbuildable,$(name)),$(FIXTURE_DIR)/$(name).absent))

fixture_sources = $(addprefix tests/fixtures/,$($*.sources))
fixture_link = $(FIXTURE_FLAGS) $(if $(filter %.so,$*),-shared -fPIC -Xlinker -soname=$*) $($*.flags) \
	-o $@ $(fixture_sources) $(if $($*.needs),$(addprefix $(FIXTURE_DIR)/,$($*.needs)) -Xlinker -rpath='$$ORIGIN') \
	$($*.libs)
fixture_recipe.c = $(or $($*.compiler),$(FIXTURE_CC)) $(fixture_link)
fixture_recipe.S = $(fixture_recipe.c)
fixture_recipe.cc = $(or $($*.compiler),$(FIXTURE_CXX)) -std=gnu++17 $(fixture_link)
fixture_recipe.cpp = $(fixture_recipe.cc)
fixture_recipe.rs = env -u MAKEFLAGS -u MFLAGS $(FIXTURE_RUSTC) --edition 2021 -C opt-level=2 -g $($*.flags) -o $@ $(fixture_sources)
fixture_recipe.go = CGO_ENABLED=0 GOARCH=$(ARCH:x86_64=amd64) GOCACHE=$(abspath $(OUT))/go-cache \
	$(FIXTURE_GO) build $($*.flags) -o $@ $(fixture_sources)

$(FIXTURE_FILES): $(FIXTURE_DIR)/%: $$(addprefix tests/fixtures/,$$($$*.sources)) \
		$$(addprefix $(FIXTURE_DIR)/,$$($$*.needs)) tests/fixtures/fixture.h \
		$$(wildcard $$(patsubst %,tests/fixtures/%.mk,$$(basename $$* $$($$*.sources))))
	$(call step,FIXTURE)
	$(Q)$(fixture_recipe$(suffix $<))
	$(Q)$($*.after)

$(ABSENT_FIXTURES):
	$(Q)mkdir -p $(@D) && touch $@

.PHONY: fixtures
fixtures: $(FIXTURE_FILES) $(ABSENT_FIXTURES)
