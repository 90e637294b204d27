/* Takes the place of bpf/platform.h, so that the handlers compile as a part of the engine. */
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>

#include "engine/basic/handlers.h"
#include "engine/basic/helpers.h"

/* The handlers name their variables after maps, and ask clang to unroll loops. */
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wunknown-pragmas"

#undef __always_inline
#define __always_inline inline __attribute__((unused))
#define __noinline static __attribute__((unused))
#define SEC(name) static __attribute__((unused))

/* Only the verifier needs it, and clang 14 crashes on it under UBSan. */
#define __builtin_assume_aligned(pointer, bytes) ((void *)(pointer))

#define DECLARE_MAP(name, ...)                                                                               \
	static struct declared_map name;                                                                         \
	__attribute__((constructor)) static void declare_##name(void)                                            \
	{                                                                                                        \
		helper_declare_map(&name);                                                                           \
	}                                                                                                        \
	static struct declared_map name = {#name, __VA_ARGS__, NULL, NULL}

#define HASH_MAP(name, key, value, limit) DECLARE_MAP(name, {sizeof(key), sizeof(value), limit, false}, false)
#define LRU_MAP HASH_MAP
#define ARRAY_MAP(name, type, flags, value, length)                                                          \
	DECLARE_MAP(name, {sizeof(__u32), sizeof(value), length, true}, false)
#define TASK_MAP(name, value) DECLARE_MAP(name, {sizeof(void *), sizeof(value), UINT32_MAX, false}, true)
#define RING_MAP(name, bytes) ARRAY_MAP(name, 0, 0, char, 1)
#define RING_HOLDER_MAP(name) RING_MAP(name, 0)

static __always_inline void *bpf_map_lookup_elem(const struct declared_map *map, const void *key)
{
	return map->local ? local_map_lookup(map->local, key) : NULL;
}

static __always_inline long bpf_map_update_elem(const struct declared_map *map, const void *key,
                                                const void *value, __u64 flags)
{
	return map->local ? local_map_update(map->local, key, value, flags) : -E2BIG;
}

#define bpf_map_delete_elem helper_delete
#define bpf_task_storage_get(map, task, value, flags) helper_task_storage(map, task, flags)

static __always_inline void *loop_context(void *context, __u64 flags __attribute__((unused)))
{
	return context;
}

#define bpf_loop(count, step, ...)                                                                           \
	for (__u32 turn_ = 0, turns_ = (count); turn_ < turns_ && !(step)(turn_, loop_context(__VA_ARGS__));     \
	     turn_++)

#define bpf_ktime_get_ns() (helper_hit()->clock_ns)
#define hit_spent_ns(began_ns) ((void)(began_ns), helper_hit()->spent_ns)
#define bpf_get_attach_cookie(context) ((void)(context), helper_hit()->cookie)
#define bpf_get_smp_processor_id() (helper_hit()->cpu)
#define bpf_get_prandom_u32 helper_random
#define bpf_get_current_task_btf helper_task
#define bpf_get_current_task() ((__u64)helper_task())
#define bpf_get_current_pid_tgid() ((__u64)helper_task()->tgid << 32 | (__u32)helper_task()->pid)
#define bpf_get_current_comm(into, size) __builtin_memcpy(into, helper_task()->comm, size)
#define bpf_task_pt_regs(task) ((void)(task), helper_user_registers())
#define bpf_get_stack(context, into, size, flags)                                                            \
	((void)(context), (void)(flags), helper_kernel_stack(into, size))

#define bpf_probe_read_user(into, size, address) helper_read(into, size, address, false)
#define bpf_probe_read_kernel(into, size, address) helper_read(into, size, address, true)
#define bpf_probe_read_user_str helper_read_string
#define bpf_probe_read_kernel_str helper_read_string
#define bpf_copy_from_user bpf_probe_read_user

#define bpf_ringbuf_output(ring, record, size, flags)                                                        \
	((void)(ring), (void)(flags), helper_output(record, size))
#define bpf_ringbuf_reserve(ring, size, flags) helper_reserve(size)
#define bpf_ringbuf_submit(record, flags) helper_submit(record)
#define bpf_ringbuf_query(ring, what) ((what) == BPF_RB_RING_SIZE)

/* Another tracer's return probe puts the start of a page in the place of a return address. */
#define may_be_unknown_trampoline(address) ((address) && (address) % 4096 == 0)

static __always_inline long is_unavailable(const void *anything __attribute__((unused)), ...)
{
	return -EBUSY;
}

#define bpf_find_vma is_unavailable
#define bpf_copy_from_user_task is_unavailable
#define bpf_get_func_arg is_unavailable
#define bpf_get_func_ret is_unavailable

/* The tasks are the engine's own, so their fields are plain ones. */
#define FIELD_1(from, field) (((__typeof__(&*(from)))helper_or_zeros(from))->field)
#define FIELD_2(from, first, ...) FIELD_1(FIELD_1(from, first), __VA_ARGS__)
#define FIELD_3(from, first, ...) FIELD_2(FIELD_1(from, first), __VA_ARGS__)
#define FIELD_4(from, first, ...) FIELD_3(FIELD_1(from, first), __VA_ARGS__)
#define FIFTH(a, b, c, d, fifth, ...) fifth
#define BPF_CORE_READ(from, ...) FIFTH(__VA_ARGS__, FIELD_4, FIELD_3, FIELD_2, FIELD_1, )(from, __VA_ARGS__)
#define BPF_CORE_READ_BITFIELD_PROBED FIELD_1
#define BPF_CORE_READ_STR_INTO(into, ...) __builtin_memcpy(into, BPF_CORE_READ(__VA_ARGS__), sizeof(*(into)))
#define bpf_core_read_str(into, size, from) __builtin_memcpy(into, from, size)
#define bpf_core_field_exists(field) (sizeof(field) == 0)
#define bpf_core_field_offset(...) 0
#define bpf_core_type_size(type) sizeof(type)
