#include "symbols/kernel/vmlinux.h"

#include <elf.h>
#include <sys/utsname.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"
/* Any function that every kernel has, and has once. */
#define LANDMARK "schedule"

static char *in_hex(const uint8_t *bytes, size_t length)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < length; i++)
		g_string_append_printf(text, "%02x", bytes[i]);
	return g_string_free(text, FALSE);
}

static char *running_build_id(void)
{
	g_autofree char *notes = NULL;
	size_t size = 0;
	Elf64_Nhdr note;

	g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL);
	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));

		size_t owner = at + sizeof(note), contents = owner + ((size_t)note.n_namesz + 3) / 4 * 4;

		at = contents + ((size_t)note.n_descsz + 3) / 4 * 4;
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_descsz > 1 && note.n_namesz == 4 &&
		    memcmp(notes + owner, "GNU", 4) == 0)
			return in_hex((const uint8_t *)notes + contents, note.n_descsz);
	}
	return NULL;
}

static void add_places_under(GPtrArray *paths, const char *folder, const char *release, const char *build_id)
{
	g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2));
	g_ptr_array_add(paths, g_strdup_printf("%s/boot/vmlinux-%s", folder, release));
	g_ptr_array_add(paths, g_strdup_printf("%s/lib/modules/%s/vmlinux", folder, release));
	g_ptr_array_add(paths, g_strdup_printf("%s/lib/modules/%s/build/vmlinux", folder, release));
	g_ptr_array_add(paths, g_strdup_printf("%s/vmlinux-%s", folder, release));
	g_ptr_array_add(paths, g_strdup_printf("%s/vmlinux", folder));
}

static Vmlinux *open_if_running(const char *path, const char *build_id, uint64_t running_landmark)
{
	g_autoptr(Module) module = module_open(path, &(DebugSearch){0}, NULL);
	uint64_t landmark;
	bool indirect;

	if (!module)
		return NULL;

	g_autofree char *own_id = in_hex(module_facts(module)->build_id, module_facts(module)->build_id_length);

	if (!g_str_equal(own_id, build_id) || !module_dwarf(module) ||
	    !module_find_function(module, LANDMARK, false, &landmark, &indirect))
		return NULL;

	Vmlinux vmlinux = {g_steal_pointer(&module), running_landmark - landmark};

	return g_memdup2(&vmlinux, sizeof(vmlinux));
}

Vmlinux *vmlinux_open(const Kallsyms *kallsyms, const char *const *debug_directories)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *build_id = running_build_id();
	uint64_t landmark = kallsyms_address_of(kallsyms, LANDMARK);
	Vmlinux *vmlinux = NULL;
	struct utsname system;

	if (!build_id || !landmark || uname(&system) != 0)
		return NULL;
	for (; debug_directories && *debug_directories; debug_directories++)
		add_places_under(paths, *debug_directories, system.release, build_id);
	add_places_under(paths, SYSTEM_DEBUG_DIRECTORY, system.release, build_id);
	add_places_under(paths, "", system.release, build_id);
	for (guint i = 0; i < paths->len && !vmlinux; i++)
		vmlinux = open_if_running(paths->pdata[i], build_id, landmark);
	return vmlinux;
}

void vmlinux_close(Vmlinux *vmlinux)
{
	if (!vmlinux)
		return;
	module_close(vmlinux->module);
	g_free(vmlinux);
}
