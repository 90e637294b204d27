# `make portable`: one static file for each processor, from the same objects as the usual program.

PORTABLE := $(OUT)/portable/probetop
# libmicrohttpd's own list would bring GnuTLS.
PORTABLE_LIBRARIES = -lmicrohttpd $(shell $(PKG_CONFIG) --static --libs $(filter-out libmicrohttpd,$(PACKAGES))) $(LIBRARIES)
PORTABLE_WRAPS := dlopen getenv setlocale __open_nocancel
tls_symbols = $(sort $(filter gnutls_%,$(shell nm -u $$($(CC) -print-file-name=libmicrohttpd.a) 2>/dev/null)))

.PHONY: portable portable-file
portable:
	$(Q).make/setup build portable $(if $(filter x86_64,$(HOST_ARCH)),cross)
	$(Q)$(MAKE) $(PARALLEL) portable-file
	$(Q)$(if $(filter x86_64,$(HOST_ARCH)),$(MAKE) $(PARALLEL) portable-file ARCH=arm64)
portable-file: $(PORTABLE)

# It comes last and as a library, so that it is linked only where elfutils lacks its functions.
SEARCH_TREES := $(OUT)/portable/search_trees.o

# The map says which libraries went in.
$(PORTABLE): $(OUT)/tui/main.o $(OUT)/portable/runtime.o $(OUT)/portable/data.s $(OUT)/libprobetop.a \
		$(if $(filter x86_64,$(ARCH)),$(OUT)/portable/zydis.a) $(SEARCH_TREES)
	$(call step,LINK)
	$(Q)$(call write_build_name,$(comma) portable)
	$(Q)$(CC) -static -s -fuse-ld=lld -o $@ $(filter-out $(SEARCH_TREES),$^) $@.name.c $(PORTABLE_WRAPS:%=-Wl,--wrap=%) \
		$(tls_symbols:%=-Wl,--defsym=%=no_tls) $(PORTABLE_LIBRARIES) \
		-Wl,--start-lib $(SEARCH_TREES) -Wl,--end-lib,--gc-sections,-Map=$@.map

comma := ,

$(OUT)/portable/data.s: portable/write-data
	$(call step,LIST)
	$(Q)$< >$@

ZYDIS_PARTS := Decoder DecoderData SharedData Register
$(OUT)/portable/zydis.a: portable/zydis-source
	$(call step,CC)
	$(Q)source=$$($<) && cd $(@D) && \
		$(CC) -O2 -DNDEBUG -DZYDIS_DISABLE_ENCODER -I"$$source/include" -I"$$source/src" \
			-c $(ZYDIS_PARTS:%="$$source/src/%.c") && \
		$(AR) rcs $(@F) $(ZYDIS_PARTS:%=%.o)

ROOTS_TEST := $(OUT)/tests/matrix/portable/roots_test
OLD_KERNEL_TESTS := $(OUT)/tests/tracing/basic_test $(OUT)/tests/kernel/basic_kernel_test

$(ROOTS_TEST): %: %.o $(TEST_LIBRARIES)
	$(call step,LINK)
	$(Q)$(LINK) -lcmocka

.PHONY: check-portable check-roots check-5.10
check-portable:
	$(Q)$(MAKE) $(PARALLEL) $(PORTABLE) $(ROOTS_TEST) $(OLD_KERNEL_TESTS) fixtures
	$(Q)status=0; \
		$(MAKE) --keep-going -j1 check-roots check-5.10 || status=1; \
		$(if $(filter x86_64,$(HOST_ARCH)),$(MAKE) check-5.10 ARCH=arm64 || status=1;) \
		exit $$status

check-roots: $(PORTABLE) $(ROOTS_TEST) fixtures
	$(Q)$(call run_here,roots,$(ROOTS_TEST),TESTED_PROBETOP='$(abspath $(PORTABLE))')

check-5.10: $(PORTABLE) $(OLD_KERNEL_TESTS) fixtures
	$(Q)TESTED_PROBETOP='$(abspath $(PORTABLE))' tests/guest/check $(CPU:%=--cpu %) 5.10$(CROSS:%=-%) \
		build/logs/5.10$(CROSS:%=-%) $(OLD_KERNEL_TESTS)
