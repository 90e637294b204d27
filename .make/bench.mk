# `make bench` prints the tables of docs/performance.md. T picks programs and ONLY picks cases, as for tests.

BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(call native,$(sort $(wildcard tests/bench/*_bench.c))))
$(BENCH_PROGRAMS): $(BUILD)/%: $(BUILD)/%.o $(call helpers_of,bench/) $(TEST_LIBRARIES)
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

.PHONY: bench bench-programs
bench-programs: $(BENCH_PROGRAMS) $(BUILD)/probetop fixtures

bench:
	$(Q).make/setup build test guest bench $(if $(BPFTRACE),,peer)
	$(Q)$(MAKE) $(PARALLEL) bench-programs >&2
	$(Q)$(AS_ROOT) env $(if $(BPFTRACE),BPFTRACE='$(BPFTRACE)') $(if $(ONLY),ONLY='$(ONLY)') \
		tests/bench/run $(call chosen,$(BENCH_PROGRAMS))
