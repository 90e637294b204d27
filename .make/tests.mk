# Test programs: every tests/KIND/NAME_test.c. The folder's other C files are linked into each of them.

TEST_KINDS := unit tracing console kernel
TEST_SOURCES := $(call native,$(wildcard $(TEST_KINDS:%=tests/%/*_test.c)))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(call native,$1))
helpers_of = $(call objects_of,$(filter-out %_test.c,$(wildcard tests/$1*.c)))

$(BUILD)/tests/libsupport.a: $(call objects_of,$(wildcard tests/support/*.c))
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

TEST_PATHS = -DSOURCE_DIRECTORY='"$(CURDIR)"' -DBUILD_DIRECTORY='"$(abspath $(BUILD))"' \
	-DFIXTURE_DIRECTORY='"$(abspath $(FIXTURE_DIR))"'
$(BUILD)/tests/support/files.o: private CPPFLAGS += $(TEST_PATHS)

TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
$(TEST_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/tests/%.o $$(call helpers_of,$$(dir $$*)) \
		$(BUILD)/tests/libsupport.a $(BUILD)/libprobetop.a
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

# T picks programs by any part of their path: `make check T="unit/spec tracing/"`.
chosen = $(if $T,$(sort $(foreach part,$T,$(foreach test,$1,$(if $(findstring $(part),$(test)),$(test))))),$1)
HOST_TESTS := $(call chosen,$(filter-out $(BUILD)/tests/kernel/%,$(TEST_PROGRAMS)))

LOGS = build/logs/$(or $(SANITIZE),native)

.PHONY: test-programs check test
test-programs: $(HOST_TESTS) fixtures $(if $(filter-out $(BUILD)/tests/unit/%,$(HOST_TESTS)),$(BUILD)/probetop)

# One build's tests on this machine, with no set-up.
check: test-programs
	$(Q)tests/run -j $(JOBS) $(LOGS) $(HOST_TESTS)

test:
	$(Q).make/setup build test
	$(Q)rm -rf build/logs
	$(Q)$(MAKE) $(PARALLEL) test-programs
	$(Q)$(MAKE) $(PARALLEL) test-programs SANITIZE=address
	$(Q)status=0; for sanitizer in '' address; do $(MAKE) check SANITIZE=$$sanitizer || status=1; done; \
		tests/run --total build/logs/* && exit $$status
