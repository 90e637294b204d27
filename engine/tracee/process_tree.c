#include "engine/tracee/process_tree.h"

#include <errno.h>
#include <unistd.h>

#include "engine/system/arrays.h"
#include "engine/system/loop.h"
#include "engine/tracee/cgroup_watch.h"
#include "symbols/cgroups/hierarchy.h"

/* The threads of larger trees are not counted at every refresh. */
#define PROCESSES_COUNTED_MAX 256
#define CLOSING_POLL_NS (5 * NS_PER_MS)

typedef struct {
	LinkedProcess process;
	uint64_t forked_ns; /* while it waits for its links; otherwise 0 */
} Member;

struct ProcessTree {
	ProcessTreeOptions options;
	Map processes;
	GHashTable *members; /* by pid */
	GQueue unlinked;     /* pids */
	GSource *linker;
	uint64_t children;
	uint64_t missed_children;
	uint64_t unobserved_ns;
	bool has_warned;
	bool is_waiting; /* some of the unlinked have had to wait for links to close */
	bool has_waited;
	CgroupWatch *cgroup; /* or NULL */
};

static Member *find_member(const ProcessTree *tree, uint32_t pid)
{
	return g_hash_table_lookup(tree->members, GUINT_TO_POINTER(pid));
}

static Member *add_member(ProcessTree *tree, uint32_t pid)
{
	Member *member = g_new(Member, 1);

	*member = (Member){.process = {.pid = pid, .anchor = pid}};
	g_hash_table_insert(tree->members, GUINT_TO_POINTER(pid), member);
	return member;
}

static bool tell_kernel(const ProcessTree *tree, const Member *member, enum process_state state,
                        uint64_t flags)
{
	struct process process = {.state = state, .anchor = member->process.anchor};

	return map_update(tree->processes, &member->process.pid, &process, flags) == 0;
}

static void link_member(ProcessTree *tree, const Member *member)
{
	if (links_set_process(tree->options.links, &member->process) || tree->has_warned)
		return;
	tree->has_warned = true;
	notices_add(tree->options.notices, NOTICE_WARNING,
	            "process %u, and perhaps later ones, could not be given every probe: %s", member->process.pid,
	            g_strerror(errno));
}

/* The main thread or, once that has exited, the oldest other. 0 if none is left. */
static uint32_t choose_anchor(uint32_t pid, uint32_t exiting)
{
	g_autoptr(GArray) threads = procfs_list_threads(pid);
	uint32_t anchor = 0;

	ARRAY_FOREACH (const uint32_t, thread, threads) {
		if (*thread != exiting && (!anchor || *thread == pid))
			anchor = *thread;
	}
	return anchor;
}

static void count_unobserved(ProcessTree *tree, Member *member, uint64_t until_ns, bool missed)
{
	uint64_t gap_ns = links_time_by_process(tree->options.links, member->forked_ns, until_ns);

	tree->unobserved_ns += gap_ns;
	if (missed && gap_ns) {
		tree->missed_children++;
		links_explain_missed_child(tree->options.links);
	}
	member->forked_ns = 0;
}

static void link_next_child(void *data);

static void schedule_linking(ProcessTree *tree, uint64_t period_ns)
{
	loop_cancel(&tree->linker);
	if (tree->unlinked.length > 0)
		tree->linker = loop_every(tree->options.context, period_ns, link_next_child, tree);
}

/* A link slows every process that runs its function until it is closed, and closing is slower than opening.
 */
static bool must_wait_for_closing(ProcessTree *tree)
{
	if (!closer_is_behind(tree->options.closer) || !links_are_by_process(tree->options.links))
		return false;
	if (!tree->has_waited)
		notices_add(tree->options.notices, NOTICE_WARNING,
		            "children come and go faster than the kernel can remove their probes, so some get none "
		            "and are counted as missed");
	tree->has_waited = true;
	return true;
}

/*
 * One child a turn, newest first: when forks outrun us, the older ones have mostly exited already. After a
 * wait the oldest goes first instead, since it is the likeliest to stay.
 */
static void link_next_child(void *data)
{
	ProcessTree *tree = data;
	Member *member = NULL;

	if (must_wait_for_closing(tree)) {
		tree->is_waiting = true;
		schedule_linking(tree, CLOSING_POLL_NS);
		return;
	}
	while (tree->unlinked.length > 0 && !(member && member->forked_ns)) {
		void *pid = tree->is_waiting ? g_queue_pop_head(&tree->unlinked) : g_queue_pop_tail(&tree->unlinked);

		member = find_member(tree, GPOINTER_TO_UINT(pid));
	}
	if (member && member->forked_ns) {
		link_member(tree, member);
		/* Hits from while only some of its sites were linked must not count, in the basic tier either. */
		programs_replay(tree->options.programs, REPLAY_SO_FAR);
		if (tell_kernel(tree, member, PROCESS_LINKED, BPF_EXIST))
			count_unobserved(tree, member, loop_now_ns(), false);
	}
	tree->is_waiting &= tree->unlinked.length > 0;
	schedule_linking(tree, 0);
}

static void on_fork(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	ProcessTree *tree = data;
	const struct process_record *record = bytes;

	/* The exit of an earlier process with this pid may have been dropped. */
	links_remove_process(tree->options.links, record->pid);
	add_member(tree, record->pid)->forked_ns = record->time_ns;
	tree->children++;
	/* Nothing has marked the files of a newcomer as the target's, nor those of its first children. */
	if (tree->cgroup && !spaces_has_adopted(tree->options.spaces, record->pid))
		spaces_adopt(tree->options.spaces, record->pid);
	g_queue_push_tail(&tree->unlinked, GUINT_TO_POINTER(record->pid));
	if (!tree->linker)
		schedule_linking(tree, 0);
}

static void move_anchor(ProcessTree *tree, Member *member, uint32_t anchor)
{
	member->process.anchor = anchor;
	if (member->forked_ns)
		return;
	link_member(tree, member);
	tell_kernel(tree, member, PROCESS_LINKED, BPF_EXIST);
	if (links_are_by_process(tree->options.links))
		tree->options.on_change(tree->options.data, PROCESS_RELINKED, member->process.pid, loop_now_ns());
}

/* A thread that execs becomes the main one, and the kernel no longer knows the process by the former. */
static void on_exec(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	ProcessTree *tree = data;
	const struct process_record *record = bytes;
	Member *member = find_member(tree, record->pid);

	tree->options.on_change(tree->options.data, PROCESS_EXECUTED, record->pid, record->time_ns);
	if (!member)
		return;
	member->process.is_held = false;
	member->process.executed_ns = record->time_ns;
	if (record->detail)
		move_anchor(tree, member, record->pid);
	else if (!member->forked_ns)
		link_member(tree, member);
}

static void on_anchor_exit(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	ProcessTree *tree = data;
	const struct process_record *record = bytes;
	Member *member = find_member(tree, record->pid);
	uint32_t anchor = member ? choose_anchor(record->pid, record->detail) : 0;

	if (!anchor)
		return;
	move_anchor(tree, member, anchor);
	if (links_are_by_process(tree->options.links))
		notices_add(tree->options.notices, NOTICE_WARNING,
		            "%s of process %u exited: its probes were moved to thread %u, and hits may have been "
		            "missed for %.1f ms",
		            record->detail == record->pid ? "the main thread" : "another thread", record->pid, anchor,
		            (double)(loop_now_ns() - record->time_ns) / NS_PER_MS);
}

static void on_exit_record(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	ProcessTree *tree = data;
	const struct process_record *record = bytes;
	Member *member = find_member(tree, record->pid);

	if (!member)
		return;
	if (member->forked_ns)
		count_unobserved(tree, member, record->time_ns, true);
	tree->options.on_change(tree->options.data, PROCESS_EXITED, record->pid, record->time_ns);
	links_remove_process(tree->options.links, record->pid);
	g_hash_table_remove(tree->members, GUINT_TO_POINTER(record->pid));
	tree->options.on_exit(tree->options.data, record->pid, (int)record->detail);
}

static void on_leave(void *data, const void *bytes, size_t size)
{
	const ProcessTree *tree = data;

	on_exit_record(data, bytes, size);
	spaces_release(tree->options.spaces, ((const struct process_record *)bytes)->pid);
}

ProcessTree *process_tree_new(ProcessTreeOptions options)
{
	ProcessTree *tree = g_new(ProcessTree, 1);

	*tree = (ProcessTree){
		.options = options,
		.processes = programs_map(options.programs, "processes"),
		.members = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	programs_settings(options.programs)->follow_children = options.follow_children;
	programs_on_record(options.programs, RECORD_FORK, on_fork, tree);
	programs_on_record(options.programs, RECORD_EXEC, on_exec, tree);
	programs_on_record(options.programs, RECORD_ANCHOR_EXIT, on_anchor_exit, tree);
	programs_on_record(options.programs, RECORD_EXIT, on_exit_record, tree);
	programs_on_record(options.programs, RECORD_JOIN, on_fork, tree);
	programs_on_record(options.programs, RECORD_LEAVE, on_leave, tree);
	return tree;
}

void process_tree_free(ProcessTree *tree)
{
	if (!tree)
		return;
	loop_cancel(&tree->linker);
	cgroup_watch_free(tree->cgroup);
	g_queue_clear(&tree->unlinked);
	g_hash_table_unref(tree->members);
	g_free(tree);
}

static bool add_running(ProcessTree *tree, uint32_t pid)
{
	Member member = {.process = {.pid = pid, .anchor = choose_anchor(pid, 0)}};

	if (pid == (uint32_t)getpid() || !member.process.anchor)
		return false;
	spaces_follow(tree->options.spaces, pid, tree->options.follow_children);
	/* A child that the kernel side has just added itself arrives as a record. */
	if (!tell_kernel(tree, &member, PROCESS_LINKED, BPF_NOEXIST))
		return false;
	if (!choose_anchor(pid, 0)) {
		map_delete(tree->processes, &pid);
		return false;
	}
	*add_member(tree, pid) = member;
	link_member(tree, &member);
	spaces_adopt(tree->options.spaces, pid);
	return true;
}

bool process_tree_add_running(ProcessTree *tree, uint32_t pid, GError **error)
{
	if (!add_running(tree, pid))
		return procfs_explain(pid, errno, error);

	/* Until a listing shows nothing new, since those that it shows may fork before they are added. */
	for (bool added = tree->options.follow_children; added;) {
		g_autoptr(GArray) descendants = procfs_list_descendants(pid);

		added = false;
		ARRAY_FOREACH (const uint32_t, descendant, descendants)
			added |= !find_member(tree, *descendant) && add_running(tree, *descendant);
	}
	return true;
}

bool process_tree_add_cgroup(ProcessTree *tree, const char *path, GError **error)
{
	spaces_follow_everything(tree->options.spaces);
	tree->cgroup = cgroup_watch_new(tree->options.programs, path, error);

	g_autoptr(GArray) pids = tree->cgroup ? cgroup_list_processes(path) : NULL;

	ARRAY_FOREACH (const uint32_t, pid, pids)
		add_running(tree, *pid);
	return tree->cgroup;
}

bool process_tree_has(const ProcessTree *tree, uint32_t pid)
{
	return find_member(tree, pid);
}

void process_tree_add_held(ProcessTree *tree, uint32_t pid)
{
	Member *member = add_member(tree, pid);

	member->process.is_held = true;
	spaces_follow(tree->options.spaces, pid, tree->options.follow_children);
	tell_kernel(tree, member, PROCESS_HELD, BPF_ANY);
	link_member(tree, member);
	tree->options.on_change(tree->options.data, PROCESS_WAS_HELD, pid, loop_now_ns());
}

bool process_tree_link_paused(void *data, uint32_t pid)
{
	ProcessTree *tree = data;
	LinkedProcess paused = {.pid = pid, .anchor = pid, .is_paused = true, .executed_ns = loop_now_ns()};

	links_set_process(tree->options.links, &paused);
	return !links_await_loading(tree->options.links, pid, NULL);
}

void process_tree_add_everything(ProcessTree *tree)
{
	programs_settings(tree->options.programs)->system_wide = true;
	links_set_process(tree->options.links, &(LinkedProcess){.pid = EVERY_PROCESS});
}

GArray *process_tree_list(const ProcessTree *tree)
{
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	GHashTableIter members;
	void *member;

	g_hash_table_iter_init(&members, tree->members);
	while (g_hash_table_iter_next(&members, NULL, &member))
		g_array_append_val(pids, ((const Member *)member)->process.pid);
	return pids;
}

void process_tree_describe(const ProcessTree *tree, Target *target)
{
	g_autoptr(GArray) pids = process_tree_list(tree);

	target->processes = pids->len;
	target->threads = 0;
	for (guint i = 0; i < pids->len; i++) {
		ProcessFacts facts;

		if (i >= PROCESSES_COUNTED_MAX) {
			target->threads++;
		} else if (procfs_read_stat(g_array_index(pids, uint32_t, i), &facts)) {
			target->threads += facts.threads - facts.zombie;
			process_facts_clear(&facts);
		}
	}
	target->children = tree->children;
	target->missed_children =
		tree->missed_children + programs_settings(tree->options.programs)->lost[LOSS_CHILDREN];
	target->unobserved_ns = tree->unobserved_ns;
}

void process_tree_clear(ProcessTree *tree)
{
	tree->children = 0;
	tree->missed_children = 0;
	tree->unobserved_ns = 0;
}
