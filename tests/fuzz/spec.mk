spec_fuzz.objects = $(BUILD)/tests/unit/condition_machine.o
