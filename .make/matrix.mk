# `make matrix`: probetop on what other compilers build. docs/toolchains.md describes it.

SEED ?= 1
CORPUS := $(BUILD)/tests/matrix/corpus
MATRIX_TESTS := $(call tests_in,matrix)

$(CORPUS)/generate $(CORPUS)/corpus_test: %: %.o $(filter-out %/generate.o,$(call helpers_of,matrix/corpus/)) \
		$(BUILD)/tests/libsupport.a
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

.PHONY: matrix matrix-programs check-corpus
matrix-programs: $(MATRIX_TESTS) $(BUILD)/probetop

check-corpus: $(CORPUS)/generate $(CORPUS)/corpus_test $(BUILD)/probetop
	$(Q)$(if $(CROSS_CELLS),$(MAKE) $(PARALLEL) ARCH=arm64)
	$(Q)mkdir -p build/matrix && $(CORPUS)/generate build/matrix $(SEED)
	$(Q)JOBS=$(JOBS) tests/matrix/corpus/run build/matrix $(CELLS:%='%')
	$(Q)tests/run build/logs/corpus $(CORPUS)/corpus_test; status=$$?; cat build/matrix/table.md; exit $$status

CROSS_CELLS = $(and $(filter x86_64,$(HOST_ARCH)),$(filter %.arm64,$(shell LIST=1 tests/matrix/corpus/run - $(CELLS:%='%'))))

matrix:
	$(Q).make/setup build test matrix
	$(Q)$(MAKE) $(PARALLEL) matrix-programs
	$(Q)tests/run -j $(JOBS) build/logs/matrix $(MATRIX_TESTS)
