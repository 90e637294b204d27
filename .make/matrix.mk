# `make matrix`: probetop on what other compilers build. docs/toolchains.md describes it.

MATRIX_TESTS := $(call tests_in,matrix)

.PHONY: matrix matrix-programs
matrix-programs: $(MATRIX_TESTS) $(BUILD)/probetop

matrix:
	$(Q).make/setup build test matrix
	$(Q)$(MAKE) $(PARALLEL) matrix-programs
	$(Q)tests/run -j $(JOBS) build/logs/matrix $(MATRIX_TESTS)
