#include "engine/links/claims.h"

#include "bpf/shared_mappers.h"
#include "engine/links/gate.h"
#include "engine/system/loop.h"
#include "mappers.skel.h"

/* Each is a process. */
#define GATES_MAX 16
/* A gate stays up for so long without a link, since links come and go with a probe's slices. */
#define LINGER_NS (5 * NS_PER_SECOND)
/* After a stranger, a file is left alone for so long, and each time for twice as long. */
#define FIRST_RESPITE_NS (5 * NS_PER_SECOND)

typedef struct {
	Claims *claims;
	Image *image;
	unsigned holds;
	Gate *gate;
	uint64_t released_ns;
	uint64_t respite_ns;
	uint64_t barred_until_ns;
	const char *refusal; /* the latest; NULL if there was none */
	bool is_explained;
} Claim;

struct Claims {
	ClaimsOptions options;
	GHashTable *by_image;
	guint gates;
	struct bpf_object *mappers; /* NULL until it is needed, and if the kernel refuses it */
	bool has_tried_loading;
};

static const char *name_of(const Claim *claim)
{
	return module_facts(claim->image->module)->name;
}

static void take_gate_down(Claim *claim)
{
	if (!claim->gate)
		return;
	g_clear_pointer(&claim->gate, gate_free);
	claim->claims->gates--;
}

static void claim_free(void *claim)
{
	take_gate_down(claim);
	g_free(claim);
}

Claims *claims_new(ClaimsOptions options)
{
	Claims claims = {.options = options, .by_image = g_hash_table_new_full(NULL, NULL, NULL, claim_free)};

	return g_memdup2(&claims, sizeof(claims));
}

void claims_free(Claims *claims)
{
	if (!claims)
		return;
	if (claims->gates > 0 && !closer_is_behind(claims->options.closer))
		closer_wait(claims->options.closer);
	g_hash_table_unref(claims->by_image);
	bpf_object__close(claims->mappers);
	g_free(claims);
}

static struct mapper_query ask_kernel(const Claim *claim)
{
	Claims *claims = claim->claims;
	struct mapper_query query = {.fd = (uint32_t)module_facts(claim->image->module)->fd};
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &query, .ctx_size_in = sizeof(query));

	if (!claims->has_tried_loading)
		claims->mappers = programs_load(claims->options.programs, mappers_bpf__elf_bytes, NULL, NULL, NULL);
	claims->has_tried_loading = true;
	if (claims->mappers)
		bpf_prog_test_run_opts(bpf_program__fd(bpf_object__next_program(claims->mappers, NULL)), &run);
	return query;
}

/* A mapping that is freed while it is read can seem a stranger's, so that takes a second look. */
static struct mapper_query find_mappers(const Claim *claim)
{
	struct mapper_query first = ask_kernel(claim);

	return first.answer == MAPPERS_ARE_TRACED ? first : ask_kernel(claim);
}

static char *describe_stranger(uint32_t pid)
{
	ProcessFacts facts;

	if (!pid)
		return g_strdup("a process in another namespace");
	if (!procfs_read_stat(pid, &facts))
		return g_strdup_printf("process %u", pid);

	char *text = g_strdup_printf("process %u (%s)", pid, facts.comm);

	process_facts_clear(&facts);
	return text;
}

/* The gate opens only once the breakpoints are out. */
static void step_back(Claim *claim, const char *cause)
{
	const ClaimsOptions *options = &claim->claims->options;
	bool was_held = claim->holds > 0;

	claim->respite_ns = MAX(2 * claim->respite_ns, FIRST_RESPITE_NS);
	claim->barred_until_ns = loop_now_ns() + claim->respite_ns;
	claim->refusal = "another process has used it";
	options->on_lost(options->data, claim->image);
	closer_wait(options->closer);
	take_gate_down(claim);
	if (was_held && !claim->is_explained)
		notices_add(
			options->notices, NOTICE_WARNING,
			"probes in %s have stepped back to links for each process, since %s: until the target has "
			"the file to itself again, a new child's first calls may be missed",
			name_of(claim), cause);
	claim->is_explained |= was_held;
}

static void step_back_for(Claim *claim, uint32_t pid, const char *deed)
{
	g_autofree char *stranger = describe_stranger(pid);
	g_autofree char *cause = g_strdup_printf("%s %s", stranger, deed);

	step_back(claim, cause);
}

static void on_gate_news(void *claim, GateNews news, uint32_t pid)
{
	if (news == GATE_HOLDS_STRANGER)
		step_back_for(claim, pid, "opened it");
	else
		step_back(claim, "the process that kept others out has ended");
}

static const char *refusal_for(enum mappers answer)
{
	if (answer == MAPPERS_UNKNOWN)
		return "this kernel does not say who else maps it";
	return answer == MAPPERS_INCLUDE_STRANGER ? "other processes map it too" : NULL;
}

/* NULL, or why not. Looking first keeps gates off files in common use; looking again finds who slipped in. */
static const char *put_gate_up(Claim *claim)
{
	Claims *claims = claim->claims;
	const char *refusal = refusal_for(find_mappers(claim).answer);

	if (refusal)
		return refusal;
	if (claims->gates < GATES_MAX)
		claim->gate = gate_new(claims->options.context, claims->options.programs,
		                       module_facts(claim->image->module)->fd, on_gate_news, claim);
	if (!claim->gate)
		return "other processes cannot be kept from it, as on an overlay";
	claims->gates++;
	refusal = refusal_for(find_mappers(claim).answer);
	if (refusal)
		take_gate_down(claim);
	return refusal;
}

/* Tests run beside other work, whose files must stay untouched. */
static bool is_within_bounds(const Image *image)
{
	const char *folder = g_getenv("PROBETOP_FILE_LINKS_UNDER");

	return !folder || (*folder && g_str_has_prefix(module_facts(image->module)->path, folder));
}

static void state_cost(Claim *claim)
{
	if (!claim->is_explained)
		notices_add(
			claim->claims->options.notices, NOTICE_WARNING,
			"--links file: every process on this machine that maps %s gets its breakpoints, and pays a "
			"trap (about 1 µs, or 10 with a single step) at each probed call. Only the target's calls "
			"are counted, in hits and in costs",
			name_of(claim));
	claim->is_explained = true;
}

bool claims_hold(Claims *claims, Image *image)
{
	if (claims->options.scope == LINKS_BY_PROCESS || !is_within_bounds(image))
		return false;

	Claim *claim = g_hash_table_lookup(claims->by_image, image);

	if (!claim) {
		claim = g_memdup2(&(Claim){.claims = claims, .image = image}, sizeof(Claim));
		g_hash_table_insert(claims->by_image, image, claim);
	}
	if (claims->options.scope == LINKS_BY_FILE)
		state_cost(claim);
	else if (!claim->gate && loop_now_ns() >= claim->barred_until_ns)
		claim->refusal = put_gate_up(claim);
	claim->holds += !claim->refusal;
	return !claim->refusal;
}

void claims_release(Claims *claims, Image *image)
{
	Claim *claim = g_hash_table_lookup(claims->by_image, image);

	claim->holds--;
	claim->released_ns = loop_now_ns();
}

static void check_claim(Claim *claim)
{
	if (!claim->gate)
		return;

	struct mapper_query query = find_mappers(claim);

	if (query.answer == MAPPERS_INCLUDE_STRANGER)
		step_back_for(claim, query.stranger, "maps it");
	else if (claim->holds == 0 && loop_now_ns() - claim->released_ns > LINGER_NS &&
	         !closer_is_busy(claim->claims->options.closer))
		take_gate_down(claim);
}

void claims_check(Claims *claims)
{
	g_autoptr(GList) all = g_hash_table_get_values(claims->by_image);

	for (const GList *link = all; link; link = link->next)
		check_claim(link->data);
}

void claims_explain_refusal(Claims *claims, Image *image)
{
	Claim *claim = g_hash_table_lookup(claims->by_image, image);

	if (!claim || !claim->refusal || claim->is_explained)
		return;
	claim->is_explained = true;
	notices_add(
		claims->options.notices, NOTICE_WARNING,
		"a new child's first calls in %s are missed, since %s: --links file counts them, at a cost to "
		"every process that maps the file",
		name_of(claim), claim->refusal);
}
