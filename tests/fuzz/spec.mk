$(BUILD)/tests/fuzz/spec_fuzz: $(BUILD)/tests/unit/condition_machine.o
