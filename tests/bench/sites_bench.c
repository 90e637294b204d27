/* How many functions of real programs have an instruction that the kernel emulates, within a probe's reach.
 */
#include "tests/bench/bench.h"

#include "symbols/sites/exits.h"

#include <string.h>

typedef struct {
	int functions;
	int at_entry;
	int counting;
	int with_first;
	int with_values;
	int return_probes;
} Shares;

static bool is_cheap(Module *module, uint64_t entry, SiteNeeds needs)
{
	Site site;
	bool cheap = site_choose(module, &(Place){.kind = PLACE_ENTRY, .address = entry}, needs, &site, NULL) &&
	             site.emulated;
	site_clear(&site);
	return cheap;
}

static bool is_cheap_with_first_argument(Module *module, uint64_t entry)
{
	Site site;
	bool cheap =
		site_choose(module, &(Place){.kind = PLACE_ENTRY, .address = entry}, SITE_MAY_MOVE, &site, NULL) &&
		site.emulated && !site.may_fault &&
		site_find_value(&site, processor_facts()->c.arguments[0]).size == sizeof(uint64_t);
	site_clear(&site);
	return cheap;
}

static void profile(const char *name, const char *path)
{
	g_autoptr(Module) module = module_open(path, NULL, NULL);
	assert_non_null(module);
	const GArray *extents = module_extents(module);
	Shares shares = {0};
	for (guint i = 0; i < extents->len; i++) {
		uint64_t entry = g_array_index(extents, Extent, i).start;
		CodeRange range;
		if (!module_code_range(module, entry, &range) || range.start != entry ||
		    !site_is_entry(module, entry) || (range.symbol && strstr(range.symbol, ".cold")))
			continue;
		shares.functions++;
		shares.at_entry += is_cheap(module, entry, 0);
		shares.counting += is_cheap(module, entry, SITE_MAY_MOVE);
		shares.with_first += is_cheap_with_first_argument(module, entry);
		shares.with_values += is_cheap(module, entry, SITE_MAY_MOVE | SITE_KEEPS_ARGUMENTS);
		shares.return_probes += exits_allow_return_probe(module, entry);
	}
	double percent = 100.0 / shares.functions;
	table_row("%s | %d | %.0f%% | %.0f%%%s | %.0f%% | %.0f%% | %.0f%%", name, shares.functions,
	          shares.at_entry * percent, shares.counting * percent,
	          shares.counting * percent < 80 ? " (missed)" : "", shares.with_first * percent,
	          shares.with_values * percent, shares.return_probes * percent);
}

static void real_programs(UNUSED_STATE)
{
	profile("libc", loaded_library("libc.so.6"));
	profile("redis", private_copy("redis-check-rdb"));
	profile("nginx", private_copy("nginx"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(real_programs)};
	table_begin("Functions with a cheap site",
	            "File | Functions | At the entry | Count and stacks (goal 80%) | With the first argument | "
	            "With all argument registers | Return probe is safe");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
