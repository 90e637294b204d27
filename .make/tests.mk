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

# Tests named NAME_host_test need tools or speed that a guest lacks.
GUEST_TESTS := $(filter-out %_host_test,$(call tests_in,kernel tracing))
ifeq ($(CROSS),)
# With QUICK=1 these run only without sanitizers. Their time goes to other programs, or to code that others run too.
SLOW_TESTS := selection_x86_64 recipes install toolchains fragments_x86_64 postgres generated_code backtrace
HOST_TESTS := $(filter-out $(if $(and $(QUICK),$(SANITIZE)),$(SLOW_TESTS:%=\%/%_host_test)), \
	$(call tests_in,unit tracing console))
else
GUEST_TESTS += $(filter %_$(ARCH)_test,$(call tests_in,unit))
endif

# With QUICK=1, each guest runs what only a guest can, and what differs most there.
QUICK_IN_6.1 := $(filter-out peers% basic%,$(patsubst tests/kernel/%_test.c,%,$(wildcard tests/kernel/*_test.c))) changed_code \
	explain inside threads tracepoints
QUICK_IN_6.12 := changes machine_stacks recipe
QUICK_IN_6.1-arm64 := frames leaks markers passing programs values
quick_in = $(filter $(QUICK_IN_$1:%=\%/%_test) %_arm64_test,$(GUEST_TESTS))
tests_for_guest = $(if $(and $(QUICK),$(QUICK_IN_$1)),$(call quick_in,$1),$(GUEST_TESTS))

# $(call with_probetop,TESTS): the tests, and what they run.
with_probetop = $1 fixtures $(if $(call tracing_in,$1),$(BUILD)/probetop)
tracing_in = $(filter-out $(call tests_in,unit),$1)

# $(call run_here,LOGS,TESTS[,VARIABLES]). Under sudo's variables, probetop would launch every command as the invoking user.
run_here = mkdir -p build/logs/$1 && \
	$(if $(and $(AS_ROOT),$(call tracing_in,$2)),$(AS_ROOT) env -u SUDO_UID -u SUDO_GID -u SUDO_USER "PATH=$$PATH" \
	$(ONLY:%=ONLY='%')) $3 tests/run -j $(JOBS) build/logs/$1 $2

KERNELS := 6.1 6.12
# A guest takes one CPU, so test-all runs these checks beside all the others. The two halves take about as long.
FIRST_LANE := check-6.1 check-portable
GUEST_CHECKS := $(if $(filter x86_64,$(HOST_ARCH)),check-arm64) $(KERNELS:%=check-%)
# Only `max` has AVX2 on x86-64, and signs return addresses on arm64.
CPU ?= max

.PHONY: test-programs guest-programs check check-address check-newest $(GUEST_CHECKS) test test-all
test-programs: $(call with_probetop,$(HOST_TESTS))
guest-programs: $(call with_probetop,$(GUEST_TESTS))

# One build's tests on this machine or in one guest, with no set-up.
check: test-programs
	$(Q)$(if $(HOST_TESTS),$(call run_here,$(or $(SANITIZE),native),$(HOST_TESTS)))

check-address:
	$(Q)$(MAKE) check SANITIZE=address

$(KERNELS:%=check-%) check-newest: private GUEST = $*$(CROSS:%=-%)
$(KERNELS:%=check-%) check-newest: check-%: guest-programs
	$(Q)$(if $(GUEST_TESTS),tests/guest/check $(CPU:%=--cpu %) $(if $(QUICK),,--timeout 3600) \
		$(GUEST) build/logs/$(GUEST) $(call tests_for_guest,$(GUEST)))

check-arm64:
	$(Q)$(MAKE) check-6.1 ARCH=arm64

# Before test-all, a failed test does not stop the rest: it is in the total at the end.
test:
	$(Q).make/setup build test
	$(Q)rm -rf build/logs
	$(Q)$(MAKE) $(PARALLEL) test-programs
	$(Q)$(MAKE) check; $(if $(filter test-all,$(MAKECMDGOALS)),true,tests/run --total build/logs/native)

test-all: test
	$(Q).make/setup guest cross matrix portable
	$(Q)$(MAKE) $(PARALLEL) guest-programs
	$(Q)$(MAKE) $(PARALLEL) test-programs SANITIZE=address QUICK=1
	$(Q)$(if $(filter check-arm64,$(GUEST_CHECKS)),$(MAKE) $(PARALLEL) guest-programs ARCH=arm64)
	$(Q)status=0; \
		$(MAKE) check-address QUICK=1 || status=1; \
		$(MAKE) --keep-going -j1 $(FIRST_LANE) QUICK=1 & first=$$!; \
		$(MAKE) --keep-going -j1 $(filter-out $(FIRST_LANE),$(GUEST_CHECKS) $(QUICK_MATRIX_CHECKS)) QUICK=1 || status=1; \
		wait $$first || status=1; \
		tests/run --total build/logs/* && exit $$status
