#include "tests/matrix/corpus/corpus.h"

#include "tests/support/scope.h"

#include <inttypes.h>

/* probetop reads no more for one probe. */
#define STRINGS_MAX 4

const Language *const LANGUAGES[] = {&C, &CXX, &GO, &RUST, NULL};

static const char *const COLOURS[] = {"Red", "Green", "Blue"};

bool is_integer(const Type *type)
{
	return type->kind <= KIND_ADDRESS;
}

uint64_t member_seed(uint64_t seed, int member)
{
	seed = (seed + member + 1) * 0x9e3779b97f4a7c15;
	return seed ^ seed >> 31;
}

uint64_t value_bits(const Type *type, uint64_t seed)
{
	switch (type->kind) {
	case KIND_SIGNED:
	case KIND_UNSIGNED:
		return seed >> (64 - type->bits);
	case KIND_BOOL:
		return seed % 2;
	case KIND_LETTER:
		return 'a' + seed % 26;
	case KIND_ENUM:
		return seed % G_N_ELEMENTS(COLOURS);
	case KIND_ADDRESS:
		return seed >> 20 << 3;
	default:
		return 3 + seed % 997;
	}
}

const char *value_text(const Type *type, uint64_t seed)
{
	uint64_t bits = value_bits(type, seed);

	switch (type->kind) {
	case KIND_SIGNED:
		return textf("%" PRId64, (int64_t)seed >> (64 - type->bits));
	case KIND_BOOL:
		return bits ? "true" : "false";
	case KIND_LETTER:
		return textf("'%c'", (char)bits);
	case KIND_ENUM:
		return COLOURS[bits];
	case KIND_ADDRESS:
		return textf("0x%" PRIx64, bits);
	case KIND_STRING:
		/* std::string keeps short ones inside itself. */
		return textf("\"%" PRIu64 " words%s\"", bits, bits % 2 ? "" : ", and too many to be kept in place");
	case KIND_FLOAT:
		return textf("%" PRIu64 ".5", bits);
	default:
		return textf("%" PRIu64, bits);
	}
}

const char *fill_words(const char *template, const char *const *words)
{
	GString *text = g_string_new(template);

	for (; *words; words += 2)
		g_string_replace(text, words[0], words[1], 0);
	return keep(g_string_free(text, false), g_free);
}

typedef struct {
	const Language *language;
	GRand *random;
	int records;
} Generator;

static int below(Generator *generator, int limit)
{
	return g_rand_int_range(generator->random, 0, limit);
}

/* One of the language's types whose kind is in a range. */
static const Type *choose_type(Generator *generator, Kind first, Kind last)
{
	const Type *chosen = NULL;
	int candidates = 0;

	for (const Type *type = generator->language->types; type->name; type++)
		if (type->kind >= first && type->kind <= last && below(generator, ++candidates) == 0)
			chosen = type;
	return chosen;
}

static const Type *generate_record(Generator *generator)
{
	Type *record = keep(g_new0(Type, 1), g_free);
	int count = 1 + below(generator, 1 + below(generator, MEMBERS_MAX));

	record->name = textf("Record%d", generator->records++);
	record->kind = KIND_RECORD;
	for (int i = 0; i < count; i++)
		while (!record->members[i] || record->members[i]->storage)
			record->members[i] = below(generator, 3) ? choose_type(generator, KIND_SIGNED, KIND_ADDRESS)
			                                         : choose_type(generator, KIND_FLOAT, KIND_FLOAT);
	return record;
}

static Slot generate_slot(Generator *generator, const char *name, int *strings)
{
	Slot slot = {.name = name};
	int share = below(generator, 100);

	if (share < 15)
		slot.type = generate_record(generator);
	else if (share < 35)
		slot.type = choose_type(generator, KIND_OTHER, KIND_OTHER);
	else if (share < 45)
		slot.type = choose_type(generator, KIND_FLOAT, KIND_FLOAT);
	else if (share < 55 && (*strings)++ < STRINGS_MAX)
		slot.type = choose_type(generator, KIND_STRING, KIND_STRING);
	else
		slot.type = choose_type(generator, KIND_SIGNED, KIND_ADDRESS);
	for (int call = 0; call < CALLS_MAX; call++) {
		slot.seeds[call] = (uint64_t)g_rand_int(generator->random) << 32;
		slot.seeds[call] |= g_rand_int(generator->random);
	}
	return slot;
}

static void generate_function(Generator *generator, int index, Function *function)
{
	int strings = 0;

	function->name = textf("shape_%s%02d", generator->language->name, index);
	function->style = index % STYLES;
	function->body = index % BODIES;
	function->calls = 1 + index % CALLS_MAX;
	if (below(generator, 8))
		function->result = generate_slot(generator, "retval", &strings);
	function->parameter_count = below(generator, PARAMETERS_MAX + 1);
	for (int i = 0; i < function->parameter_count; i++) {
		Slot *parameter = &function->parameters[i];
		int share = below(generator, 100);

		*parameter = generate_slot(generator, textf("p%d", i), &strings);
		if (share < 3)
			parameter->use = USE_NONE;
		else if (share < 10 && is_integer(parameter->type))
			parameter->use = USE_CONSTANT;
		for (int call = 1; parameter->use == USE_CONSTANT && call < CALLS_MAX; call++)
			parameter->seeds[call] = parameter->seeds[0];
	}
}

const Corpus *corpus_generate(const Language *language, uint32_t seed)
{
	Corpus *corpus = keep(g_new0(Corpus, 1), g_free);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed + g_str_hash(language->name));
	Generator generator = {.language = language, .random = random};

	corpus->language = language;
	for (int i = 0; i < FUNCTIONS; i++)
		generate_function(&generator, i, &corpus->functions[i]);
	return corpus;
}
