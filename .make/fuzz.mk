# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer, ASan and UBSan for FUZZ_SECONDS.
# Seeds are the files in tests/fuzz/NAME/ and those that tests/fuzz/NAME.mk lists in NAME.seeds, fixtures included.
# NAME_fuzz.objects are linked in too. NAME.dict is its dictionary.
# The corpus, and any input that failed, stay in build/fuzzer/.

FUZZ_SECONDS ?= 30
FUZZ_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(call chosen,$(call native,$(wildcard tests/fuzz/*_fuzz.c))))
FUZZ_RUNS := $(patsubst %_fuzz,fuzz-%,$(notdir $(FUZZ_PROGRAMS)))
include $(wildcard tests/fuzz/*.mk)

$(BUILD)/tests/fuzz/%.o: private CPPFLAGS += -Wno-missing-prototypes
$(FUZZ_PROGRAMS): %: %.o $$($$(notdir $$*).objects) $(call helpers_of,fuzz/) $(BUILD)/libprobetop.a
	$(call step,LINK)
	$(Q)$(LINK) -fsanitize=fuzzer

.PHONY: fuzz $(FUZZ_RUNS)
fuzz:
	$(Q).make/setup build test fuzz
	$(Q)$(MAKE) $(PARALLEL) --keep-going SANITIZE=fuzzer CC='$(CLANG)' $(FUZZ_RUNS)

$(FUZZ_RUNS): private CORPUS = $(BUILD)/corpus/$*
$(FUZZ_RUNS): fuzz-%: $(BUILD)/tests/fuzz/%_fuzz $$($$*.seeds)
	$(Q)mkdir -p $(CORPUS) $(if $($*.seeds),&& cp $($*.seeds) $(CORPUS))
	$(Q)G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$(CORPUS)- \
		$(patsubst %,-dict=%,$(wildcard tests/fuzz/$*.dict)) $(CORPUS) $(wildcard tests/fuzz/$*/) \
		>$(CORPUS).log 2>&1 || { tail -n 80 $(CORPUS).log; exit 1; }
	$(Q)echo "$*: $$(tail -n 1 $(CORPUS).log), nothing found"
