# `make stress`: the console under ASan and under TSan side by side for STRESS_SECONDS, and then the kills.

STRESS_SECONDS ?= 600
STRESS_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/stress/*_stress.c))
$(STRESS_PROGRAMS): %: %.o $(call helpers_of,stress/) $(TEST_LIBRARIES)
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

ifeq ($(SANITIZE),thread)
$(BUILD)/probetop: $(BUILD)/tests/stress/thread/references.o
$(BUILD)/probetop: private LDFLAGS += -Wl,--wrap=g_array_unref,--wrap=g_ptr_array_unref,--wrap=g_atomic_rc_box_release_full \
	-Wl,--wrap=g_intern_string
endif

.PHONY: stress stress-programs stress-address stress-thread stress-kills
stress-programs: $(STRESS_PROGRAMS) $(BUILD)/probetop $(FIXTURE_DIR)/toil

# ASan keeps freed memory back, which would pass for growth.
stress_run = $(AS_ROOT) env STRESS_SECONDS=$(STRESS_SECONDS) $(STRESS_SEED:%=STRESS_SEED=%) TEST_SLOWNESS=4 \
	TEST_PROGRAM_SECONDS=$$(($(STRESS_SECONDS) + 900)) ASAN_OPTIONS=quarantine_size_mb=16 \
	tests/run build/stress/$1 $2; status=$$?; grep -v '^\[' build/stress/$1/*.log; exit $$status

stress-address stress-thread: stress-%:
	$(Q)$(MAKE) stress-programs SANITIZE=$*
	$(Q)$(call stress_run,$*,$(OUT)/$*/tests/stress/console_stress)

stress-kills: stress-programs
	$(Q)$(call stress_run,kills,$(BUILD)/tests/stress/kills_stress)

stress:
	$(Q).make/setup build test
	$(Q)$(MAKE) $(PARALLEL) stress-programs
	$(Q)$(MAKE) -j2 --keep-going stress-address stress-thread
	$(Q)$(MAKE) stress-kills
