#include "tui/doctor.h"

#include <sys/utsname.h>

#include "engine/export/table.h"
#include "engine/kernel/abilities.h"
#include "symbols/text.h"

#define NO_VMLINUX                                                                                           \
	"no vmlinux with debug information was found, and none is needed: for lines and inlined frames, "        \
	"install "                                                                                               \
	"the kernel's debug package or give --debug-dir"

static void add_row(Table *table, const char *name, const char *purpose, const char *obstacle)
{
	table_add(table, name, obstacle ? "no" : "yes", obstacle ?: purpose);
}

void doctor_write(const char *const *debug_directories, FILE *out)
{
	g_autoptr(Table) table = table_new("lll");
	g_autofree char *vmlinux = abilities_find_vmlinux(debug_directories);
	g_autofree char *shown_vmlinux = vmlinux ? text_escape(vmlinux) : NULL;
	struct utsname system = {0};
	const char *tier = abilities_load_programs();

	uname(&system);
	fprintf(out, "Linux %s on %s: %s tier\n\n", system.release, system.machine, tier ?: "no");
	for (Ability ability = 0; ability < ABILITIES; ability++)
		add_row(table, ability_name(ability), ability_purpose(ability), ability_obstacle(ability));
	add_row(table, "kernel functions", "can be probed, by the best of those three",
	        abilities_function_obstacle());
	add_row(table, "kernel source lines", shown_vmlinux, vmlinux ? NULL : NO_VMLINUX);
	table_write(table, "", out);
}
