# The names of the system calls that the compiler's kernel headers have a number for.
$(BUILD)/symbols/kernel/syscalls.o: $(OUT)/generated/syscall_names.h

$(OUT)/generated/syscall_names.h: | $(OUT)/generated/checked
	$(call step,LIST)
	$(Q)$(CC) $(CPPFLAGS) -dM -E -include asm/unistd.h -x c /dev/null -o $@.macros
	$(Q)sed -nE '/__NR_(syscalls|arch_specific_syscall) /d; s/^#define __NR_([a-z0-9_]+) .*/SYSCALL(\1)/p' \
		$@.macros | sort >$@
