#include "engine/attach/value_names.h"

#include "engine/kernel/frames.h"
#include "engine/system/arrays.h"
#include "symbols/cgroups/hierarchy.h"
#include "symbols/cgroups/names.h"
#include "symbols/functions/frames.h"
#include "symbols/names.h"
#include "symbols/text.h"
#include "symbols/values/objects.h"

#include <inttypes.h>

#define OUTLINE_LASTS_NS 10000000
#define OUTLINES 16
#define ADDRESS_MASK ((UINT64_C(1) << NOTE_ADDRESS_BITS) - 1)

/* Where a process had files a moment ago. Most pointers are outside them, and cost no more than this look. */
typedef struct {
	uint32_t pid;
	uint64_t time_ns;
	GArray *regions; /* Region, stretched over the whole file */
} Outline;

struct ValueNames {
	ValueNamer namer;
	Programs *programs;
	Spaces *spaces;
	Interpreters *interpreters;
	KernelFrames *kernel;
	const struct event_record *event;
	GHashTable *noted[2]; /* the names of symbols and of callers, by number; NULL for one that has none */
	GHashTable *cgroups;  /* likewise */
	Outline outlines[OUTLINES];
};

static bool find_note(const ValueNames *names, enum note_kind kind, uint64_t number, struct note *note)
{
	struct note_key key = {number, kind};

	return map_lookup(programs_map(names->programs, "value_notes"), &key, note) == 0;
}

static const Region *find_file(ValueNames *names, uint32_t pid, uint64_t time_ns, uint64_t slack_ns,
                               uint64_t address)
{
	Outline *outline = &names->outlines[pid % OUTLINES];

	if (outline->pid != pid || time_ns - outline->time_ns > slack_ns) {
		*outline = (Outline){pid, time_ns, g_array_set_size(outline->regions, 0)};
		spaces_list_files(names->spaces, pid, time_ns, outline->regions);
		ARRAY_FOREACH (Region, region, outline->regions) {
			region->start = region->bias;
			region->end = region->bias + objects_end(region->image->module);
		}
	}
	ARRAY_FOREACH (const Region, region, outline->regions)
		if (region->start <= address && address < region->end)
			return region;
	return NULL;
}

static void append_symbol(const char *name, uint64_t offset, GString *out)
{
	name_append_demangled(out, name);
	if (offset)
		g_string_append_printf(out, "+0x%" PRIx64, offset);
}

static bool append_place(const Region *file, uint64_t address, GString *out)
{
	Module *module = file->image->module;
	uint64_t own = address - file->bias;
	const DataSymbol *object = objects_at(module, own);
	CodeRange code;

	if (object)
		append_symbol(object->name, own - object->address, out);
	else if (module_is_code(module, own) && module_code_range(module, own, &code) && code.symbol)
		append_symbol(code.symbol, own - code.start, out);
	else
		return false;
	return true;
}

static bool append_address(ValueNames *names, uint32_t pid, uint64_t time_ns, uint64_t address, GString *out)
{
	const Region *file = find_file(names, pid, time_ns, 0, address);

	return file && append_place(file, address, out);
}

static char *name_noted(ValueNames *names, bool is_caller, uint64_t number)
{
	g_autoptr(GString) name = g_string_new(NULL);
	struct note note;

	if (!find_note(names, NOTE_ADDRESS, number, &note))
		return NULL;
	if (!is_caller)
		return append_address(names, (uint32_t)note.pid, note.time_ns, number, name) ? g_strdup(name->str)
		                                                                             : NULL;

	uint64_t call = ((note.callers.interpreted ? note.callers.native : number) & ADDRESS_MASK) - 1;
	const Region *file = find_file(names, (uint32_t)note.pid, note.time_ns, 0, call);
	const char *interpreted = file && note.callers.interpreted && names->interpreters
	                              ? interpreters_caller(names->interpreters, file->image, call - file->bias,
	                                                    note.callers.interpreted)
	                              : NULL;

	if (interpreted)
		return g_strdup(interpreted);

	g_autoptr(GArray) frames = file ? frames_at(file->image->module, call - file->bias) : NULL;

	return frames ? g_strdup(g_array_index(frames, SourceFrame, 0).function)
	              : g_strdup_printf("0x%" PRIx64, call + 1);
}

static bool append_noted(ValueNames *names, bool is_caller, uint64_t number, GString *out)
{
	GHashTable *known = names->noted[is_caller];
	void *name;

	if (!g_hash_table_lookup_extended(known, GSIZE_TO_POINTER(number), NULL, &name)) {
		name = name_noted(names, is_caller, number);
		if (g_hash_table_size(known) >= (size_t)2 * NOTES_MAX)
			g_hash_table_remove_all(known);
		g_hash_table_insert(known, GSIZE_TO_POINTER(number), name);
	}
	if (name)
		g_string_append(out, name);
	else if (is_caller)
		g_string_append_printf(out, "0x%" PRIx64, number & ADDRESS_MASK);
	return name || is_caller;
}

static bool append_in_kernel(ValueNames *names, bool is_caller, uint64_t address, GString *out)
{
	size_t start = out->len;

	kernel_frames_append_symbol(names->kernel, address - is_caller, out);
	if (is_caller)
		g_string_truncate(out, start + strcspn(out->str + start, "+"));
	return true;
}

static bool append_thread(const ValueNames *names, uint64_t tid, GString *out)
{
	struct note note;

	if (names->event && names->event->tid == tid)
		memcpy(note.comm, names->event->comm, COMM_BYTES);
	else if (!find_note(names, NOTE_THREAD, tid, &note))
		return false;
	text_append_escaped(out, (const char *)note.comm, strnlen((const char *)note.comm, COMM_BYTES));
	g_string_append_printf(out, " (%" PRIu64 ")", tid);
	return true;
}

static bool append_cgroup(ValueNames *names, uint64_t id, GString *out)
{
	void *name;

	if (!g_hash_table_lookup_extended(names->cgroups, GSIZE_TO_POINTER(id), NULL, &name)) {
		g_autofree char *path = cgroup_find_path(id);

		name = path ? cgroup_name(path) : NULL;
		g_hash_table_insert(names->cgroups, GSIZE_TO_POINTER(id), name);
	}
	if (name)
		text_append_escaped(out, name, strlen(name));
	return name != NULL;
}

static bool append_global(ValueNames *names, uint64_t address, GString *out)
{
	const struct event_record *event = names->event;
	size_t start = out->len;

	if (!event || (int64_t)address <= 0 ||
	    !find_file(names, event->pid, event->time_ns, OUTLINE_LASTS_NS, address))
		return false;
	if (append_address(names, event->pid, event->time_ns, address, g_string_append_c(out, '&')))
		return true;
	g_string_truncate(out, start);
	return false;
}

static bool append_name(ValueNamer *namer, Meaning meaning, uint64_t number, GString *out)
{
	ValueNames *names = (ValueNames *)namer;

	if (meaning == MEANING_POINTER)
		return append_global(names, number, out);
	if (meaning == MEANING_THREAD)
		return append_thread(names, number, out);
	if (meaning == MEANING_CGROUP)
		return append_cgroup(names, number, out);
	if ((int64_t)number < 0)
		return append_in_kernel(names, meaning == MEANING_CALLER, number, out);
	if (meaning == MEANING_SYMBOL && names->event)
		return append_address(names, names->event->pid, names->event->time_ns, number, out);
	return append_noted(names, meaning == MEANING_CALLER, number, out);
}

ValueNames *value_names_new(Programs *programs, Spaces *spaces, Interpreters *interpreters, Store *store)
{
	ValueNames *names = g_new(ValueNames, 1);

	*names = (ValueNames){
		.namer = {append_name},
		.programs = programs,
		.spaces = spaces,
		.interpreters = interpreters,
		.kernel = kernel_frames_new(store, NULL),
		.noted = {g_hash_table_new_full(NULL, NULL, NULL, g_free),
	              g_hash_table_new_full(NULL, NULL, NULL, g_free)},
		.cgroups = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	for (size_t i = 0; i < OUTLINES; i++)
		names->outlines[i].regions = g_array_new(FALSE, FALSE, sizeof(Region));
	return names;
}

void value_names_free(ValueNames *names)
{
	if (!names)
		return;
	for (size_t i = 0; i < OUTLINES; i++)
		g_array_unref(names->outlines[i].regions);
	g_hash_table_unref(names->cgroups);
	g_hash_table_unref(names->noted[0]);
	g_hash_table_unref(names->noted[1]);
	kernel_frames_free(names->kernel);
	g_free(names);
}

ValueNamer *value_names_for(ValueNames *names, const struct event_record *event)
{
	names->event = event;
	return &names->namer;
}

char *value_names_describe_address(ValueNames *names, uint32_t pid, uint64_t time_ns, uint64_t address)
{
	GString *text = g_string_new(NULL);

	if (!append_address(names, pid, time_ns, address, text))
		g_string_printf(text, "0x%" PRIx64, address);
	return g_string_free(text, FALSE);
}
