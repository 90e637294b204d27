elf.seeds = $(addprefix $(FIXTURE_DIR)/,folded names-clang panel marked libversions.so)
