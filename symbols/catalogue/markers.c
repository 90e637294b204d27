#include "symbols/catalogue/markers.h"

#include "symbols/dwarf/source.h"
#include "symbols/elf/cursor.h"
#include "symbols/elf/file.h"
#include "symbols/spec/spec.h"
#include "symbols/text.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

/* A note holds three addresses (site, base, semaphore) and then three strings (provider, name, operands). */
static void read_site(GHashTable *markers, Module *module, Cursor cursor)
{
	size_t word = gelf_getclass(module_elf(module)) == ELFCLASS64 ? 8 : 4;
	Place place = {.kind = PLACE_INSIDE, .address = cursor_number(&cursor, word)};
	uint64_t noted_base = cursor_number(&cursor, word);
	GElf_Shdr base;

	place.semaphore = cursor_number(&cursor, word);
	const char *provider = cursor_string(&cursor), *name = cursor_string(&cursor);

	place.marker_arguments = cursor_string(&cursor);
	/* The linker zeroes the site of a function that it discards. */
	if (cursor.failed || place.address == 0 || !*provider || !*name)
		return;
	/* Prelinking moves the sections but leaves the notes as they were. */
	if (noted_base && elf_section_named(module_elf(module), ".stapsdt.base", &base)) {
		place.address += base.sh_addr - noted_base;
		place.semaphore += place.semaphore ? base.sh_addr - noted_base : 0;
	}
	if (!module_is_code(module, place.address))
		return;
	g_autofree char *raw = g_strconcat(provider, ":", name, NULL);
	g_autofree char *full = text_escape(raw);
	GArray *places = g_hash_table_lookup(markers, full);

	if (!places)
		g_hash_table_insert(markers, g_steal_pointer(&full),
		                    places = g_array_new(FALSE, FALSE, sizeof(Place)));
	g_array_append_val(places, place);
}

/* Operands are SIZE@WHERE: a negative size is signed, and one with an f is a float. */
static GArray *describe_operands(const char *operands, GStringChunk *text)
{
	GArray *parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
	g_auto(GStrv) words = g_strsplit(operands, " ", -1);

	for (char **word = words; *word; word++) {
		char *rest;
		int64_t size = g_ascii_strtoll(*word, &rest, 10);

		if (!strchr(*word, '@') || size < -16 || size > 16)
			continue;
		g_autofree char *name = g_strdup_printf("arg%u", parameters->len);
		g_autofree char *type = g_strdup_printf(*rest == 'f' ? "float%d"
		                                        : size < 0   ? "int%d_t"
		                                                     : "uint%d_t",
		                                        8 * (int)ABS(size));
		Parameter parameter = {g_string_chunk_insert(text, name), g_string_chunk_insert(text, type)};

		g_array_append_val(parameters, parameter);
	}
	return parameters;
}

static void add_marker(PointList *list, Module *module, Point point, const GArray *places)
{
	const Place *first = (const Place *)(void *)places->data;
	g_autoptr(GStringChunk) text = g_string_chunk_new(256);
	g_autoptr(GArray) parameters = describe_operands(first->marker_arguments, text);
	g_autoptr(GString) signature = g_string_append_c(g_string_new(point.name), '(');
	g_autofree char *spec = spec_spell_point(
		&(Spec){.kind = POINT_USDT, .module = (char *)list->module, .pattern = (char *)point.name});
	SourcePosition position =
		list->detailed ? source_of_address(module, first->address) : (SourcePosition){0};

	point.parameters = (const Parameter *)(void *)parameters->data;
	point.parameter_count = parameters->len;
	for (guint i = 0; i < parameters->len; i++)
		g_string_append_printf(signature, "%s%s %s", i > 0 ? ", " : "", point.parameters[i].type,
		                       point.parameters[i].name);
	point.signature = g_string_append_c(signature, ')')->str;
	point.spec = spec;
	point.file = position.file;
	point.line = position.line;
	point.places = first;
	point.place_count = places->len;
	point_list_add(list, &point);
}

void markers_add(PointList *list, Module *module, const char *obstacle)
{
	Elf_Data *notes = elf_section_data(elf_section_named(module_elf(module), ".note.stapsdt", NULL));
	g_autoptr(GHashTable) markers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
	GHashTableIter iterator;
	GElf_Nhdr note;
	size_t owner, contents;
	void *name, *places;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &owner, &contents)) > 0;) {
		Elf_Data data = {.d_buf = (char *)notes->d_buf + contents, .d_size = note.n_descsz};

		if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof NOTE_OWNER &&
		    memcmp((char *)notes->d_buf + owner, NOTE_OWNER, sizeof NOTE_OWNER) == 0)
			read_site(markers, module, cursor_at(module_elf(module), &data, 0));
	}
	g_hash_table_iter_init(&iterator, markers);
	while (g_hash_table_iter_next(&iterator, &name, &places))
		add_marker(list, module, (Point){.kind = POINT_USDT, .name = name, .obstacle = obstacle}, places);
}
