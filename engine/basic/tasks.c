#include "engine/basic/tasks.h"

#include <sched.h>

#include "bpf/kernel_types.h"
#include "engine/basic/handlers.h"
#include "engine/system/arrays.h"
#include "engine/system/procfs.h"

/* Old tracepoints do not give a wait status, and this is neither an exit's nor a signal's. */
#define UNKNOWN_STATUS (-1)

/* It is counted, since a thread refers to its main thread's. */
typedef struct Task Task;
struct Task {
	struct task_struct task;
	Task *leader; /* NULL in a main thread */
	struct mm_struct memory;
	struct signal_struct signal;
	struct task_struct parent;
	struct cred credentials;
	struct css_set cgroups;
	struct cgroup cgroup;
	struct kernfs_node cgroup_node;
};

struct Tasks {
	void (*on_gone)(const struct task_struct *task);
	GHashTable *by_id;
	Task stranger;
	uint64_t births;
};

static void task_release(void *task);

static void task_clear(void *task)
{
	g_clear_pointer(&((Task *)task)->leader, task_release);
}

static void task_release(void *task)
{
	g_rc_box_release_full(task, task_clear);
}

Tasks *tasks_new(void (*on_gone)(const struct task_struct *task))
{
	Tasks *tasks = g_new0(Tasks, 1);

	tasks->on_gone = on_gone;
	tasks->by_id = g_hash_table_new_full(NULL, NULL, NULL, task_release);
	return tasks;
}

void tasks_free(Tasks *tasks)
{
	g_hash_table_unref(tasks->by_id);
	g_free(tasks);
}

static Task *find(const Tasks *tasks, uint32_t id)
{
	return g_hash_table_lookup(tasks->by_id, GUINT_TO_POINTER(id));
}

static void set_up(Task *made, uint32_t tid, uint32_t pid, Task *leader)
{
	made->task = (struct task_struct){
		.pid = (int)tid,
		.tgid = (int)pid,
		.exit_code = UNKNOWN_STATUS,
		.self_exec_id = leader->task.self_exec_id,
		.mm = &made->memory,
		.group_leader = &leader->task,
		.real_parent = &leader->parent,
		.real_cred = &made->credentials,
		.cgroups = &made->cgroups,
		.signal = &leader->signal,
	};
	made->memory.end_code = 1;
	made->signal.group_exit_code = UNKNOWN_STATUS;
	made->cgroups.dfl_cgrp = &made->cgroup;
	made->cgroup.kn = &made->cgroup_node;
}

static void read_from_proc(Task *task)
{
	g_autofree char *name = procfs_read((uint32_t)task->task.pid, "comm", NULL);
	ProcessFacts facts;

	if (name)
		memcpy(task->task.comm, name, MIN(strcspn(name, "\n"), COMM_BYTES - 1));
	if (!task->leader && procfs_read_stat((uint32_t)task->task.pid, &facts)) {
		task->parent.tgid = (int)facts.parent;
		process_facts_clear(&facts);
	}
}

/* Without a parent, it was running before it was followed. */
static Task *find_or_add(Tasks *tasks, uint32_t tid, uint32_t pid, const struct task_struct *parent)
{
	Task *task = find(tasks, tid);

	if (task)
		return task;
	task = g_rc_box_new0(Task);
	task->leader = tid == pid ? NULL : g_rc_box_acquire(find_or_add(tasks, pid, pid, NULL));
	set_up(task, tid, pid, task->leader ?: task);
	task->task.start_time = ++tasks->births;
	task->task.signal->live.counter++;
	if (parent) {
		memcpy(task->task.comm, parent->comm, COMM_BYTES);
		task->parent.tgid = parent->tgid;
	} else {
		read_from_proc(task);
	}
	g_hash_table_insert(tasks->by_id, GUINT_TO_POINTER(tid), task);
	return task;
}

GArray *tasks_add_process(Tasks *tasks, uint32_t pid)
{
	GArray *threads = procfs_list_threads(pid);
	bool has_main_thread = false;

	ARRAY_FOREACH (const uint32_t, tid, threads) {
		handlers_meet_thread(&find_or_add(tasks, *tid, pid, NULL)->task);
		has_main_thread |= *tid == pid;
	}

	Task *leader = find(tasks, pid);

	if (leader && !has_main_thread && !(leader->task.flags & PF_EXITING)) {
		leader->task.flags |= PF_EXITING;
		leader->signal.live.counter--;
	}
	return threads;
}

struct task_struct *tasks_of_hit(Tasks *tasks, const struct captured_hit *hit, bool is_system_wide)
{
	Task *task = hit->header.tid && is_system_wide ? find_or_add(tasks, hit->header.tid, hit->pid, NULL)
	                                               : find(tasks, hit->header.tid);

	if (!task) {
		const Task *leader = find(tasks, hit->pid);

		task = &tasks->stranger;
		set_up(task, hit->header.tid, hit->pid, task);
		/* The news of its birth may have been lost. It must still share a heap with its process. */
		task->task.self_exec_id = leader ? leader->task.self_exec_id : 0;
	}
	memcpy(task->task.comm, hit->comm, COMM_BYTES);
	task->credentials.uid.val = hit->uid;
	/* Before Linux 5.5 the upper half is a generation, which is no part of the folder's inode number. */
	task->cgroup_node.id = (uint32_t)hit->cgroup;
	return &task->task;
}

void tasks_place_stack(struct task_struct *task, bool has_user_part, uint64_t end)
{
	task->flags = has_user_part ? task->flags & ~PF_KTHREAD : task->flags | PF_KTHREAD;
	task->mm->start_stack = end - sizeof(uint64_t);
}

static uint32_t field_of(const struct captured_hit *hit, int index)
{
	uint32_t number;

	memcpy(&number,
	       (const char *)hit->context + MIN(TASK_COOKIE_FIELD(hit->cookie, index), hit->context_length),
	       sizeof(number));
	return number;
}

static void tell_handlers(enum capture_kind kind, struct task_struct *task, uint32_t former_id)
{
	handlers_change_processes(kind, task, former_id);
	handlers_change_threads(kind, task, former_id);
}

static void play_exit(struct task_struct *task)
{
	if (task->flags & PF_EXITING)
		return;
	task->flags |= PF_EXITING;
	/* If the main thread goes alone, the probes must move to another. */
	if (--task->signal->live.counter > 0 && task->pid == task->tgid &&
	    !procfs_process_goes_on((uint32_t)task->tgid))
		task->signal->flags |= SIGNAL_GROUP_EXIT;
	tell_handlers(CAPTURE_EXIT, task, 0);
}

/* A thread that execs takes the main one's id, and all others have exited by then. */
static void play_exec(const Tasks *tasks, struct task_struct *task, uint32_t former_id)
{
	Task *former = find(tasks, former_id);

	if (former)
		former->task.flags |= PF_EXITING;
	task->flags &= ~PF_EXITING;
	task->self_exec_id++;
	task->signal->live.counter = 1;
	task->signal->flags = 0;
	tell_handlers(CAPTURE_EXEC, task, former_id);
}

void tasks_change(Tasks *tasks, struct task_struct **current, const struct captured_hit *hit)
{
	uint32_t id = field_of(hit, 0);
	Task *named = find(tasks, id);

	/* A thread that ended just as its process was added was never counted, and its exit is not the process's.
	 */
	if (hit->kind == CAPTURE_EXIT && *current == &tasks->stranger.task)
		return;
	if (hit->kind == CAPTURE_NEW_TASK &&
	    (hit->flags & (CAPTURE_FOLLOWS_CHILDREN | CAPTURE_ANY_TASK) || field_of(hit, 1) & CLONE_THREAD)) {
		uint32_t pid = field_of(hit, 1) & CLONE_THREAD ? hit->pid : id;

		tell_handlers(CAPTURE_NEW_TASK, &find_or_add(tasks, id, pid, *current)->task, 0);
	} else if (hit->kind == CAPTURE_EXEC) {
		play_exec(tasks, *current, id);
	} else if (hit->kind == CAPTURE_EXIT) {
		play_exit(*current);
	} else if (hit->kind == CAPTURE_TASK_GONE && named) {
		*current = &named->task;
		play_exit(*current);
		tell_handlers(CAPTURE_TASK_GONE, *current, 0);
		tasks->on_gone(*current);
		g_hash_table_remove(tasks->by_id, GUINT_TO_POINTER(id));
	}
}
