code.seeds = $(addprefix $(FIXTURE_DIR)/,arguments arguments-O0 arguments-clang foundations objects)
