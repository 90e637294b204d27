#include "tests/matrix/corpus/named.h"

#include "tests/support/scope.h"

#define ARGUMENT_REGISTERS 6

static int add(Named *named, int count, const char *name, const Type *type, const Slot *slot, int member)
{
	if (count == NAMED_MAX)
		return count;
	named[count] = (Named){.name = name, .type = type};
	for (int call = 0; call < CALLS_MAX; call++)
		named[count].seeds[call] = member < 0 ? slot->seeds[call] : member_seed(slot->seeds[call], member);
	return count + 1;
}

static int add_members(Named *named, int count, const Slot *slot)
{
	const Type *type = slot->type;

	if (!type || slot->use == USE_NONE)
		return count;
	for (int i = 0; type->members[i]; i++)
		count = add(named, count, textf("%s.m%d", slot->name, i), type->members[i], slot, i);
	return type->member ? add(named, count, textf("%s.%s", slot->name, type->member), type, slot, -1) : count;
}

int name_members(const Function *function, Named named[NAMED_MAX])
{
	int count = add_members(named, 0, &function->result);

	for (int i = 0; i < function->parameter_count; i++)
		count = add_members(named, count, &function->parameters[i]);
	return count;
}

int name_registers(const Function *function, Named named[NAMED_MAX])
{
	const Type *result = function->result.type;
	int count = 0;

	/* A large result's address would come first. */
	if (function->style != STYLE_EXPORTED || (result && !is_integer(result) && result->kind != KIND_FLOAT))
		return 0;
	for (int i = 0; i < function->parameter_count && count < ARGUMENT_REGISTERS; i++) {
		const Slot *slot = &function->parameters[i];

		if (slot->type->kind == KIND_FLOAT)
			continue;
		/* A caller that sees the function need not pass what that ignores. */
		if (!is_integer(slot->type) || slot->type->storage || slot->use != USE_VARYING)
			break;
		count = add(named, count, textf("arg%d", count), slot->type, slot, -1);
	}
	return count;
}
