#include "engine/basic/scene.h"

#include <errno.h>

#include "bpf/shared.h"
#include "engine/basic/handlers.h"
#include "engine/basic/helpers.h"
#include "engine/basic/tasks.h"
#include "engine/programs/programs.h"
#include "engine/system/arrays.h"

#define HITS_BETWEEN_TIDYING 64
/* Parts whose hit was lost make way for newer ones. */
#define PARTS_WAITING_MAX 256
/* Reads of this size are for a stack's fingerprint, which takes whole windows. No value is as large. */
#define WINDOW_BYTES 1024

typedef struct {
	uint64_t address;
	uint64_t length;
	const void *bytes;
} Stretch;

struct Stage {
	RingHandler *on_event;
	void *data;
	GHashTable *maps; /* LocalMap, by name */
	Tasks *tasks;
	GQueue waiting; /* Captured parts */
	GQueue records;
	const struct settings *settings;
	GRand *random;
	uint64_t hits_played;

	/* The hit that is being played. */
	const struct captured_hit *hit;
	const StackSample *stack; /* or NULL */
	struct task_struct *task;
	GArray *memory; /* Stretch; the stack's comes last */
};

static struct declared_map *declared_maps;
/* The helpers take no argument that could name it. */
static Stage *current;

void helper_declare_map(struct declared_map *map)
{
	map->next = declared_maps;
	declared_maps = map;
}

static void enter(Stage *stage)
{
	for (struct declared_map *map = declared_maps; map && current != stage; map = map->next)
		map->local = stage_map(stage, map->name);
	current = stage;
}

static void forget_task(const struct task_struct *task)
{
	for (const struct declared_map *map = declared_maps; map; map = map->next)
		if (map->is_by_task)
			helper_delete(map, &task);
}

Stage *stage_new(RingHandler *on_event, void *data)
{
	/* Without them, every stack is walked by the engine, with the mappings of its own moment. */
	static const char *const left_out[] = {"mappings", "images", "chunks", "files", "python_layouts", NULL};
	Stage *stage = g_new(Stage, 1);

	*stage = (Stage){on_event,
	                 data,
	                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)local_map_free),
	                 tasks_new(forget_task),
	                 .random = g_rand_new_with_seed(1),
	                 .memory = g_array_new(FALSE, FALSE, sizeof(Stretch))};
	for (const struct declared_map *map = declared_maps; map; map = map->next) {
		MapShape shape = map->shape;

		shape.limit = programs_limit_of(map->name, shape.limit);
		if (!stage_map(stage, map->name) && !g_strv_contains(left_out, map->name))
			g_hash_table_insert(stage->maps, (char *)map->name, local_map_new(shape));
	}
	stage->settings = local_map_lookup(stage_map(stage, "settings"), &(uint32_t){0});
	return stage;
}

void stage_free(Stage *stage)
{
	enter(stage);
	tasks_free(stage->tasks);
	current = NULL;
	g_hash_table_unref(stage->maps);
	g_queue_clear_full(&stage->waiting, g_free);
	g_queue_clear_full(&stage->records, g_free);
	g_rand_free(stage->random);
	g_array_unref(stage->memory);
	g_free(stage);
}

LocalMap *stage_map(const Stage *stage, const char *name)
{
	return g_hash_table_lookup(stage->maps, name);
}

GArray *stage_add_process(Stage *stage, uint32_t pid)
{
	enter(stage);
	return tasks_add_process(stage->tasks, pid);
}

static void add_stretch(Stage *stage, uint64_t address, uint64_t length, const void *bytes)
{
	if (length)
		g_array_append_vals(stage->memory, &(Stretch){address, length, bytes}, 1);
}

static uint64_t stack_pointer_in(const void *registers)
{
	return ((const uint64_t *)registers)[handlers_register_places()->sp / sizeof(uint64_t)];
}

static void add_part(Stage *stage, const Captured *part)
{
	const struct captured_memory *memory = (const struct captured_memory *)part->bytes;

	if (memory->header.part == CAPTURED_STACK) {
		stage->stack = (const StackSample *)part->bytes;
		return;
	}
	for (int load = 0; load < FETCH_LOADS; load++)
		add_stretch(stage, memory->addresses[load], memory->sizes[load], &memory->words[load]);
	add_stretch(stage, memory->addresses[FETCH_LOADS], memory->text_length, memory->text);
}

/* Moves the hit's parts to `parts`. */
static void gather(Stage *stage, const struct captured_hit *hit, GQueue *parts)
{
	stage->hit = hit;
	stage->stack = NULL;
	g_array_set_size(stage->memory, 0);
	for (GList *link = stage->waiting.head, *next; link; link = next) {
		const struct capture_header *header = (const void *)((const Captured *)link->data)->bytes;

		next = link->next;
		if (header->time_ns != hit->header.time_ns || header->tid != hit->header.tid)
			continue;
		add_part(stage, link->data);
		g_queue_unlink(&stage->waiting, link);
		g_queue_push_tail_link(parts, link);
	}
	if (hit->kind == CAPTURE_TRACEPOINT)
		add_stretch(stage, hit->context_address, hit->context_length, hit->context);
	for (int i = 0; CAPTURE_IS_SITE(hit->kind) && !hit->unread_tops && i < 2; i++)
		add_stretch(stage, stack_pointer_in(hit->context) + (uint64_t)i * hit->stack_depth,
		            sizeof(hit->tops[i]), &hit->tops[i]);
}

static void run_handler(Stage *stage, struct captured_hit *hit)
{
	const StackSample *stack = stage->stack;
	/* A kernel thread has no user registers, and those of an io_uring worker are zeros. */
	bool has_user_part = !stack || stack_pointer_in(stack->registers) != 0;
	uint64_t base = stack ? stack_pointer_in(stack->registers) - CAPTURE_RED_ZONE : 0;

	if (stack)
		add_stretch(stage, base, stack->length, stack->bytes);
	tasks_place_stack(stage->task, has_user_part, stack ? base + stack->length : 0);
	if (hit->kind == CAPTURE_SITE)
		handlers_hit_site(hit->context);
	else if (hit->kind == CAPTURE_HEAP_SITE)
		handlers_hit_heap_site(hit->context);
	else if (hit->kind == CAPTURE_SAMPLE)
		handlers_take_sample();
	else
		handlers_hit_kernel(hit->kind,
		                    hit->kind == CAPTURE_TRACEPOINT ? (void *)hit->context_address : hit->context);
}

static void tidy_map(G_GNUC_UNUSED void *name, void *map, G_GNUC_UNUSED void *data)
{
	local_map_tidy(map);
}

void stage_play(Stage *stage, Captured *part)
{
	struct captured_hit *hit = (struct captured_hit *)part->bytes;
	GQueue parts = G_QUEUE_INIT;

	if (hit->header.part != CAPTURED_HIT) {
		g_queue_push_tail(&stage->waiting, part);
		if (stage->waiting.length > PARTS_WAITING_MAX)
			g_free(g_queue_pop_head(&stage->waiting));
		return;
	}
	enter(stage);
	gather(stage, hit, &parts);

	stage->task = tasks_of_hit(stage->tasks, hit, stage->settings->system_wide);
	if (hit->kind >= CAPTURE_NEW_TASK)
		tasks_change(stage->tasks, &stage->task, hit);
	else
		run_handler(stage, hit);
	g_queue_clear_full(&parts, g_free);
	g_free(part);
	if (++stage->hits_played % HITS_BETWEEN_TIDYING == 0)
		g_hash_table_foreach(stage->maps, tidy_map, NULL);
}

Record *stage_take_record(Stage *stage)
{
	return g_queue_pop_head(&stage->records);
}

long helper_delete(const struct declared_map *map, const void *key)
{
	return map->local ? local_map_delete(map->local, key) : -ENOENT;
}

void *helper_task_storage(const struct declared_map *map, const struct task_struct *task, bool creates)
{
	void *value = local_map_lookup(map->local, &task);
	g_autofree void *zeros = !value && creates ? g_malloc0(map->shape.value_size) : NULL;

	return zeros && local_map_update(map->local, &task, zeros, 0) == 0 ? local_map_lookup(map->local, &task)
	                                                                   : value;
}

const struct captured_hit *helper_hit(void)
{
	return current->hit;
}

struct task_struct *helper_task(void)
{
	return current->task;
}

const void *helper_or_zeros(const void *pointer)
{
	static const uint64_t zeros[128];

	return pointer ?: zeros;
}

const void *helper_user_registers(void)
{
	return helper_or_zeros(current->stack ? current->stack->registers : NULL);
}

long helper_kernel_stack(void *into, size_t size)
{
	if (!current->stack)
		return -EFAULT;
	size = MIN(size, current->stack->kernel_depth * sizeof(uint64_t));
	memcpy(into, current->stack->kernel_frames, size);
	if (size && current->hit->kind == CAPTURE_KRETPROBE && !SAMPLED_REGISTERS.has_pc_at_return)
		*(uint64_t *)into = FRAME_HIDDEN;
	return (long)size;
}

uint32_t helper_random(void)
{
	return g_rand_int(current->random);
}

static bool read_window(char *into, uint64_t address)
{
	const Stretch *stack = &g_array_index(current->memory, Stretch, current->memory->len - 1);
	uint64_t from = MAX(address, stack->address),
			 to = MIN(address + WINDOW_BYTES, stack->address + stack->length);

	if (from < to)
		memcpy(into + (from - address), (const char *)stack->bytes + (from - stack->address), to - from);
	return from < to;
}

long helper_read(void *into, size_t size, const void *address, bool is_kernel)
{
	if (is_kernel && (intptr_t)address > WINDOW_BYTES) {
		memcpy(into, address, size);
		return 0;
	}
	ARRAY_FOREACH (const Stretch, stretch, current->memory) {
		uint64_t offset = (uintptr_t)address - stretch->address;

		if (offset < stretch->length && size <= stretch->length - offset) {
			memcpy(into, (const char *)stretch->bytes + offset, size);
			return 0;
		}
	}
	memset(into, 0, size);
	return size == WINDOW_BYTES && current->stack && read_window(into, (uintptr_t)address) ? 0 : -EFAULT;
}

long helper_read_string(char *into, size_t size, const void *address)
{
	ARRAY_FOREACH (const Stretch, stretch, current->memory) {
		uint64_t offset = (uintptr_t)address - stretch->address;

		if (offset >= stretch->length)
			continue;

		size_t length =
			strnlen((const char *)stretch->bytes + offset, MIN(stretch->length - offset, size - 1));

		if (length < stretch->length - offset || length == size - 1) {
			*(char *)mempcpy(into, (const char *)stretch->bytes + offset, length) = '\0';
			return (long)length + 1;
		}
	}
	memset(into, 0, size);
	return -EFAULT;
}

void *helper_reserve(size_t size)
{
	Record *record = g_malloc(sizeof(Record) + size);

	record->size = size;
	return record->bytes;
}

void helper_submit(void *record)
{
	g_queue_push_tail(&current->records, (char *)record - offsetof(Record, bytes));
}

/* A stack that was not copied out is refused, as by a full ring, and the handler counts it as lost. */
long helper_output(const void *record, size_t size)
{
	enum record_type type = *(const uint32_t *)record;

	if (type == RECORD_STACK && !current->stack)
		return -ENOSPC;
	if (type == RECORD_EVENT)
		current->on_event(current->data, record, size);
	else
		helper_submit(memcpy(helper_reserve(size), record, size));
	return 0;
}
