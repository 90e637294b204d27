/* Writes a corpus in its language. Each function adds its parameters to a checksum, and its caller the
 * result. */
#include "tests/matrix/corpus/corpus.h"

#include "tests/support/scope.h"

static const char *join(const char *list, const char *item)
{
	return *list ? textf("%s, %s", list, item) : item;
}

static const char *literal(const Language *language, const Type *type, uint64_t seed)
{
	const char *members = "";

	if (type->kind != KIND_RECORD)
		return fill(type->literal ?: "$value", "$value", value_text(type, seed));
	for (int i = 0; type->members[i]; i++)
		members = join(members, fill(language->member_literal, "$name", textf("m%d", i), "$value",
		                             literal(language, type->members[i], member_seed(seed, i))));
	return fill(language->record_literal, "$type", type->name, "$members", members);
}

static const char *mixing(const Language *language, const Type *type, const char *name)
{
	const char *statements = "";

	if (type->kind != KIND_RECORD)
		return fill(language->mix, "$digest", type->digest ?: language->digest, "$it", name);
	for (int i = 0; type->members[i]; i++)
		statements = textf("%s%s", statements, mixing(language, type->members[i], textf("%s.m%d", name, i)));
	return statements;
}

/* Declares a slot's type and its values, and gives the expression for this call's. */
static const char *write_values(GString *out, const Language *language, const Function *function,
                                const Slot *slot)
{
	const Type *type = slot->type;
	const char *table = textf("%s_of_%s", slot->name, function->name + strlen("shape_"));
	const char *members = "", *values = "";

	if (slot->use == USE_CONSTANT)
		return literal(language, type, slot->seeds[0]);
	for (int i = 0; type->members[i]; i++)
		members = textf("%s%s", members,
		                fill(language->member, "$type", type->members[i]->name, "$name", textf("m%d", i)));
	if (type->kind == KIND_RECORD)
		g_string_append(out, fill(language->record, "$type", type->name, "$members", members));
	for (int call = 0; call < CALLS_MAX; call++)
		values = join(values, literal(language, type, slot->seeds[call]));
	g_string_append(
		out, fill(language->table, "$type", type->storage ?: type->name, "$name", table, "$values", values));
	return fill(language->element, "$name", table);
}

/* Writes the function, and gives the statements that call it. */
static const char *write_function(GString *out, const Language *language, const Function *function)
{
	const Type *type = function->result.type;
	const char *parameters = "", *arguments = "",
			   *mix = fill(language->mix, "$digest", textf("%u", g_str_hash(function->name)));

	g_string_append_c(out, '\n');
	for (int i = 0; i < function->parameter_count; i++) {
		const Slot *slot = &function->parameters[i];

		parameters =
			join(parameters, fill(language->parameter, "$type", slot->type->name, "$name", slot->name));
		arguments = join(arguments, write_values(out, language, function, slot));
		if (slot->use != USE_NONE)
			mix = textf("%s%s", mix, mixing(language, slot->type, slot->name));
	}

	const char *result = type ? fill(language->result, "$type", type->name) : language->no_result;
	const char *returning =
		textf("\treturn %s;\n", type ? write_values(out, language, function, &function->result) : "");
	const char *successor = textf("after_%s", function->name + strlen("shape_"));

	if (function->body == BODY_TAIL_CALL)
		g_string_append(out, fill(language->functions[STYLE_LOCAL], "$name", successor, "$parameters", "",
		                          "$result", result, "$body", textf("\tmix(1);\n%s", returning)));

	const char *body = fill(language->bodies[function->body], "$mix", mix, "$return", returning, "$tail_call",
	                        textf("\t%s%s();\n", type ? "return " : "", successor));
	const char *call =
		fill(language->calls[function->style], "$name", function->name, "$arguments", arguments);

	g_string_append(out, fill(language->functions[function->style], "$name", function->name, "$parameters",
	                          parameters, "$result", result, "$body", body));
	if (!type)
		return textf("\t%s;\n", call);
	return textf("%s%s", fill(language->variable, "$type", type->name, "$name", "result", "$value", call),
	             mixing(language, type, "result"));
}

const char *corpus_source(const Corpus *corpus)
{
	const Language *language = corpus->language;
	GString *out = g_string_new(language->prelude);
	g_autoptr(GString) calls = g_string_new(NULL);

	for (const Function *function = corpus->functions; function < corpus->functions + FUNCTIONS; function++)
		g_string_append(calls, fill(language->rounds, "$count", textf("%d", function->calls), "$body",
		                            write_function(out, language, function)));
	g_string_append_printf(out, "\n%s", fill(language->driver, "$body", calls->str));
	return keep(g_string_free(out, false), g_free);
}
