# Files that are built into the program, and that the compiler's dependency lists therefore miss.
$(BUILD)/engine/export/svg.o: engine/export/flame.js

# Each job becomes {"NAME", "TEXT"}. The folder is a prerequisite so that a removed job is noticed.
$(BUILD)/engine/jobs/library.o $(OUT)/lint/engine/jobs/library.c.ok: $(OUT)/generated/bundled_jobs.h
$(OUT)/generated/bundled_jobs.h: jobs $(sort $(wildcard jobs/*.job))
	$(call step,LIST)
	$(Q)for job in $(filter %.job,$^); do \
		echo "{\"$$(basename $$job .job)\"," && sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $$job && echo '},'; \
	done >$@
