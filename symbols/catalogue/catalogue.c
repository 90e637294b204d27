#include "symbols/catalogue/catalogue.h"

#include "symbols/catalogue/markers.h"
#include "symbols/dwarf/declare.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/functions/futures.h"
#include "symbols/functions/instances.h"
#include "symbols/functions/namesakes.h"
#include "symbols/functions/twins.h"
#include "symbols/module/advice.h"
#include "symbols/module/download.h"
#include "symbols/module/module_parts.h"
#include "symbols/text.h"

#define CAVEAT_PART                                                                                          \
	"The compiler split this function and may have inlined its start; without debug information, calls "     \
	"through those copies are not seen."
#define CAVEAT_ONLY_PART                                                                                     \
	"Only the later part of this function is out of line, so calls that return early are not seen."

#define CAVEAT_NAMELESS_COPY                                                                                 \
	"One of its copies has lost its symbol and may be only its later part, so some calls may count twice."
#define CAVEAT_INLINED                                                                                       \
	"It is inlined, and the count can be off where the compiler merged, moved or removed its calls."

typedef struct {
	Module *module;
	PointList *list;
	char *obstacle;
	GHashTable *instances; /* NULL without debug information */
	GArray *places;        /* of the point in hand, like the next */
	GPtrArray *aliases;
	GString *name;
} Cataloguer;

static void add_aliases(Cataloguer *cataloguer, const NamedBody *body)
{
	size_t count = symtab_count_aliases(module_symtab(cataloguer->module), body->symbol);

	for (const Symbol *alias = body->symbol + 1; alias < body->symbol + count; alias++) {
		BodyKind kind;

		functions_write_name(cataloguer->module, alias, cataloguer->name, &kind);
		if (alias->indirect == body->symbol->indirect && strcmp(cataloguer->name->str, body->name) != 0)
			g_ptr_array_add(cataloguer->aliases, g_strdup(cataloguer->name->str));
	}
}

static void add_bodies(Cataloguer *cataloguer, const Function *function, BodyKind most,
                       const NamedBody **chief)
{
	for (const GSList *link = function->bodies; link; link = link->next) {
		const NamedBody *body = link->data;
		Place place = {
			.kind = body->symbol->indirect     ? PLACE_RESOLVER
		            : body->kind == BODY_WHOLE ? PLACE_ENTRY
		                                       : PLACE_CLONE,
			.address = body->symbol->address,
		};

		if (body->kind > most)
			continue;
		g_array_append_val(cataloguer->places, place);
		add_aliases(cataloguer, body);
		if (!*chief || body->kind < (*chief)->kind)
			*chief = body;
	}
}

static bool has_part(const Function *function)
{
	for (const GSList *link = function->bodies; link; link = link->next) {
		if (((const NamedBody *)link->data)->kind == BODY_PART)
			return true;
	}
	return false;
}

static bool has_place(const GArray *places, PlaceKind kind)
{
	for (guint i = 0; i < places->len; i++) {
		if (g_array_index(places, Place, i).kind == kind)
			return true;
	}
	return false;
}

static void add_described(Cataloguer *cataloguer, Point *point, Dwarf_Die *die)
{
	g_autoptr(GArray) parameters = die ? declare_parameters(die) : NULL;
	g_autofree char *signature = die ? declare_function(die, point->name, parameters) : NULL;

	point->signature = signature;
	point->parameters = parameters ? (const Parameter *)(void *)parameters->data : NULL;
	point->parameter_count = parameters ? parameters->len : 0;
	g_ptr_array_add(cataloguer->aliases, NULL);
	point->aliases = (const char *const *)cataloguer->aliases->pdata;
	point->places = (const Place *)(void *)cataloguer->places->data;
	point->place_count = cataloguer->places->len;
	point_list_add(cataloguer->list, point);
}

/* Adds to the point's caveat what its figures share with other functions, or leave to a future. */
static char *complete_caveat(Cataloguer *cataloguer, const Point *point, Dwarf_Die *die)
{
	Module *module = cataloguer->module;
	GArray *places = cataloguer->places;
	/* Without debug information, only a second name can show a twin. */
	bool may_have_twins =
		cataloguer->instances || (cataloguer->list->detailed && cataloguer->aliases->len > 0);
	g_autofree char *twins = may_have_twins ? twins_mark_places(module, (Place *)(void *)places->data,
	                                                            places->len, cataloguer->aliases)
	                                        : NULL;
	g_autofree char *future = die ? futures_caveat(module, point->name, die, cataloguer->instances) : NULL;
	g_autofree char *own = point_join_caveats(future, point->caveat);

	return point_join_caveats(twins, own);
}

static void add_function(Cataloguer *cataloguer, const Function *function, const char *spec)
{
	Instances *instances =
		cataloguer->instances ? g_hash_table_lookup(cataloguer->instances, function) : NULL;
	Point point = {.kind = POINT_FUNCTION,
	               .name = function->name,
	               .spec = spec,
	               .file = function->declared.file,
	               .line = function->declared.line,
	               .obstacle = cataloguer->obstacle};
	const NamedBody *chief = NULL;
	Dwarf_Die storage, *die = instances ? &instances->die : NULL;

	g_array_set_size(cataloguer->places, 0);
	g_ptr_array_set_size(cataloguer->aliases, 0);
	add_bodies(cataloguer, function, BODY_CLONE, &chief);
	if (instances)
		g_array_append_vals(cataloguer->places, instances->places->data, instances->places->len);
	if (cataloguer->places->len == 0) {
		add_bodies(cataloguer, function, BODY_PART, &chief);
		point.caveat = CAVEAT_ONLY_PART;
	} else if (!point.file && has_part(function)) {
		point.caveat = CAVEAT_PART;
	}
	if (instances && has_place(instances->places, PLACE_CLONE) && cataloguer->places->len > 1)
		point.caveat = CAVEAT_NAMELESS_COPY;
	else if (instances && has_place(instances->places, PLACE_INLINED))
		point.caveat = CAVEAT_INLINED;
	g_autofree char *symbol = chief ? text_escape(chief->symbol->name) : NULL;

	point.symbol = symbol;
	/* What is described at an indirect function's address is its resolver. */
	if (chief && cataloguer->instances && !chief->symbol->indirect &&
	    scopes_function_at(cataloguer->module, chief->symbol->address, &storage))
		die = &storage;
	g_autofree char *caveat = complete_caveat(cataloguer, &point, die);

	point.caveat = caveat;
	add_described(cataloguer, &point, die);
}

static bool add_functions_with_symbols(Cataloguer *cataloguer, const _Atomic bool *cancelled)
{
	GArray *bodies = functions_bodies(cataloguer->module);

	for (guint i = 0; i < bodies->len; i++) {
		NamedBody *body = &g_array_index(bodies, NamedBody, i);
		const Function *function = functions_of_body(cataloguer->module, body, cataloguer->list->detailed);

		if (cancelled && *cancelled)
			return false;
		if (function->bodies->data == body && function->spec)
			add_function(cataloguer, function, function->spec);
	}
	return true;
}

/* Such a function is spelt without knowing of others like it, so two in files of one name can clash. */
static void add_namesakes_without_symbols(Cataloguer *cataloguer, GPtrArray *namesakes)
{
	for (guint i = 0; i < namesakes->len; i++) {
		const Function *function = namesakes->pdata[i];
		g_autofree char *longer =
			namesakes->len > 1 ? namesakes_spell_by_file(cataloguer->module, function, namesakes) : NULL;

		add_function(cataloguer, function, longer ? longer : function->spec);
	}
}

static void add_functions_without_symbols(Cataloguer *cataloguer)
{
	g_autoptr(GHashTable) by_spec =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter iterator;
	Function *function;
	GPtrArray *namesakes;

	g_hash_table_iter_init(&iterator, cataloguer->instances);
	while (g_hash_table_iter_next(&iterator, (void **)&function, NULL)) {
		if (function->bodies)
			continue;
		namesakes = g_hash_table_lookup(by_spec, function->spec);
		if (!namesakes)
			g_hash_table_insert(by_spec, (char *)function->spec, namesakes = g_ptr_array_new());
		g_ptr_array_add(namesakes, function);
	}
	g_hash_table_iter_init(&iterator, by_spec);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&namesakes))
		add_namesakes_without_symbols(cataloguer, namesakes);
}

static PointList *read_points(Module *module, GHashTable *instances, bool final,
                              const _Atomic bool *cancelled)
{
	g_autofree char *path = text_escape(module->facts.path);
	g_autoptr(PointList) list = point_list_new(module->facts.name, path);
	g_autofree char *obstacle = advice_obstacle(module);
	g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
	g_autoptr(GPtrArray) aliases = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) name = g_string_new(NULL);
	Cataloguer cataloguer = {module, list, obstacle, instances, places, aliases, name};

	list->detailed = final;
	if (!add_functions_with_symbols(&cataloguer, cancelled))
		return NULL;
	if (instances)
		add_functions_without_symbols(&cataloguer);
	markers_add(list, module, obstacle);
	g_autofree char *advice = final ? advice_for(module, instances != NULL) : NULL;

	list->advice = point_list_keep(list, advice);
	return point_list_finish(g_steal_pointer(&list));
}

PointList *catalogue_read_names(Module *module)
{
	bool may_gain_more = download_is_wanted(module) || elf_has_dwarf(module_debug_elf(module));

	return read_points(module, NULL, !may_gain_more, NULL);
}

static PointList *read_details(Module *module, const _Atomic bool *cancelled)
{
	if (!module_dwarf(module))
		return read_points(module, NULL, true, cancelled);
	g_autoptr(GHashTable) instances = instances_find(module, cancelled);

	return instances ? read_points(module, instances, true, cancelled) : NULL;
}

PointList *catalogue_read_details(Module *module, const _Atomic bool *cancelled)
{
	g_autoptr(PointList) list = read_details(module, cancelled);

	return module_notice_loss(module) ? read_details(module, cancelled) : g_steal_pointer(&list);
}
