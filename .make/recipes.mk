# The recipes in docs/ are written for the demo's workload.
ifeq ($(CROSS),)
test-programs guest-programs: $(OUT)/demo/bookshop
endif
