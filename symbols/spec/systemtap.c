/* Points as SystemTap spells them: process("BIN").function("GLOB").return and its kin. */
#include "symbols/spec/scanner.h"

typedef struct {
	Scanner *scanner;
	Spec *spec;
	const char *start; /* of the component in hand */
	bool in_kernel;
	bool has_point;
	char *provider;
} Chain;

bool spec_is_systemtap(const char *text)
{
	static const char *const starts[] = {"process(\"",       "process('",         "module(\"",
	                                     "module('",         "process.function(", "process.statement(",
	                                     "process.mark(",    "process.library(",  "process.provider(",
	                                     "kernel.function(", "kernel.trace(",     "kernel.statement("};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
		if (strncmp(text, starts[i], strlen(starts[i])) == 0)
			return true;
	}
	return false;
}

/* FUNCTION[@FILE[:LINE]] */
static bool take_function(Chain *chain, char *text)
{
	Spec *spec = chain->spec;
	char *file = strchr(text, '@');
	char *line = file ? strrchr(file, ':') : NULL;

	if (line) {
		*line++ = '\0';
		if (!scanner_parse_count(line, &spec->line))
			return scanner_fail(chain->scanner, chain->start, "expected one line number after the file");
	}
	if (file)
		*file++ = '\0';
	spec->kind = chain->in_kernel ? POINT_KERNEL_FUNCTION : POINT_FUNCTION;
	spec->pattern = g_strdup(*text ? text : "*");
	spec->file = file && *file ? g_strdup(file) : NULL;
	return true;
}

static bool take_statement(Chain *chain, char *text)
{
	Spec *spec = chain->spec;

	if (chain->in_kernel)
		return scanner_fail(chain->scanner, chain->start,
		                    "lines of the kernel cannot be probed; name a function");
	if (scanner_parse_address(text, &spec->address)) {
		spec->kind = POINT_ADDRESS;
		return true;
	}
	if (!take_function(chain, text))
		return false;
	if (!spec->file || spec->line == 0)
		return scanner_fail(chain->scanner, chain->start,
		                    "expected statement(\"FUNCTION@FILE:LINE\") or statement(0xADDRESS)");
	spec->kind = POINT_LINE;
	g_clear_pointer(&spec->pattern, g_free);
	return true;
}

static bool take_mark(Chain *chain, char *text)
{
	chain->spec->kind = POINT_USDT;
	chain->spec->pattern = g_strconcat(chain->provider ? chain->provider : "*", ":", text, NULL);
	return true;
}

static bool take_trace(Chain *chain, char *text)
{
	chain->spec->kind = POINT_TRACEPOINT;
	chain->spec->pattern = g_strconcat(strchr(text, ':') ? "" : "*:", text, NULL);
	return true;
}

static bool take_module(Chain *chain, char *text)
{
	g_free(chain->spec->module);
	chain->spec->module = g_strdup(text);
	return true;
}

static bool take_provider(Chain *chain, char *text)
{
	g_free(chain->provider);
	chain->provider = g_strdup(text);
	return true;
}

static const struct {
	const char *word;
	bool (*take)(Chain *chain, char *text);
	bool for_process;
	bool for_kernel;
	bool is_point;
} COMPONENTS[] = {
	{"function", take_function, true, true, true}, {"statement", take_statement, true, true, true},
	{"mark", take_mark, true, false, true},        {"trace", take_trace, false, true, true},
	{"library", take_module, true, false, false},  {"provider", take_provider, true, false, false},
};

static bool take_argument(Chain *chain, bool (*take)(Chain *chain, char *text))
{
	Scanner *scanner = chain->scanner;

	if (!scanner_take(scanner, "("))
		return scanner_fail(scanner, scanner->at, "expected (\"...\")");
	scanner_skip_space(scanner);
	g_autofree char *text =
		scanner_at_quote(scanner) ? scanner_read_quoted(scanner, false) : scanner_read_word(scanner);

	if (!text)
		return false;
	scanner_skip_space(scanner);
	if (!*text || !scanner_take(scanner, ")"))
		return scanner_fail(scanner, scanner->at, "expected a name in quotes, and then )");
	return take(chain, text);
}

static bool read_component(Chain *chain)
{
	Scanner *scanner = chain->scanner;

	chain->start = scanner->at;
	if (chain->has_point && scanner_take_word(scanner, "return")) {
		chain->spec->at_return = true;
		return true;
	}
	if (chain->has_point)
		return scanner_take_word(scanner, "call") ||
		       scanner_fail(scanner, scanner->at, "expected .return or .call");
	for (size_t i = 0; i < G_N_ELEMENTS(COMPONENTS); i++) {
		if ((chain->in_kernel ? COMPONENTS[i].for_kernel : COMPONENTS[i].for_process) &&
		    scanner_take_word(scanner, COMPONENTS[i].word)) {
			chain->has_point = COMPONENTS[i].is_point;
			return take_argument(chain, COMPONENTS[i].take);
		}
	}
	return scanner_fail(scanner, scanner->at, "expected %s",
	                    chain->in_kernel ? ".function or .trace"
	                                     : ".function, .statement, .mark, .provider or .library");
}

bool spec_read_systemtap(Scanner *scanner, Spec *spec)
{
	g_autofree char *head = scanner_read_word(scanner);
	Chain chain = {.scanner = scanner, .spec = spec, .in_kernel = strcmp(head, "process") != 0};
	bool ok = *scanner->at != '(' || take_argument(&chain, take_module);

	while (ok && (scanner_take(scanner, ".") || !chain.has_point))
		ok = read_component(&chain);
	g_free(chain.provider);
	return ok;
}
