/* Samples go by their addresses until a file's names have been read, and history is then put right. */
#include "tests/support/support.h"

#include "engine/results/recorder.h"
#include "engine/stacks/namer.h"

#include <inttypes.h>

static void note_read(void *is_read)
{
	*(bool *)is_read = true;
}

static void record(Recorder *recorder, Owner owner, const Path *path, uint64_t count)
{
	uint64_t from_ns = history_extent(recorder_history(recorder)).to_ns;
	Draft draft = draft_new((TimeRange){from_ns, from_ns + 1});

	rows_add_count(draft.flows, (RowKey){owner, METRIC_STACK, .path = path}, count);
	recorder_add(recorder, draft, UINT32_MAX);
}

static void a_sample_is_shown_by_address_and_later_joins_its_named_path(UNUSED_STATE)
{
	GMainContext *context = keep(g_main_context_new(), (GDestroyNotify)g_main_context_unref);
	Store *store = keep(store_new(), (GDestroyNotify)store_unref);
	Images *images = keep(images_new(NULL, NULL, NULL, NULL), (GDestroyNotify)images_free);
	bool is_read = false, is_final;
	Namer *namer =
		keep(namer_new((NamerOptions){{context, store, NULL, note_read, &is_read}, .images = images}),
	         (GDestroyNotify)namer_free);
	const Image *image = images_open(images, fixture_path("busy"), NULL);
	uint64_t address =
		g_ascii_strtoull(text_match(output_of("nm", fixture_path("busy")), "^(\\w+) t parse$"), NULL, 16);
	struct stack_record stack = {.depth = 1, .frames = {(uint64_t)image->id << FRAME_IMAGE_SHIFT | address}};

	const Path *draft = namer_path_so_far(namer, &stack, &is_final);
	assert_false(is_final);
	assert_string_equal(draft->frames[0]->function, textf("busy+0x%" PRIx64, address));
	Recorder *recorder = keep(recorder_new(store, "host"), (GDestroyNotify)recorder_free);
	Owner owner = g_quark_from_static_string("samples");
	record(recorder, owner, draft, 3);

	while (!is_read)
		g_main_context_iteration(context, TRUE);
	const Path *named = namer_path_so_far(namer, &stack, &is_final);
	assert_true(is_final);
	assert_string_equal(named->frames[0]->function, "parse");
	record(recorder, owner, named, 4);

	g_autoptr(GHashTable) successors = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(successors, (void *)draft, (void *)named);
	recorder_replace_paths(recorder, owner, successors);
	const GArray *stacks = g_hash_table_lookup(recorder_totals(recorder)->stacks, GUINT_TO_POINTER(owner));
	assert_int_equal(stacks->len, 1);
	assert_ptr_equal(g_array_index(stacks, Stack, 0).path, named);
	assert_int_equal(g_array_index(stacks, Stack, 0).count, 7);
	assert_int_equal(g_array_index(stacks, Stack, 0).recent_count, 4);
	const Interval *first = recorder_history(recorder)->pdata[0];
	assert_ptr_equal(g_array_index(first->rows, Row, 0).key.path, named);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(a_sample_is_shown_by_address_and_later_joins_its_named_path)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
