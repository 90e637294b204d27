#include "engine/kernel/mechanisms.h"

#include <errno.h>
#include <unistd.h>

#include "engine/kernel/abilities.h"
#include "engine/programs/perf_events.h"
#include "kernel.skel.h"
#include "symbols/error.h"

#define THREAD_FOLLOWERS 3

typedef struct {
	const char *programs[2]; /* for the entry and the return */
	const char *names[2];    /* without and with the return */
	enum bpf_attach_type attach_types[2];
	Ability ability;
} Traits;

static const Traits TRAITS[MECHANISMS] = {
	[MECHANISM_TRACEPOINT] = {{"on_tracepoint"}, {"tracepoint"}, {BPF_PERF_EVENT}, ABILITY_TRACEPOINTS},
	[MECHANISM_MULTI_KPROBE] = {{"on_kprobe", "on_kretprobe"},
                                {"multi-kprobe", "multi-kprobe and return probe"},
                                {BPF_TRACE_KPROBE_MULTI, BPF_TRACE_KPROBE_MULTI},
                                ABILITY_MULTI_KPROBES},
	[MECHANISM_TRAMPOLINE] = {{"on_fentry", "on_fexit"},
                              {"fentry", "fentry and fexit"},
                              {BPF_TRACE_FENTRY, BPF_TRACE_FEXIT},
                              ABILITY_TRAMPOLINES},
	[MECHANISM_KPROBE] = {{"on_kprobe", "on_kretprobe"},
                          {"kprobe", "kprobe and kretprobe"},
                          {BPF_PERF_EVENT, BPF_PERF_EVENT},
                          ABILITY_KPROBES},
};

static const char *const FOLLOWERS[THREAD_FOLLOWERS + 2] = {"on_task_gone", "on_task_exec", "on_new_task",
                                                            "on_existing_task"};

struct Mechanisms {
	Programs *programs;
	struct bpf_link *followers[THREAD_FOLLOWERS];
	/* For the entry and the return. A trampoline's programs are verified for each function, so are not here.
	 */
	struct bpf_object *objects[MECHANISMS][2];
	GError *
		refusals[MECHANISMS]; /* so that a glob does not have the verifier refuse them again for each point */
};

typedef struct {
	const char *const *programs;
	const LinkRequest *request; /* or NULL */
} Selection;

static void select_programs(struct bpf_object *object, void *data)
{
	Selection *selection = data;
	const LinkRequest *request = selection->request;
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
	{
		bool is_wanted = g_strv_contains(selection->programs, bpf_program__name(program));

		bpf_program__set_autoload(program, is_wanted);
		if (is_wanted && request && request->mechanism == MECHANISM_MULTI_KPROBE)
			bpf_program__set_expected_attach_type(program, BPF_TRACE_KPROBE_MULTI);
		if (is_wanted && request && request->mechanism == MECHANISM_TRAMPOLINE)
			bpf_program__set_attach_target(program, 0, request->name);
	}
}

static struct bpf_object *load(const Mechanisms *mechanisms, const char *const *programs,
                               const LinkRequest *request, GError **error)
{
	return programs_load(mechanisms->programs, kernel_bpf__elf_bytes, select_programs,
	                     &(Selection){.programs = programs, .request = request}, error);
}

static bool visit_tasks(const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach(program);
	int iterator = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	ssize_t result = -1;
	char nothing;

	while (iterator >= 0 && (result = read(iterator, &nothing, 1)) < 0 && errno == EAGAIN)
		;
	if (iterator >= 0)
		close(iterator);
	bpf_link__destroy(link);
	return result == 0;
}

static bool follow_threads(Mechanisms *mechanisms, GError **error)
{
	struct bpf_object *object = load(mechanisms, FOLLOWERS, NULL, error);
	bool follows = true;

	if (!object)
		return false;
	for (int i = 0; i < THREAD_FOLLOWERS && follows; i++) {
		mechanisms->followers[i] =
			bpf_program__attach(bpf_object__find_program_by_name(object, FOLLOWERS[i]));
		follows = mechanisms->followers[i];
	}
	programs_settings(mechanisms->programs)->knows_threads = follows;
	follows = follows && visit_tasks(bpf_object__find_program_by_name(object, FOLLOWERS[THREAD_FOLLOWERS]));
	if (!follows)
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "the kernel will not list the target's threads (%s): see probetop --doctor",
		            g_strerror(errno));
	bpf_object__close(object);
	return follows;
}

Mechanisms *mechanisms_new(Programs *programs, GError **error)
{
	Mechanisms *mechanisms = g_new0(Mechanisms, 1);

	mechanisms->programs = programs;
	if (!programs_are_replayed(programs) && !follow_threads(mechanisms, error))
		g_clear_pointer(&mechanisms, mechanisms_free);
	return mechanisms;
}

void mechanisms_free(Mechanisms *mechanisms)
{
	if (!mechanisms)
		return;
	for (int i = 0; i < THREAD_FOLLOWERS; i++)
		bpf_link__destroy(mechanisms->followers[i]);
	for (Mechanism mechanism = 0; mechanism < MECHANISMS; mechanism++) {
		bpf_object__close(mechanisms->objects[mechanism][false]);
		bpf_object__close(mechanisms->objects[mechanism][true]);
		g_clear_error(&mechanisms->refusals[mechanism]);
	}
	g_free(mechanisms);
}

bool mechanism_is_available(const Mechanisms *mechanisms, Mechanism mechanism)
{
	if (programs_are_replayed(mechanisms->programs) && TRAITS[mechanism].attach_types[0] != BPF_PERF_EVENT)
		return false;
	return mechanism == MECHANISM_TRACEPOINT || ability_may_probe_functions(TRAITS[mechanism].ability);
}

const char *mechanism_name(Mechanism mechanism, bool with_return)
{
	return TRAITS[mechanism].names[with_return];
}

static int link_to_event(int program, int event, uint64_t cookie)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);

	if (event < 0)
		return -1;

	int link = bpf_link_create(program, event, BPF_PERF_EVENT, &options);
	int failure = errno;

	close(event);
	errno = failure;
	return link;
}

static int open_event(const LinkRequest *request, bool at_return)
{
	return request->mechanism == MECHANISM_TRACEPOINT
	           ? perf_open_tracepoint(*request->places)
	           : perf_open_probe("kprobe", NULL, *request->places, at_return);
}

static int link_program(int program, const LinkRequest *request, bool at_return)
{
	LIBBPF_OPTS(bpf_link_create_opts, options);

	if (TRAITS[request->mechanism].attach_types[0] == BPF_PERF_EVENT)
		return link_to_event(program, open_event(request, at_return), *request->cookies);
	if (request->mechanism == MECHANISM_TRAMPOLINE) {
		options.tracing.cookie = *request->cookies;
	} else {
		options.kprobe_multi.flags = at_return ? BPF_F_KPROBE_MULTI_RETURN : 0;
		options.kprobe_multi.cnt = request->count;
		options.kprobe_multi.addrs = request->places;
		options.kprobe_multi.cookies = (const __u64 *)request->cookies;
	}
	return bpf_link_create(program, 0, TRAITS[request->mechanism].attach_types[at_return], &options);
}

static bool explain_refusal(Mechanism mechanism, int failure, GError **error)
{
	const Traits *traits = &TRAITS[mechanism];

	if (ability_obstacle(traits->ability))
		return refuse(error, ERROR_UNSUPPORTED, "%s", ability_obstacle(traits->ability));
	return refuse(error, ERROR_UNSUPPORTED, "the kernel allows no %s here (%s)", traits->names[false],
	              g_strerror(failure));
}

static bool link_from(const struct bpf_object *object, const LinkRequest *request, bool at_return,
                      LinkPair *links, GError **error)
{
	const char *name = TRAITS[request->mechanism].programs[at_return];
	int *link = at_return ? &links->exit : &links->entry;

	*link = link_program(bpf_program__fd(bpf_object__find_program_by_name(object, name)), request, at_return);
	return *link >= 0 || explain_refusal(request->mechanism, errno, error);
}

/* In the basic tier, the event is the link. */
static bool link_capture(Mechanisms *mechanisms, const LinkRequest *request, bool at_return, LinkPair *links,
                         GError **error)
{
	enum capture_kind kind = request->mechanism == MECHANISM_TRACEPOINT ? CAPTURE_TRACEPOINT
	                         : at_return                                ? CAPTURE_KRETPROBE
	                                                                    : CAPTURE_KPROBE;
	int *link = at_return ? &links->exit : &links->entry;

	*link = open_event(request, at_return);
	return (*link >= 0 && programs_capture(mechanisms->programs, kind, *request->cookies, *link)) ||
	       explain_refusal(request->mechanism, errno, error);
}

static bool link_shared_program(Mechanisms *mechanisms, const LinkRequest *request, bool at_return,
                                LinkPair *links, GError **error)
{
	struct bpf_object **object = &mechanisms->objects[request->mechanism][at_return];
	GError **refusal = &mechanisms->refusals[request->mechanism];

	if (programs_are_replayed(mechanisms->programs))
		return link_capture(mechanisms, request, at_return, links, error);
	if (!*object && !*refusal)
		*object =
			load(mechanisms, (const char *const[]){TRAITS[request->mechanism].programs[at_return], NULL},
		         request, refusal);
	return *object ? link_from(*object, request, at_return, links, error)
	               : refuse(error, ERROR_UNSUPPORTED, "%s", (*refusal)->message);
}

static gint trampolines_made;

int mechanisms_trampolines_made(void)
{
	return g_atomic_int_get(&trampolines_made);
}

static bool link_trampoline(const Mechanisms *mechanisms, const LinkRequest *request, LinkPair *links,
                            GError **error)
{
	const char *const *names = TRAITS[MECHANISM_TRAMPOLINE].programs;
	struct bpf_object *object =
		load(mechanisms, (const char *const[]){names[false], request->with_return ? names[true] : NULL, NULL},
	         request, error);
	bool linked = object && link_from(object, request, false, links, error) &&
	              (!request->with_return || link_from(object, request, true, links, error));

	g_atomic_int_add(&trampolines_made, linked);
	bpf_object__close(object);
	return linked;
}

bool mechanisms_link(Mechanisms *mechanisms, const LinkRequest *request, LinkPair *links, GError **error)
{
	*links = (LinkPair){-1, -1};
	if (request->mechanism == MECHANISM_TRAMPOLINE)
		return link_trampoline(mechanisms, request, links, error);
	/* The later one runs first, and the entry must see the return address before it is swapped. */
	return (!request->with_return || link_shared_program(mechanisms, request, true, links, error)) &&
	       link_shared_program(mechanisms, request, false, links, error);
}

static uint64_t skipped_behind_link(int link)
{
	struct bpf_link_info facts = {0};
	uint32_t size = sizeof(facts);
	bool is_known = link >= 0 && bpf_obj_get_info_by_fd(link, &facts, &size) == 0;
	int program = is_known ? bpf_prog_get_fd_by_id(facts.prog_id) : -1;

	if (program < 0)
		return 0;

	uint64_t skipped = program_count_skipped(program);

	close(program);
	return skipped;
}

uint64_t trampoline_count_skipped(LinkPair links)
{
	return skipped_behind_link(links.entry) + skipped_behind_link(links.exit);
}

uint64_t mechanisms_count_skipped(const Mechanisms *mechanisms)
{
	uint64_t skipped = 0;

	for (Mechanism mechanism = 0; mechanism < MECHANISMS; mechanism++) {
		const struct bpf_object *object = mechanisms->objects[mechanism][false];

		if (object)
			skipped += program_count_skipped(
				bpf_program__fd(bpf_object__find_program_by_name(object, TRAITS[mechanism].programs[false])));
	}
	return skipped;
}
