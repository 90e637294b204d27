# `make lint`: formatting, clang-tidy, shellcheck and the rules between the layers.

CODE := $(sort $(shell find $(wildcard bpf engine portable symbols tests tui) -name '*.[ch]' -o -name '*.cc' -o -name '*.cpp'))
HEADERS := $(filter %.h,$(CODE))
SCRIPTS = $(shell grep -rlE '^\#!/bin/(ba|busybox )?sh' .ci .make portable tests)
TIDIED = $(patsubst %,$(OUT)/lint/%.ok,$(filter-out %.h,$(CODE)))

tidy_flags = $(SOURCE_FLAGS) $(TEST_PATHS)
$(OUT)/lint/tests/fuzz/%: tidy_flags = $(SOURCE_FLAGS) -Wno-missing-prototypes
$(OUT)/lint/engine/basic/handlers_%: tidy_flags = $(SOURCE_FLAGS) $(PROCESSOR)
$(OUT)/lint/bpf/%: tidy_flags = $(BPF_FLAGS)
$(OUT)/lint/tests/fixtures/%: tidy_flags = $(FIXTURE_FLAGS) $(if $(filter %.c,$<),,-std=gnu++17) \
	$(filter -D% -I% -std=%,$($(call fixture_name,$(notdir $<)).flags))

$(OUT)/lint/%.ok: % .clang-tidy $(HEADERS) | $(SKELETONS)
	$(call step,TIDY)
	$(Q)clang-tidy --quiet $< -- $(tidy_flags) -fno-caret-diagnostics
	$(Q)touch $@

.PHONY: lint lint-format lint-tidy lint-scripts lint-layers format
lint:
	$(Q).make/setup build lint
	$(Q)$(MAKE) $(PARALLEL) --keep-going --output-sync lint-format lint-layers lint-scripts lint-tidy

lint-format:
	$(Q)clang-format --dry-run --Werror $(CODE)

lint-tidy: $(TIDIED)

lint-scripts:
	$(Q)shellcheck -x $(SCRIPTS)

lint-layers: $(OBJECTS) $(BUILD)/tui/main.o
	$(Q).make/check-layers engine symbols tui
	$(Q).make/check-libraries $(BUILD) $(SOURCES)

format:
	$(Q)clang-format -i $(CODE)
