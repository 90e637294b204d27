/* Threads by name or by process, each with the places in which it waits. */
#include "engine/results/own_code.h"
#include "engine/results/threads.h"
#include "engine/results/wait_kind.h"
#include "engine/system/arrays.h"

typedef struct {
	const Snapshot *snapshot;
	ThreadQuery query;
	GHashTable *sampled;  /* arrays of Wait, by tid */
	GHashTable *unlisted; /* the same by name, for threads without rows of their own */
	GHashTable *traced;   /* the same by name, from blocked time; empty unless that is on */
} Grouping;

static void group_clear(void *data)
{
	ThreadGroup *group = data;

	g_clear_pointer(&group->waits, g_array_unref);
	g_clear_pointer(&group->members, g_array_unref);
}

static GArray *groups_array_new(void)
{
	GArray *groups = g_array_new(FALSE, FALSE, sizeof(ThreadGroup));

	g_array_set_clear_func(groups, group_clear);
	return groups;
}

static const Frame *own_function(const Path *path, const Target *target)
{
	uint32_t in_kernel = 0;

	while (in_kernel < path->depth && path->frames[in_kernel]->kernel)
		in_kernel++;

	Path user = {.depth = path->depth - in_kernel, .frames = path->frames + in_kernel};

	return user.depth ? user.frames[path_first_own_frame(&user, target)] : NULL;
}

static const char *function_name(const Wait *wait)
{
	return wait->function ? wait->function->function : NULL;
}

/* The array may be NULL. It is given back. */
static GArray *add_wait(GArray *waits, const Wait *more)
{
	ARRAY_FOREACH (Wait, wait, waits) {
		if (function_name(wait) != function_name(more) || g_strcmp0(wait->kind, more->kind) != 0)
			continue;

		uint64_t blocked_ns = wait->blocked_ns + more->blocked_ns;

		if (more->path_ns > wait->path_ns)
			*wait = *more;
		wait->blocked_ns = blocked_ns;
		return waits;
	}
	return g_array_append_vals(waits ?: g_array_new(FALSE, FALSE, sizeof(Wait)), more, 1);
}

static void add_stack(const Grouping *grouping, GHashTable *table, const void *key, const Stack *stack)
{
	uint64_t ns = grouping->query.recent ? (uint64_t)MAX(stack->recent_weight, 0) : stack->weight;

	if (!ns)
		return;

	const Path *path = stack->path;
	GArray *known = g_hash_table_lookup(table, key);
	GArray *waits = add_wait(
		known, &(Wait){own_function(path, &grouping->snapshot->target), wait_kind(path), path, ns, ns});

	if (!known)
		g_hash_table_insert(table, (void *)key, waits);
}

static int compare_waits(const void *left, const void *right)
{
	return COMPARE(((const Wait *)right)->blocked_ns, ((const Wait *)left)->blocked_ns);
}

/* Those that are never on a CPU tell less than one that is, however seldom. */
static int compare_groups(const void *left, const void *right)
{
	const ThreadGroup *a = left;
	const ThreadGroup *b = right;

	return COMPARE(b->time.running_ns + b->time.waiting_ns, a->time.running_ns + a->time.waiting_ns)
	           ?: strcmp(a->name, b->name) ?: COMPARE(a->tid, b->tid);
}

static void add_member(const Grouping *grouping, ThreadGroup *group, const Thread *thread)
{
	GArray *waits = thread->tid ? g_hash_table_lookup(grouping->sampled, GUINT_TO_POINTER(thread->tid))
	                            : g_hash_table_lookup(grouping->unlisted, thread->name);
	ThreadGroup member = {thread->name, thread->pid, thread->tid, .count = 1,
	                      .time = grouping->query.recent ? thread->recent : thread->total};

	ARRAY_FOREACH (const Wait, wait, waits) {
		/* A thread's former name has its own row, and so has each process's share of the unlisted threads. */
		if (wait->path->pid != thread->pid || !g_str_has_suffix(thread->name, wait->path->thread ?: ""))
			continue;
		member.waits = add_wait(member.waits, wait);
		group->waits = add_wait(group->waits, wait);
	}
	if (member.waits)
		g_array_sort(member.waits, compare_waits);
	if (thread->tid == thread->pid)
		group->name = thread->name;
	group->pid = group->pid == thread->pid ? group->pid : 0;
	group->count++;
	thread_time_add(&group->time, &member.time);
	g_array_append_val(group->members, member);
}

static void finish_group(const Grouping *grouping, ThreadGroup *group)
{
	GArray *traced = grouping->query.by_process ? NULL : g_hash_table_lookup(grouping->traced, group->name);

	if (traced) {
		g_clear_pointer(&group->waits, g_array_unref);
		group->waits = g_array_ref(traced);
		group->is_exact = true;
	}
	if (group->waits)
		g_array_sort(group->waits, compare_waits);
	g_array_sort(group->members, compare_groups);
	if (group->count == 1) {
		group->tid = g_array_index(group->members, ThreadGroup, 0).tid;
		g_clear_pointer(&group->members, g_array_unref);
	}
}

static GHashTable *waits_table_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

GArray *thread_groups_new(const Snapshot *snapshot, ThreadQuery query)
{
	const Profile *offcpu = &snapshot->profiles[PROFILE_OFFCPU];
	g_autoptr(GHashTable) sampled = waits_table_new();
	g_autoptr(GHashTable) unlisted = waits_table_new();
	g_autoptr(GHashTable) traced = waits_table_new();
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	Grouping grouping = {snapshot, query, sampled, unlisted, traced};
	GArray *groups = groups_array_new();

	ARRAY_FOREACH (const Stack, stack, snapshot->profiles[PROFILE_THREADS].stacks) {
		if (stack->path->tid)
			add_stack(&grouping, sampled, GUINT_TO_POINTER(stack->path->tid), stack);
		else
			add_stack(&grouping, unlisted, stack->path->thread, stack);
	}
	ARRAY_FOREACH (const Stack, stack, offcpu->on ? offcpu->stacks : NULL)
		add_stack(&grouping, traced, stack->path->thread, stack);
	ARRAY_FOREACH (const Thread, thread, snapshot->threads.list) {
		void *key = query.by_process && thread->pid ? GUINT_TO_POINTER(thread->pid) : (void *)thread->name;
		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));

		if (!thread_time_ns(query.recent ? &thread->recent : &thread->total))
			continue;
		if (!place) {
			ThreadGroup group = {thread->name, thread->pid, .members = groups_array_new()};

			place = g_array_append_val(groups, group)->len;
			g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
		}
		add_member(&grouping, &g_array_index(groups, ThreadGroup, place - 1), thread);
	}
	ARRAY_FOREACH (ThreadGroup, group, groups)
		finish_group(&grouping, group);
	g_array_sort(groups, compare_groups);
	return groups;
}

char *thread_group_title(const ThreadGroup *group)
{
	unsigned listed = group->tid != 0;

	ARRAY_FOREACH (const ThreadGroup, member, group->members)
		listed += member->tid != 0;
	if (listed == 0 || group->count == 1)
		return g_strconcat(group->name, listed ? NULL : " (ended)", NULL);
	/* One row stands for any number of brief threads. */
	return g_strdup_printf("%s %s%u%s", group->name, g_get_charset(NULL) ? "×" : "x", listed,
	                       listed < group->count ? "+" : "");
}

double thread_group_share(const ThreadGroup *group, const Wait *wait)
{
	uint64_t known_ns = 0;

	ARRAY_FOREACH (const Wait, each, group->waits)
		known_ns += each->blocked_ns;
	return (double)wait->blocked_ns / (double)MAX(known_ns, 1);
}

char *wait_describe(const Wait *wait)
{
	if (!wait->function)
		return g_strdup_printf("(%s)", wait->kind ?: wait->path->depth ? "kernel" : "brief waits");
	if (!wait->kind)
		return g_strdup(wait->function->function);
	return g_strdup_printf("%s (%s)", wait->function->function, wait->kind);
}
