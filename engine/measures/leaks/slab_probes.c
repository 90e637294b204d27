#include "engine/measures/leaks/slab_probes.h"

#include <errno.h>

#include "engine/kernel/abilities.h"
#include "slab.skel.h"
#include "symbols/error.h"

#define BULK_FREES "on_bulk_free"

/* Frees come first, so that no object is seen to come and not to go. */
static const struct {
	const char *name;
	bool allocates;
} PROGRAMS[] = {
	{BULK_FREES, false},  {"on_kfree", false},      {"on_cache_free", false},
	{"on_kmalloc", true}, {"on_cache_alloc", true},
};

struct SlabProbes {
	ProfileRun *run;
	struct bpf_object *object;
	struct bpf_link *links[G_N_ELEMENTS(PROGRAMS)];
	uint64_t skipped[G_N_ELEMENTS(PROGRAMS)];
};

static void leave_out_kprobe(struct bpf_object *object, G_GNUC_UNUSED void *data)
{
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, BULK_FREES),
	                          ability_may_probe_functions(ABILITY_KPROBES));
}

SlabProbes *slab_probes_new(ProfileRun *run, GError **error)
{
	SlabProbes probes = {run, .object = programs_load(run->tools.programs, slab_bpf__elf_bytes,
	                                                  leave_out_kprobe, NULL, error)};

	return probes.object ? g_memdup2(&probes, sizeof(probes)) : NULL;
}

void slab_probes_free(SlabProbes *probes)
{
	if (!probes)
		return;
	slab_probes_remove(probes);
	bpf_object__close(probes->object);
	g_free(probes);
}

bool slab_probes_attach(SlabProbes *probes, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
		probes->links[i] =
			bpf_program__attach(bpf_object__find_program_by_name(probes->object, PROGRAMS[i].name));
		if (!probes->links[i] && !g_str_equal(PROGRAMS[i].name, BULK_FREES)) {
			int failure = errno;

			slab_probes_remove(probes);
			return refuse(error, ERROR_UNSUPPORTED, "the kernel's kmem tracepoints cannot be attached: %s",
			              g_strerror(failure));
		}
		if (!probes->links[i])
			profile_note(probes->run, "without a kprobe, objects that the kernel frees in bulk stay listed "
			                          "until their address is used again");
	}
	return true;
}

void slab_probes_remove(SlabProbes *probes)
{
	for (size_t i = G_N_ELEMENTS(PROGRAMS); i-- > 0;)
		g_clear_pointer(&probes->links[i], bpf_link__destroy);
}

void slab_probes_note_troubles(SlabProbes *probes)
{
	volatile struct settings *settings = programs_settings(probes->run->tools.programs);

	for (size_t i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
		uint64_t before = probes->skipped[i];

		probes->skipped[i] = program_count_skipped(
			bpf_program__fd(bpf_object__find_program_by_name(probes->object, PROGRAMS[i].name)));
		if (PROGRAMS[i].allocates)
			__sync_fetch_and_add(&settings->lost[LOSS_ALLOCATIONS], probes->skipped[i] - before);
		else if (probes->skipped[i] > before)
			profile_note(probes->run, "some frees interrupted the handling of others and were not seen, so "
			                          "a few listed objects may have been freed");
	}
}
