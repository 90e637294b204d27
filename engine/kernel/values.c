#include "engine/kernel/values.h"

#include <inttypes.h>

#include "bpf/kernel_sites.h"
#include "engine/system/arrays.h"
#include "symbols/kernel/print_format.h"
#include "symbols/kernel/syscalls.h"
#include "symbols/values/convention.h"
#include "symbols/values/meanings.h"

#define REARRANGED "in a clone whose arguments the compiler rearranged"

typedef struct {
	Speller speller;
	KernelFrames *names;
} SymbolSpeller;

typedef struct {
	KernelBtf *btf;
	const char *module;
} KernelTypes;

static Type *find_type(const ValueScope *scope, const char *name, GPtrArray *known)
{
	const KernelTypes *types = scope->program;

	return types->btf ? kernel_btf_type_named(types->btf, types->module, name, known) : NULL;
}

static bool find_task(const ValueScope *scope, const char *name, Variable *variable)
{
	const KernelTypes *types = scope->program;
	Type *pointer = types->btf && g_str_equal(name, "curtask")
	                    ? kernel_btf_type_spelt(types->btf, "struct task_struct *")
	                    : NULL;

	*variable = (Variable){"curtask", ROLE_OTHER, pointer,
	                       .location = location_of((Piece){.chain = {.base = BASE_TASK, .bits = 64}})};
	return pointer;
}

static bool is_length(const Variable *variable)
{
	return variable->name && variable->type->kind == TYPE_INTEGER &&
	       g_regex_match_simple("^(count|n|nbytes|bytes|.*len|.*length|.*size|.*siz)$", variable->name, 0, 0);
}

/* Characters that come with a length are a buffer: no NUL ends them, and they may not be written yet. */
static void show_buffers_as_addresses(GArray *variables, GPtrArray *pool)
{
	for (guint i = 0; i + 1 < variables->len; i++) {
		Variable *variable = &g_array_index(variables, Variable, i);

		if (variable->type->kind != TYPE_POINTER || variable->type->target->kind != TYPE_CHARACTER ||
		    !variable->name || strstr(variable->name, "name") || strstr(variable->name, "path") ||
		    !(is_length(variable + 1) || strstr(variable->name, "buf")))
			continue;
		variable->type = type_new(pool, TYPE_POINTER, sizeof(void *));
		variable->type->target = type_new(pool, TYPE_INTEGER, 1);
	}
}

static void add_prototype(ValueScope *scope, const Prototype *prototype, const Place *place, GPtrArray *pool)
{
	ARRAY_FOREACH (const Member, parameter, prototype->parameters)
		g_array_append_vals(
			scope->variables,
			&(Variable){.name = parameter->name, .role = ROLE_PARAMETER, .type = parameter->type}, 1);
	if (prototype->result)
		g_array_append_vals(scope->variables, &(Variable){.role = ROLE_RESULT, .type = prototype->result}, 1);
	else
		scope->no_result = "It is declared void.";
	show_buffers_as_addresses(scope->variables, pool);
	convention_locate(scope->variables, LANGUAGE_C);
	if (place->kind == PLACE_ENTRY) {
		scope->convention = prototype->is_variadic ? &processor_facts()->c : NULL;
		return;
	}
	ARRAY_FOREACH (Variable, variable, scope->variables)
		variable->location = location_of(piece_unreadable(REARRANGED));
}

ValuePlan *kernel_function_plan(KernelBtf *btf, const Point *function, const Place *place, const Spec *spec,
                                bool show_defaults, GError **error)
{
	g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
	g_autoptr(GPtrArray) pool = type_pool_new();
	ValueScope scope = {
		.owner = function->name,
		.variables = variables,
		.is_entry = true,
		.is_kernel = true,
		.find_global = find_task,
		.find_type = find_type,
		.program = &(KernelTypes){btf, function->module},
	};
	Prototype prototype;

	if (kernel_btf_prototype(btf, function, &prototype)) {
		add_prototype(&scope, &prototype, place, pool);
		g_array_unref(prototype.parameters);
	} else if (place->kind == PLACE_ENTRY) {
		scope.advice = "BTF does not describe it, or does not tell it from a namesake.";
		scope_add_undescribed(&scope, &processor_facts()->c);
	} else {
		scope.advice = scope.no_result =
			"It is a clone whose arguments the compiler rearranged; only registers can be read.";
	}
	return value_plan_build(&scope, spec, show_defaults, error);
}

static bool is_handed_over(const Value *value, guint parameters)
{
	const CallingConvention *convention = &processor_facts()->c;

	if (value->unreadable || value->fetch.base != BASE_REGISTER || value->moment == MOMENT_ELSEWHERE)
		return true;
	return (value->moment ? value->moment == MOMENT_RETURN : value->at_return) &&
	               !value->fetch.starts_at_entry
	           ? value->fetch.base_register == (uint8_t)convention->results[0]
	           : memchr(convention->arguments, value->fetch.base_register, parameters) != NULL;
}

static bool fits_register(const Type *type)
{
	return type->kind != TYPE_RECORD && type->size <= sizeof(uint64_t);
}

bool kernel_function_suits_trampoline(KernelBtf *btf, const Point *function, const Place *place,
                                      const ValuePlan *plan)
{
	Prototype prototype;

	if (place->kind != PLACE_ENTRY || !kernel_btf_prototype(btf, function, &prototype))
		return false;

	g_autoptr(GArray) parameters = prototype.parameters;
	bool suits = parameters->len <= TRAMPOLINE_ARGUMENTS && !prototype.is_variadic &&
	             (!prototype.result || fits_register(prototype.result));

	ARRAY_FOREACH (const Member, parameter, parameters)
		suits &= fits_register(parameter->type);
	for (guint i = 0; suits && plan && i < plan->values->len; i++)
		suits = is_handed_over(&g_array_index(plan->values, Value, i), parameters->len);
	return suits;
}

static void append_symbol(Speller *speller, uint64_t address, GString *out)
{
	kernel_frames_append_symbol(((SymbolSpeller *)speller)->names, address, out);
}

static void append_ipv4(G_GNUC_UNUSED Speller *speller, uint64_t number, GString *out)
{
	for (int byte = 0; byte < 4; byte++)
		g_string_append_printf(out, byte ? ".%u" : "%u", (uint8_t)(number >> byte * 8));
}

static Speller *speller_new(void (*append)(Speller *, uint64_t, GString *), KernelFrames *names)
{
	SymbolSpeller *speller = g_atomic_rc_box_new(SymbolSpeller);

	*speller = (SymbolSpeller){{append, NULL}, names};
	return &speller->speller;
}

/* A system call's arguments all take a word and are said to have no sign, so the declared type comes first.
 */
static Type *scalar_type(const struct tep_format_field *field, uint64_t size, const Type *declared,
                         GPtrArray *pool)
{
	bool is_known =
		declared && declared->kind > TYPE_WORD && declared->kind <= TYPE_POINTER && declared->size <= size;
	Type *type = type_new(pool, is_known ? declared->kind : TYPE_INTEGER, is_known ? declared->size : size);

	type->is_signed = is_known ? declared->is_signed : field->flags & TEP_FIELD_IS_SIGNED;
	type->target = is_known ? declared->target : NULL;
	type->meaning = is_known ? declared->meaning : MEANING_NONE;
	type->meaning_needs = is_known ? declared->meaning_needs : NULL;
	type->enumerators = is_known && declared->enumerators ? g_array_ref(declared->enumerators) : NULL;
	return type;
}

static Type *field_type(KernelBtf *btf, const struct tep_format_field *field, GPtrArray *pool)
{
	const Type *declared = kernel_btf_type_spelt(btf, field->type);

	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return type_new(pool, TYPE_INTEGER, sizeof(uint32_t));
	if (!(field->flags & TEP_FIELD_IS_ARRAY))
		return scalar_type(field, field->size, declared, pool);

	Type *array = type_new(pool, TYPE_ARRAY, field->size);

	array->target = scalar_type(
		field, declared && declared->size ? declared->size : MAX(field->elementsize, 1), declared, pool);
	return array;
}

static void follow_print_format(const PrintFormat *format, const char *field, KernelFrames *names, Type *type)
{
	Printing printing = print_format_of(format, field);

	if (printing == PRINTED_AS_IPV4 && type->size == sizeof(uint32_t)) {
		type->kind = TYPE_INTEGER;
		type->speller = speller_new(append_ipv4, NULL);
		type->meaning = MEANING_IP;
	} else if (printing == PRINTED_AS_IPV6 && type->kind == TYPE_ARRAY &&
	           type->size == 4 * sizeof(uint32_t)) {
		type->meaning = MEANING_IP;
	} else if (type->kind > TYPE_POINTER) {
		return;
	} else if (printing == PRINTED_AS_SYMBOL) {
		type->speller = speller_new(append_symbol, names);
	} else if (printing == PRINTED_AS_WORDS) {
		print_format_add_words(format, field, type);
	} else if (printing == PRINTED_IN_HEX && type->kind == TYPE_INTEGER && !type->is_signed) {
		type->kind = TYPE_WORD;
	}
}

static Meaning field_meaning(const struct tep_event *event, const char *field, guint index)
{
	if (g_str_has_suffix(event->system, "syscalls") && g_str_equal(field, "ret"))
		return MEANING_RESULT;
	if (g_str_equal(event->system, "syscalls") && g_str_has_prefix(event->name, "sys_enter_"))
		return meaning_of_argument(event->name + strlen("sys_enter_"), index);
	return g_str_equal(event->system, "signal") && g_str_equal(field, "sig") ? MEANING_SIGNAL : MEANING_NONE;
}

static Location field_location(const struct tep_format_field *field)
{
	bool is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC;

	if (is_dynamic && (!strstr(field->type, "loc char") || field->flags & TEP_FIELD_IS_RELATIVE))
		return location_of(piece_unreadable("an array of varying length"));
	return location_of(piece_at(BASE_RECORD, 0, field->offset));
}

ValuePlan *tracepoint_plan(KernelBtf *btf, KernelFrames *names, const Point *point,
                           const Tracepoint *tracepoint, const Spec *spec, bool show_defaults, GError **error)
{
	g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
	g_autoptr(GPtrArray) pool = type_pool_new();
	g_autoptr(PrintFormat) format = print_format_new(tracepoint);
	ValueScope scope = {
		.owner = point->name,
		.variables = variables,
		.no_result = "It is a tracepoint.",
		.is_kernel = !g_str_equal(tracepoint->event->system, "syscalls"),
		.find_global = find_task,
		.find_type = find_type,
		.program = &(KernelTypes){btf, NULL},
	};

	for (const struct tep_format_field *field = tracepoint_fields(tracepoint); field; field = field->next) {
		Variable variable = {
			.name = field->name,
			.role = ROLE_PARAMETER,
			.type = field_type(btf, field, pool),
			.location = field_location(field),
			.is_record_offset = field->flags & TEP_FIELD_IS_DYNAMIC,
		};

		/* The kernel prints every argument of a system call in hexadecimal. */
		if (!g_str_equal(tracepoint->event->system, "syscalls"))
			follow_print_format(format, field->name, names, variable.type);
		variable.type->meaning =
			field_meaning(tracepoint->event, field->name, variables->len) ?: variable.type->meaning;
		g_array_append_val(variables, variable);
	}
	show_buffers_as_addresses(variables, pool);
	return value_plan_build(&scope, spec, show_defaults, error);
}

static void add_in_register(GArray *variables, const char *name, Role role, Type *type, int number)
{
	g_array_append_vals(variables,
	                    &(Variable){name, role, type, .location = location_of(piece_in_register(number))}, 1);
}

static Type *signed_type(uint64_t size, GPtrArray *pool)
{
	Type *type = type_new(pool, TYPE_INTEGER, size);

	type->is_signed = true;
	return type;
}

/* The kernel declares most addresses as `unsigned long`, and some descriptors too. */
static Type *argument_type(KernelBtf *btf, const Syscall *call, const struct tep_format_field *field,
                           guint index, GPtrArray *pool)
{
	static const char *const addresses[] = {"addr",  "start", "brk",     "new_addr",
	                                        "newsp", "tls",   "shmaddr", NULL};
	Type *type =
		g_str_equal(field->name, "fd") ? signed_type(sizeof(int), pool) : field_type(btf, field, pool);

	if (g_strv_contains(addresses, field->name) &&
	    (type->kind == TYPE_INTEGER || (type->target && type->target->kind == TYPE_CHARACTER)))
		return scope_word_type();
	type->meaning = meaning_of_argument(call->name, index) ?: type->meaning;
	return type;
}

/* Such a result stays a signed number, so that `retval < 0` means the same for every system call. */
static void append_address_or_error(G_GNUC_UNUSED Speller *speller, uint64_t number, GString *out)
{
	if ((int64_t)number < 0)
		g_string_append_printf(out, "%" PRId64, (int64_t)number);
	else
		g_string_append_printf(out, "0x%" PRIx64, number);
}

ValuePlan *syscall_plan(KernelBtf *btf, int tracefs, const Point *point, const Spec *spec, bool show_defaults,
                        GError **error)
{
	const Syscall *call = syscall_of_point(point);
	g_autoptr(Tracepoint) entry = syscall_read_entry(tracefs, call);
	const CallingConvention *convention = &processor_facts()->syscall;
	g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
	g_autoptr(GPtrArray) pool = type_pool_new();
	ValueScope scope = {
		.owner = point->name,
		.variables = variables,
		.find_global = find_task,
		.find_type = find_type,
		.program = &(KernelTypes){btf, NULL},
	};
	Type *result = signed_type(call->number == SYSCALL_COMPAT ? sizeof(int) : sizeof(long), pool);

	for (const struct tep_format_field *field = entry ? tracepoint_fields(entry) : NULL;
	     field && variables->len < convention->argument_count; field = field->next)
		add_in_register(variables, field->name, ROLE_PARAMETER,
		                argument_type(btf, call, field, variables->len, pool),
		                convention->arguments[variables->len]);
	show_buffers_as_addresses(variables, pool);
	if (!entry && call->number != SYSCALL_COMPAT) {
		scope.advice = "tracefs does not describe its arguments.";
		for (guint i = 0; i < convention->argument_count; i++)
			add_in_register(variables, NULL, ROLE_PARAMETER, scope_word_type(), convention->arguments[i]);
	}
	if (call->number < 0)
		add_in_register(variables, "number", ROLE_LOCAL, signed_type(sizeof(int), pool),
		                processor_facts()->syscall_number);
	result->meaning = MEANING_RESULT;
	if (g_strv_contains((const char *const[]){"brk", "mmap", "mremap", "shmat", NULL}, call->name))
		result->speller = speller_new(append_address_or_error, NULL);
	add_in_register(variables, NULL, ROLE_RESULT, result, convention->results[0]);
	return value_plan_build(&scope, spec, show_defaults, error);
}
