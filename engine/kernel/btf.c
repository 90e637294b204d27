#include "engine/kernel/btf.h"

#include <bpf/btf.h>
#include <unistd.h>

#include "symbols/kernel/functions.h"
#include "symbols/values/meanings.h"

#define BTF_FOLDER "/sys/kernel/btf"
#define AMBIGUOUS GUINT_TO_POINTER(UINT32_MAX)

/* The BTF of the kernel or of one module, whose ids go on from the kernel's. */
typedef struct {
	struct btf *btf;
	struct btf_dump *dump;
	GString *dumped;
	GHashTable *functions; /* ids by name */
	GHashTable *named;     /* the same for types, once one is asked for */
	GHashTable *spellings; /* these two by id */
	GHashTable *types;
	GPtrArray *pool;
} Unit;

struct KernelBtf {
	Unit *kernel;
	GHashTable *modules; /* Unit, or NULL for one without BTF */
	GString *signature;
	GArray *parameters;
};

G_GNUC_PRINTF(2, 0) static void collect_dump(void *dumped, const char *format, va_list arguments)
{
	g_string_append_vprintf(dumped, format, arguments);
}

static GHashTable *index_names(const struct btf *btf, uint32_t kinds)
{
	GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);
	const struct btf *base = btf__base_btf(btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		char *name = kinds >> btf_kind(type) & 1 ? (char *)btf__name_by_offset(btf, type->name_off) : NULL;

		if (name && *name && !g_hash_table_insert(ids, name, GUINT_TO_POINTER(id)))
			g_hash_table_insert(ids, name, AMBIGUOUS);
	}
	return ids;
}

static uint32_t id_named(GHashTable *ids, const char *name)
{
	void *id = g_hash_table_lookup(ids, name);

	return id == AMBIGUOUS ? 0 : GPOINTER_TO_UINT(id);
}

static Unit *unit_open(const char *name, const Unit *base)
{
	g_autofree char *path = g_build_filename(BTF_FOLDER, name, NULL);
	struct btf *btf = btf__parse_raw_split(path, base ? base->btf : NULL);

	/* The basic tier runs on kernels that describe nothing. */
	if (!btf && !base && access(path, F_OK) != 0)
		btf = btf__new_empty();
	if (!btf)
		return NULL;

	Unit unit = {
		.btf = btf,
		.dumped = g_string_new(NULL),
		.functions = index_names(btf, 1 << BTF_KIND_FUNC),
		.spellings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.types = g_hash_table_new(NULL, NULL),
		.pool = type_pool_new(),
	};

	return g_memdup2(&unit, sizeof(unit));
}

static void unit_close(void *data)
{
	Unit *unit = data;

	if (!unit)
		return;
	g_ptr_array_unref(unit->pool);
	g_hash_table_unref(unit->types);
	g_hash_table_unref(unit->spellings);
	g_clear_pointer(&unit->named, g_hash_table_unref);
	g_hash_table_unref(unit->functions);
	g_string_free(unit->dumped, TRUE);
	btf_dump__free(unit->dump);
	btf__free(unit->btf);
	g_free(unit);
}

KernelBtf *kernel_btf_open(void)
{
	KernelBtf btf = {.kernel = unit_open("vmlinux", NULL)};

	if (!btf.kernel)
		return NULL;
	btf.modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unit_close);
	btf.signature = g_string_new(NULL);
	btf.parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
	return g_memdup2(&btf, sizeof(btf));
}

void kernel_btf_close(KernelBtf *btf)
{
	if (!btf)
		return;
	g_hash_table_unref(btf->modules);
	unit_close(btf->kernel);
	g_string_free(btf->signature, TRUE);
	g_array_unref(btf->parameters);
	g_free(btf);
}

static Unit *unit_of(KernelBtf *btf, const char *module)
{
	if (g_str_equal(module, KERNEL_MODULE))
		return btf->kernel;
	if (!g_hash_table_contains(btf->modules, module))
		g_hash_table_insert(btf->modules, g_strdup(module), unit_open(module, btf->kernel));
	return g_hash_table_lookup(btf->modules, module);
}

static const struct btf_type *find_prototype(const Unit *unit, const Point *function)
{
	uint32_t id =
		unit && !kernel_function_has_namesakes(function) ? id_named(unit->functions, function->name) : 0;

	return id ? btf__type_by_id(unit->btf, btf__type_by_id(unit->btf, id)->type) : NULL;
}

/* ---- As C spells them ---- */

static const char *dump_declaration(Unit *unit, uint32_t id, const char *name)
{
	LIBBPF_OPTS(btf_dump_emit_type_decl_opts, options, .field_name = name);

	if (!unit->dump)
		unit->dump = btf_dump__new(unit->btf, collect_dump, unit->dumped, NULL);
	g_string_truncate(unit->dumped, 0);
	if (unit->dump)
		btf_dump__emit_type_decl(unit->dump, id, &options);
	return unit->dumped->str;
}

static const char *spelling_of(Unit *unit, uint32_t id)
{
	char *spelling = g_hash_table_lookup(unit->spellings, GUINT_TO_POINTER(id));

	if (!spelling) {
		spelling = g_strdup(dump_declaration(unit, id, ""));
		g_hash_table_insert(unit->spellings, GUINT_TO_POINTER(id), spelling);
	}
	return spelling;
}

static void append_declaration(GString *out, Unit *unit, uint32_t id, const char *name)
{
	const char *type = spelling_of(unit, id);

	if (strpbrk(type, "(["))
		g_string_append(out, dump_declaration(unit, id, name));
	else
		g_string_append(g_string_append(g_string_append(out, type), g_str_has_suffix(type, "*") ? "" : " "),
		                name);
}

bool kernel_btf_declare(KernelBtf *btf, Point *function)
{
	Unit *unit = unit_of(btf, function->module);
	const struct btf_type *prototype = find_prototype(unit, function);

	if (!prototype)
		return false;

	GString *signature = g_string_truncate(btf->signature, 0);

	g_array_set_size(btf->parameters, 0);
	append_declaration(signature, unit, prototype->type, function->name);
	g_string_append(signature, btf_vlen(prototype) ? "(" : "(void");
	for (int i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *raw = &btf_params(prototype)[i];
		Parameter parameter = {btf__name_by_offset(unit->btf, raw->name_off), spelling_of(unit, raw->type)};

		g_string_append(signature, i == 0 ? "" : ", ");
		if (!raw->type) {
			g_string_append(signature, "...");
			break;
		}
		append_declaration(signature, unit, raw->type, parameter.name);
		g_array_append_val(btf->parameters, parameter);
	}
	function->signature = g_string_append_c(signature, ')')->str;
	function->parameters = (const Parameter *)(void *)btf->parameters->data;
	function->parameter_count = btf->parameters->len;
	return true;
}

/* ---- For fetching values ---- */

static Type *type_of(Unit *unit, uint32_t id);

static const char *name_at(const Unit *unit, uint32_t offset)
{
	return offset ? btf__name_by_offset(unit->btf, offset) : NULL;
}

static void complete_record(Type *type)
{
	Unit *unit = type->source;
	const struct btf_type *raw = btf__type_by_id(unit->btf, type->key);

	type->members = g_array_new(FALSE, FALSE, sizeof(Member));
	for (uint32_t i = 0; i < btf_vlen(raw); i++) {
		Member member = {
			.name = name_at(unit, btf_members(raw)[i].name_off),
			.type = type_of(unit, btf_members(raw)[i].type),
			.bit_offset = btf_member_bit_offset(raw, i),
			.bit_size = btf_member_bitfield_size(raw, i),
		};

		g_array_append_val(type->members, member);
	}
}

static void fill_enum(const Unit *unit, const struct btf_type *raw, Type *type)
{
	type->kind = TYPE_ENUM;
	type->is_signed = btf_kflag(raw);
	type->enumerators = g_array_new(FALSE, FALSE, sizeof(Enumerator));
	for (int i = 0; i < btf_vlen(raw); i++) {
		Enumerator enumerator = btf_is_enum(raw) ? (Enumerator){name_at(unit, btf_enum(raw)[i].name_off),
		                                                        (uint64_t)btf_enum(raw)[i].val}
		                                         : (Enumerator){name_at(unit, btf_enum64(raw)[i].name_off),
		                                                        btf_enum64_value(&btf_enum64(raw)[i])};

		g_array_append_val(type->enumerators, enumerator);
	}
}

static void fill_type(Unit *unit, const struct btf_type *raw, Type *type)
{
	if (btf_is_int(raw)) {
		type->kind = btf_int_encoding(raw) & BTF_INT_BOOL ? TYPE_BOOLEAN
		             : g_strcmp0(type->name, "char") == 0 ? TYPE_CHARACTER
		                                                  : TYPE_INTEGER;
		type->is_signed = btf_int_encoding(raw) & BTF_INT_SIGNED;
	} else if (btf_is_any_enum(raw)) {
		fill_enum(unit, raw, type);
	} else if (btf_is_ptr(raw) || btf_is_array(raw)) {
		type->kind = btf_is_ptr(raw) ? TYPE_POINTER : TYPE_ARRAY;
		type->target = type_of(unit, btf_is_ptr(raw) ? raw->type : btf_array(raw)->type);
	} else if (btf_is_composite(raw) || btf_is_fwd(raw)) {
		type->kind = TYPE_RECORD;
		type->complete = btf_is_fwd(raw) ? NULL : complete_record;
	}
}

static bool is_plain_alias(const Unit *unit, const struct btf_type *raw)
{
	return btf_is_mod(raw) || (btf_is_typedef(raw) && !meaning_knows_typedef(name_at(unit, raw->name_off)));
}

static Type *type_of(Unit *unit, uint32_t id)
{
	const struct btf_type *raw = btf__type_by_id(unit->btf, id);

	for (; is_plain_alias(unit, raw); raw = btf__type_by_id(unit->btf, id))
		id = raw->type;

	Type *type = g_hash_table_lookup(unit->types, GUINT_TO_POINTER(id));

	if (type)
		return type;
	if (btf_is_typedef(raw)) {
		type = meaning_apply_typedef(name_at(unit, raw->name_off), type_of(unit, raw->type), unit->pool);
		g_hash_table_insert(unit->types, GUINT_TO_POINTER(id), type);
		return type;
	}
	type = type_new(unit->pool, TYPE_UNKNOWN, (uint64_t)MAX(btf__resolve_size(unit->btf, id), 0));
	type->name = name_at(unit, raw->name_off);
	type->source = unit;
	type->key = id;
	g_hash_table_insert(unit->types, GUINT_TO_POINTER(id), type);
	fill_type(unit, raw, type);
	return type;
}

bool kernel_btf_prototype(KernelBtf *btf, const Point *function, Prototype *prototype)
{
	Unit *unit = unit_of(btf, function->module);
	const struct btf_type *raw = find_prototype(unit, function);

	if (!raw)
		return false;
	*prototype = (Prototype){g_array_new(FALSE, FALSE, sizeof(Member)),
	                         raw->type ? type_of(unit, raw->type) : NULL, false};
	for (const struct btf_param *each = btf_params(raw); each < btf_params(raw) + btf_vlen(raw); each++) {
		if (each->type)
			g_array_append_vals(
				prototype->parameters,
				&(Member){.name = name_at(unit, each->name_off), .type = type_of(unit, each->type)}, 1);
		prototype->is_variadic = !each->type;
	}
	return true;
}

/* BTF has the compiler's spellings of the integers, such as `long unsigned int`. */
static Type *integer_spelt(Unit *unit, const char *const *words)
{
	bool is_unsigned = g_strv_contains(words, "unsigned"), is_char = g_strv_contains(words, "char");
	uint64_t size = is_char                           ? 1
	                : g_strv_contains(words, "short") ? 2
	                : g_strv_contains(words, "long")  ? 8
	                                                  : 4;

	if (size == 4 && !is_unsigned && !g_strv_contains(words, "int"))
		return NULL;

	bool is_text = is_char && !is_unsigned && !g_strv_contains(words, "signed");
	Type *type = type_new(unit->pool, is_text ? TYPE_CHARACTER : TYPE_INTEGER, size);

	type->is_signed = !is_unsigned;
	return type;
}

static Type *base_type_spelt(Unit *unit, const char *const *words)
{
	const uint32_t kinds =
		1 << BTF_KIND_STRUCT | 1 << BTF_KIND_UNION | 1 << BTF_KIND_ENUM | 1 << BTF_KIND_TYPEDEF;
	Type *integer = integer_spelt(unit, words);

	if (integer)
		return integer;
	if (!unit->named)
		unit->named = index_names(unit->btf, kinds);
	for (; *words; words++)
		if (id_named(unit->named, *words))
			return type_of(unit, id_named(unit->named, *words));
	return NULL;
}

Type *kernel_btf_type_spelt(KernelBtf *btf, const char *spelling)
{
	g_autofree char *declarator = g_strndup(spelling, strcspn(spelling, "[("));
	g_auto(GStrv) words = g_strsplit_set(declarator, " *", -1);
	Type *type = base_type_spelt(btf->kernel, (const char *const *)words);

	for (const char *star = strchr(declarator, '*'); star; star = strchr(star + 1, '*')) {
		Type *pointer = type_new(btf->kernel->pool, TYPE_POINTER, sizeof(void *));

		pointer->target = type ?: type_of(btf->kernel, 0);
		type = pointer;
	}
	return type;
}

static const char *keyword_of(const struct btf_type *raw)
{
	if (btf_is_composite(raw))
		return btf_is_union(raw) ? "union " : "struct ";
	return btf_is_any_enum(raw) ? "enum " : btf_is_typedef(raw) ? "" : NULL;
}

/* The keyword may be left out. */
static Type *type_named(Unit *unit, const char *name, GPtrArray *known)
{
	uint32_t found = 0;
	bool is_ambiguous = false;

	for (uint32_t id = 1; id < btf__type_cnt(unit->btf); id++) {
		const struct btf_type *raw = btf__type_by_id(unit->btf, id);
		const char *keyword = keyword_of(raw), *own = name_at(unit, raw->name_off);

		if (!keyword || !own)
			continue;

		char *whole = g_strconcat(keyword, own, NULL);

		g_ptr_array_add(known, whole);
		if (!g_str_equal(whole, name) && !g_str_equal(own, name))
			continue;
		is_ambiguous |= found && btf__resolve_size(unit->btf, found) != btf__resolve_size(unit->btf, id);
		found = found ?: id;
	}
	return found && !is_ambiguous ? type_of(unit, found) : NULL;
}

Type *kernel_btf_type_named(KernelBtf *btf, const char *module, const char *name, GPtrArray *known)
{
	return type_named((module ? unit_of(btf, module) : NULL) ?: btf->kernel, name, known);
}

/* In bytes, looking into members that have no name; -1 if there is none. */
static int64_t member_offset(const struct btf *types, uint32_t id, const char *name)
{
	const struct btf_type *type = btf__type_by_id(types, btf__resolve_type(types, id));

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		int64_t within = member->name_off
		                     ? (g_str_equal(btf__name_by_offset(types, member->name_off), name) ? 0 : -1)
		                     : member_offset(types, member->type, name);

		if (within >= 0)
			return btf_member_bit_offset(type, i) / 8 + within;
	}
	return -1;
}

/* Among a CPU's variables; -1 if there is none. From Linux 6.2 to 6.14 the count is in a struct, `pcpu_hot`.
 */
static int64_t per_cpu_offset(const struct btf *types, const char *name, const char *member)
{
	int id = btf__find_by_name_kind(types, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = id > 0 ? btf__type_by_id(types, id) : NULL;

	for (int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(types, place->type);

		if (!g_str_equal(btf__name_by_offset(types, variable->name_off), name))
			continue;

		int64_t within = member ? member_offset(types, variable->type, member) : 0;

		return within < 0 ? -1 : place->offset + within;
	}
	return -1;
}

int64_t kernel_btf_preempt_count_offset(const KernelBtf *btf)
{
	const struct btf *types = btf->kernel->btf;
	int64_t queue = per_cpu_offset(types, "runqueues", NULL);
	int64_t count = MAX(per_cpu_offset(types, "__preempt_count", NULL),
	                    per_cpu_offset(types, "pcpu_hot", "preempt_count"));

	return queue < 0 || count < 0 ? 0 : count - queue;
}
