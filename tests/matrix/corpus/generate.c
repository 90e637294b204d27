/* generate FOLDER SEED: writes each language's source there, and the specs that ask for values by name. */
#include "tests/matrix/corpus/named.h"

#include "tests/support/scope.h"

static void write_file(const char *folder, const char *name, const char *text)
{
	g_autoptr(GError) error = NULL;

	if (!g_file_set_contents(textf("%s/%s", folder, name), text, -1, &error))
		g_error("%s", error->message);
}

static const char *specs(const Corpus *corpus, NameValues *name_values)
{
	GString *text = g_string_new(NULL);

	for (const Function *function = corpus->functions; function < corpus->functions + FUNCTIONS; function++) {
		Named named[NAMED_MAX];
		int count = name_values(function, named);

		for (int i = 0; i < count; i++)
			g_string_append_printf(text, "%s %s%s", i ? "" : textf("*%s", function->name), named[i].name,
			                       i == count - 1 ? "\n" : "");
	}
	return keep(g_string_free(text, false), g_free);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		g_error("usage: generate FOLDER SEED");
	write_file(argv[1], "seed", argv[2]);
	for (const Language *const *language = LANGUAGES; *language; language++) {
		const Corpus *corpus = corpus_generate(*language, g_ascii_strtoull(argv[2], NULL, 10));

		write_file(argv[1], (*language)->file, corpus_source(corpus));
		write_file(argv[1], textf("%s.members", (*language)->name), specs(corpus, name_members));
		write_file(argv[1], textf("%s.registers", (*language)->name), specs(corpus, name_registers));
	}
	return 0;
}
