# `make matrix`: probetop on what other compilers build, and built by them. docs/toolchains.md describes it.

SEED ?= 1
ifdef QUICK
CELLS ?= gcc-*.O2.x86_64 gcc-newest.O2-stripped.* clang-newest.O3-*hardened.* clang-oldest.O0.* \
	go-newest.cgo.* go-newest.cgo-stripped.x86_64 go-oldest.plain.x86_64 rust-newest.O2.x86_64
BUILDERS ?= clang-newest
GUESTS ?= 6.1 newest
check-sites: export ONLY ?= quick_*
else
BUILDERS ?= clang-13 clang-newest
GUESTS ?= 6.1 6.12 newest $(if $(filter x86_64,$(HOST_ARCH)),6.1-arm64 6.12-arm64 newest-arm64)
endif

CORPUS := $(BUILD)/tests/matrix/corpus
LOADING_TEST := $(BUILD)/tests/matrix/kernels/loading_test
SITES_TEST := $(patsubst %.c,$(BUILD)/%,$(call native,tests/matrix/sites/sites_x86_64_test.c))
PYTHON_TESTS := $(addprefix $(BUILD)/tests/matrix/python/,versions_test guest_test)
ARM64_PYTHON_TEST := build/arm64/tests/matrix/python/guest_test
TOOLCHAIN_TESTS := $(call tests_in,matrix)
CROSS_CELLS = $(and $(filter x86_64,$(HOST_ARCH)), \
	$(filter %.arm64,$(shell LIST=1 tests/matrix/corpus/run - $(CELLS:%='%'))))

$(CORPUS)/generate $(CORPUS)/corpus_test: $(filter-out %/generate.o,$(call helpers_of,matrix/corpus/))
$(CORPUS)/generate $(CORPUS)/corpus_test $(LOADING_TEST): %: %.o $(BUILD)/tests/libsupport.a
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(PACKAGE_LIBS) $(LIBRARIES) -lcmocka

$(SITES_TEST): %: %.o $(TEST_LIBRARIES)
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

$(PYTHON_TESTS): %: %.o $(TEST_LIBRARIES)
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

QUICK_MATRIX_CHECKS := check-corpus check-toolchains check-sites check-kernels check-portable
MATRIX_CHECKS := $(QUICK_MATRIX_CHECKS) $(if $(QUICK),,check-python)
.PHONY: matrix $(MATRIX_CHECKS) corpus-programs toolchain-programs kernels-programs
corpus-programs: $(CORPUS)/generate $(CORPUS)/corpus_test $(BUILD)/probetop
toolchain-programs: $(call with_probetop,$(TOOLCHAIN_TESTS))
kernels-programs: $(LOADING_TEST) $(BUILD)/tests/kernel/functions_test $(BUILD)/probetop \
	$(FIXTURE_DIR)/paths $(FIXTURE_DIR)/reader

check-corpus:
	$(Q)$(MAKE) $(PARALLEL) corpus-programs
	$(Q)$(if $(CROSS_CELLS),$(MAKE) $(PARALLEL) ARCH=arm64)
	$(Q)mkdir -p build/matrix && $(CORPUS)/generate build/matrix $(SEED)
	$(Q)JOBS=$(JOBS) tests/matrix/corpus/run build/matrix $(CELLS:%='%')
	$(Q)tests/run build/logs/corpus $(CORPUS)/corpus_test; status=$$?; cat build/matrix/table.md; exit $$status

check-toolchains:
	$(Q)$(MAKE) $(PARALLEL) toolchain-programs
	$(Q)$(if $(TOOLCHAIN_TESTS),$(call run_here,toolchains,$(TOOLCHAIN_TESTS)))

check-sites:
	$(Q)$(MAKE) $(PARALLEL) $(SITES_TEST) $(BUILD)/probetop
	$(Q)$(if $(SITES_TEST),$(call run_here,sites,$(SITES_TEST)) && grep -h '^|' build/logs/sites/*.log)

check-kernels:
	$(Q)MAKE='$(MAKE) $(PARALLEL)' JOBS=$(JOBS) tests/matrix/kernels/run '$(BUILDERS)' $(GUESTS)

check-python:
	$(Q)$(MAKE) $(PARALLEL) $(PYTHON_TESTS) $(BUILD)/probetop fixtures
	$(Q)$(if $(filter x86_64,$(HOST_ARCH)),$(MAKE) $(PARALLEL) ARCH=arm64 all $(ARM64_PYTHON_TEST))
	$(Q)status=0; \
		$(call run_here,python,$(firstword $(PYTHON_TESTS))) || status=1; \
		tests/guest/check 6.1 build/logs/python-6.1 $(lastword $(PYTHON_TESTS)) || status=1; \
		$(if $(filter x86_64,$(HOST_ARCH)),tests/matrix/python/check-arm64 $(ARM64_PYTHON_TEST) || status=1;) \
		exit $$status

matrix:
	$(Q).make/setup build test guest cross matrix portable
	$(Q)rm -rf build/logs
	$(Q)$(MAKE) --keep-going -j1 $(MATRIX_CHECKS); status=$$?; tests/run --total build/logs/* && exit $$status
