#include "symbols/values/builtins.h"

#define NUMBER(bytes, meant)                                                                                 \
	{                                                                                                        \
		.kind = TYPE_INTEGER, .size = (bytes), .meaning = (meant)                                            \
	}

static Type character = {.kind = TYPE_CHARACTER, .size = 1};

static struct {
	const char *name;
	Type type;
} builtins[] = {
	[BUILTIN_PID] = {"pid", NUMBER(4, MEANING_NONE)},
	[BUILTIN_TID] = {"tid", NUMBER(4, MEANING_NONE)},
	[BUILTIN_COMM] = {"comm", {.kind = TYPE_POINTER, .size = 8, .target = &character}},
	[BUILTIN_DURATION] = {"duration", NUMBER(8, MEANING_DURATION)},
	[BUILTIN_CPU] = {"cpu", NUMBER(4, MEANING_NONE)},
	[BUILTIN_UID] = {"uid", NUMBER(4, MEANING_NONE)},
	[BUILTIN_PPID] = {"ppid", NUMBER(4, MEANING_NONE)},
	[BUILTIN_THREAD] = {"thread", NUMBER(4, MEANING_THREAD)},
	[BUILTIN_CGROUP] = {"cgroup", NUMBER(8, MEANING_CGROUP)},
	[BUILTIN_CALLER] = {"caller", NUMBER(8, MEANING_CALLER)},
	[BUILTIN_ERRNO] = {"errno",
                       {.kind = TYPE_INTEGER, .size = 4, .is_signed = true, .meaning = MEANING_ERRNO}},
};

const char *builtin_name(Builtin builtin)
{
	return builtins[builtin].name;
}

static Piece locate_caller(const ValueScope *scope)
{
	const ProcessorFacts *processor = processor_facts();
	if (!scope->is_entry)
		return piece_unreadable("known only at the entry of a function");
	if (processor->call_push)
		return piece_at(BASE_REGISTER, processor->stack_pointer, 0);
	Piece link = piece_in_register(processor->link_register);
	link.chain.bits = scope->is_kernel ? 64 : processor_address_bits();
	return link;
}

/* The kernel's convention: a result from -4095 to -1 is an error, in an integer and in a pointer alike. */
static void locate_error_in_result(const ValueScope *scope, Variable *variable)
{
	const Variable *result = scope_result(scope);
	const Type *type = result ? result->type : NULL;
	if (!type || !(type->kind == TYPE_POINTER || (type->kind == TYPE_INTEGER && type->is_signed))) {
		variable->location = location_of(piece_unreadable("not told by a result of this type"));
		return;
	}
	Piece piece = location_read(&result->location, 0, (uint8_t)(type->size * 8));
	static Type error = {.kind = TYPE_INTEGER, .size = 8, .is_signed = true, .meaning = MEANING_ERRNO};
	piece.chain.step = STEP_ERROR_OF_RESULT;
	variable->type = &error;
	variable->location = location_of(piece);
}

bool builtin_find(const ValueScope *scope, const char *name, Variable *variable)
{
	Builtin builtin = 0;
	while (builtin < BUILTIN_COUNT && !g_str_equal(name, builtins[builtin].name))
		builtin++;
	if (builtin == BUILTIN_COUNT)
		return false;

	Piece piece = {.chain = {.base = BASE_BUILTIN, .builtin = builtin, .bits = 64}};
	*variable = (Variable){
		.name = builtins[builtin].name,
		.role = builtin == BUILTIN_DURATION || builtin == BUILTIN_ERRNO ? ROLE_LATER_RESULT : ROLE_OTHER,
		.type = &builtins[builtin].type,
		.location = location_of(builtin == BUILTIN_CALLER ? locate_caller(scope) : piece),
	};
	if (builtin == BUILTIN_ERRNO && scope->locate_errno)
		variable->location = location_of(scope->locate_errno(scope));
	else if (builtin == BUILTIN_ERRNO)
		locate_error_in_result(scope, variable);
	return true;
}
