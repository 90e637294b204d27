# Test programs: every tests/KIND/NAME_test.c. The folder's other C files are linked into each of them.

TEST_KINDS := unit tracing console kernel matrix
TEST_SOURCES := $(call native,$(wildcard $(TEST_KINDS:%=tests/%/*_test.c)))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(call native,$1))
helpers_of = $(call objects_of,$(filter-out %_test.c %_bench.c %_stress.c %_fuzz.c,$(wildcard tests/$1*.c)))

$(BUILD)/tests/libsupport.a: $(call objects_of,$(wildcard tests/support/*.c))
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

TEST_PATHS = -DSOURCE_DIRECTORY='"$(CURDIR)"' -DBUILD_DIRECTORY='"$(abspath $(BUILD))"' \
	-DFIXTURE_DIRECTORY='"$(abspath $(FIXTURE_DIR))"'
$(BUILD)/tests/support/files.o: private CPPFLAGS += $(TEST_PATHS)

TEST_LIBRARIES := $(BUILD)/tests/libsupport.a $(BUILD)/libprobetop.a
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
$(TEST_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/tests/%.o $$(call helpers_of,$$(dir $$*)) $(TEST_LIBRARIES)
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

# T picks programs by any part of their path: `make check T="unit/spec tracing/"`.
chosen = $(if $T,$(sort $(foreach part,$T,$(foreach test,$1,$(if $(findstring $(part),$(test)),$(test))))),$1)
tests_in = $(call chosen,$(filter $(1:%=$(BUILD)/tests/%/%),$(TEST_PROGRAMS)))

# Tests named NAME_host_test need tools or speed that a guest lacks. Without root, a guest has to do all the same.
GUEST_TESTS := $(filter-out %_host_test,$(call tests_in,kernel tracing))
ifneq ($(CROSS),)
GUEST_TESTS += $(filter %_$(ARCH)_test,$(call tests_in,unit))
else ifeq ($(AS_ROOT),)
HOST_TESTS := $(call tests_in,unit tracing console)
else
HOST_TESTS := $(call tests_in,unit)
TESTS_6.12 := $(call tests_in,console) $(filter %_host_test,$(call tests_in,tracing))
endif
ALL_TESTS := $(sort $(HOST_TESTS) $(if $(SANITIZE),,$(GUEST_TESTS) $(TESTS_6.12)))

KERNELS := 6.1 6.12
# Each takes one CPU. They run all at once, so that none is left to run alone at the end.
GUEST_CHECKS := $(if $(filter x86_64,$(HOST_ARCH)),check-arm64) $(KERNELS:%=check-%)
# Only `max` has AVX2 on x86-64, and signs return addresses on arm64.
CPU ?= max

.PHONY: test-programs check check-address $(GUEST_CHECKS) test
test-programs: $(ALL_TESTS) fixtures $(if $(filter-out $(call tests_in,unit),$(ALL_TESTS)),$(BUILD)/probetop)

# One build's tests on this machine or in one guest, with no set-up.
check: test-programs
	$(Q)$(if $(HOST_TESTS),tests/run -j $(JOBS) build/logs/$(or $(SANITIZE),native) $(HOST_TESTS))

check-address:
	$(Q)$(MAKE) check SANITIZE=address

$(KERNELS:%=check-%): private GUEST = $*$(CROSS:%=-%)
$(KERNELS:%=check-%): check-%: test-programs
	$(Q)$(if $(GUEST_TESTS)$(TESTS_$*),tests/guest/run $(CPU:%=--cpu %) --share build/logs/$(GUEST) $(GUEST) \
		tests/run build/logs/$(GUEST) $(GUEST_TESTS) $(TESTS_$*))

check-arm64:
	$(Q)$(MAKE) check-6.1 ARCH=arm64

test:
	$(Q).make/setup build test guest cross
	$(Q)rm -rf build/logs
	$(Q)$(MAKE) $(PARALLEL) test-programs
	$(Q)$(MAKE) $(PARALLEL) test-programs SANITIZE=address
	$(Q)$(if $(filter check-arm64,$(GUEST_CHECKS)),$(MAKE) $(PARALLEL) test-programs ARCH=arm64)
	$(Q)status=0; \
		$(MAKE) --keep-going -j1 check check-address || status=1; \
		$(MAKE) --keep-going -j$(words $(GUEST_CHECKS)) $(GUEST_CHECKS) || status=1; \
		tests/run --total build/logs/* && exit $$status
