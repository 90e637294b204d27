python.seeds = $(FIXTURE_DIR)/libpretender.so
