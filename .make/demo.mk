# `make demo`: from a fresh checkout to the console, tracing the workload in tests/demo/.

$(OUT)/demo/bookshop: $(wildcard tests/demo/*.[ch])
	$(call step,CC)
	$(Q)$(FIXTURE_CC) $(FIXTURE_FLAGS) -fno-inline -fno-optimize-sibling-calls -fno-ipa-sra -fno-ipa-cp \
		-o $@ $(filter %.c,$^)

.PHONY: demo
demo:
	$(Q).make/setup build
	$(Q)$(MAKE) $(PARALLEL) all $(OUT)/demo/bookshop
	$(AS_ROOT) $(BUILD)/probetop --stacks index_find --stacks 'handle_*' -- $(OUT)/demo/bookshop

# `make picture`: the screen at the top of the README.
.PHONY: picture
picture:
	$(Q).make/setup build test picture
	$(Q)$(MAKE) $(PARALLEL) all
	$(AS_ROOT) .make/picture $(BUILD)/probetop docs/console.svg
