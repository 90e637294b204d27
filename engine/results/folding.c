#include "engine/results/folding.h"

#include "engine/results/graph.h"
#include "engine/results/own_code.h"

#define RECENT_SLOTS 16384
#define BLOCK_BYTES ((size_t)1 << 18)

/* Every fold has this very text as its module. */
static const char FOLDED[] = "folded frames";
static const Frame KERNEL_FOLD = {"[kernel]", FOLDED, .kernel = true};
static const Frame RUNTIME_FOLD = {"[runtime]", .module = FOLDED};
static const Frame LIBRARIES_FOLD = {"[libraries]", .module = FOLDED};
static const Frame SYSTEM_FOLD = {"[system]", .module = FOLDED};
static const Frame RECURSION_FOLD = {"[recursion]", .module = FOLDED};

typedef struct {
	Path path;
	const Path *whole;
	const Frame *frames[];
} FoldedPath;

/* What is known of a function, whichever of its lines a frame is at. */
typedef struct {
	FrameRole role;
	const Frame *fold; /* that a run of such frames becomes; NULL for the program's own */
	bool is_wanted;
	uint32_t place; /* in the draft, where it was last put */
} Function;

typedef struct {
	const Frame *frame;
	Function *function; /* NULL for a fold */
} Entry;

struct Folder {
	FoldOptions options;
	GHashTable *by_frame;
	GHashTable *functions;     /* by key */
	GHashTable *library_folds; /* by module */
	GPtrArray *blocks;
	char *unused; /* the rest of the last block */
	size_t unused_bytes;
	Entry *entries; /* the path in hand, innermost first */
	Entry *draft;   /* what it becomes, outermost first */
	uint32_t capacity;
	Entry recent[RECENT_SLOTS]; /* by the frame's address; quicker than by_frame */
};

static void library_fold_free(void *fold)
{
	g_free((char *)((Frame *)fold)->function);
	g_free(fold);
}

Folder *folder_new(const FoldOptions *options)
{
	Folder *folder = g_new0(Folder, 1);

	folder->options = *options;
	folder->by_frame = g_hash_table_new(NULL, NULL);
	folder->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	folder->library_folds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, library_fold_free);
	folder->blocks = g_ptr_array_new_with_free_func(g_free);
	return folder;
}

void folder_free(Folder *folder)
{
	if (!folder)
		return;
	g_hash_table_unref(folder->by_frame);
	g_hash_table_unref(folder->functions);
	g_hash_table_unref(folder->library_folds);
	g_ptr_array_unref(folder->blocks);
	g_free(folder->entries);
	g_free(folder->draft);
	g_free(folder);
}

bool frame_is_fold(const Frame *frame)
{
	return frame->module == FOLDED;
}

const Path *path_before_folding(const Path *folded)
{
	return ((const FoldedPath *)folded)->whole;
}

static const Frame *fold_for(Folder *folder, const Frame *frame, FrameRole role)
{
	if (role != ROLE_LIBRARY)
		return role == ROLE_OWN ? NULL : role == ROLE_RUNTIME ? &RUNTIME_FOLD : &KERNEL_FOLD;

	Frame *fold = g_hash_table_lookup(folder->library_folds, frame->module);

	if (!fold) {
		fold = g_new(Frame, 1);
		*fold = (Frame){g_strdup_printf("[%s]", frame->module), .module = FOLDED};
		g_hash_table_insert(folder->library_folds, (char *)frame->module, fold);
	}
	return fold;
}

static bool is_wanted(const FoldOptions *options, const Frame *frame)
{
	const PathSearch *search = &options->search;

	return g_strcmp0(options->identity, frame_identity(frame)) == 0 ||
	       (search->matches && (search->matches(search->pattern, frame->function) ||
	                            (search->in_files && search->matches(search->pattern, frame->file))));
}

static Function *learn_function(Folder *folder, const Frame *frame)
{
	uint64_t name = key_add_text(key_add_text(0, frame->function), frame->module);
	void *key = GSIZE_TO_POINTER(key_add_text(key_add_text(name, frame->spec), frame->file));
	Function *function = g_hash_table_lookup(folder->functions, key);

	if (!function) {
		FrameRole role = frame_role(frame);

		function = g_new(Function, 1);
		*function = (Function){role, fold_for(folder, frame, role), is_wanted(&folder->options, frame), 0};
		g_hash_table_insert(folder->functions, key, function);
	}
	g_hash_table_insert(folder->by_frame, (void *)frame, function);
	return function;
}

static Entry entry_of(Folder *folder, const Frame *frame)
{
	Entry *slot = &folder->recent[(uintptr_t)frame / sizeof *frame % RECENT_SLOTS];

	if (slot->frame != frame)
		*slot = (Entry){frame, g_hash_table_lookup(folder->by_frame, frame) ?: learn_function(folder, frame)};
	return *slot;
}

/* The frames that stay although they are not the program's own, by index. The depth stands for none. */
typedef struct {
	uint32_t subject;     /* the probed or sampled function, or the one that waits */
	uint32_t system_call; /* or whatever else the kernel was entered for */
	uint32_t way_out;     /* what the program's innermost function calls */
} Landmarks;

static Landmarks find_landmarks(const Folder *folder, const Path *path)
{
	const Entry *entries = folder->entries;
	Landmarks marks = {0, path->depth, path->depth};
	uint32_t i = 0;

	while (folder->options.are_waits && marks.subject + 1 < path->depth &&
	       entries[marks.subject].function->role == ROLE_SCHEDULER)
		marks.subject++;
	for (; i < path->depth && entries[i].frame->kernel; i++)
		if (entries[i].function->role == ROLE_KERNEL)
			marks.system_call = i;
	while (i < path->depth && entries[i].function->role != ROLE_OWN)
		i++;
	if (i > 0 && i < path->depth && !entries[i - 1].frame->kernel)
		marks.way_out = i - 1;
	return marks;
}

static const Frame *join_folds(const Frame *outer, const Frame *inner)
{
	if (outer == inner)
		return outer;
	return outer->kernel || inner->kernel || outer == &SYSTEM_FOLD ? &SYSTEM_FOLD : &LIBRARIES_FOLD;
}

/* Returns the length of the draft, which is at most twice the depth. */
static uint32_t make_draft(Folder *folder, const Path *path)
{
	Landmarks marks = find_landmarks(folder, path);
	Entry *draft = folder->draft;
	uint32_t length = 0;
	uint32_t last_wanted = 0; /* no recursion is folded across it */

	for (uint32_t i = path->depth; i-- > 0;) {
		Entry entry = folder->entries[i];
		Function *function = entry.function;
		bool is_landmark = i == marks.subject || i == marks.system_call || i == marks.way_out;
		uint32_t place = function->place;

		if (function->fold && !is_landmark && !function->is_wanted) {
			Entry *last = length ? &draft[length - 1] : NULL;

			if (last && !last->function && last->frame != &RECURSION_FOLD)
				last->frame = join_folds(last->frame, function->fold);
			else
				draft[length++] = (Entry){function->fold, NULL};
			continue;
		}

		bool recurs = place >= last_wanted && place < length && draft[place].function == function;

		if (recurs) {
			length = place + 1;
			draft[length++] = (Entry){&RECURSION_FOLD, NULL};
		}
		if (recurs && !is_landmark)
			continue;
		if (is_landmark || function->is_wanted)
			last_wanted = length;
		function->place = length;
		draft[length++] = entry;
	}
	return length;
}

static void *allocate(Folder *folder, size_t bytes)
{
	if (bytes > folder->unused_bytes) {
		folder->unused_bytes = MAX(bytes, BLOCK_BYTES);
		g_ptr_array_add(folder->blocks, folder->unused = g_malloc(folder->unused_bytes));
	}
	folder->unused_bytes -= bytes;
	folder->unused += bytes;
	return folder->unused - bytes;
}

const Path *folder_fold(Folder *folder, const Path *path)
{
	const Path *waker = path->waker ? folder_fold(folder, path->waker) : NULL;

	if (path->depth > folder->capacity) {
		folder->capacity = path->depth;
		folder->entries = g_renew(Entry, folder->entries, path->depth);
		folder->draft = g_renew(Entry, folder->draft, (size_t)2 * path->depth);
	}
	for (uint32_t i = 0; i < path->depth; i++)
		folder->entries[i] = entry_of(folder, path->frames[i]);

	uint32_t depth = make_draft(folder, path);
	bool is_same = depth == path->depth;

	for (uint32_t i = 0; is_same && i < depth; i++)
		is_same = folder->draft[i].function;

	FoldedPath *folded = allocate(folder, sizeof *folded + (is_same ? 0 : depth * sizeof(Frame *)));

	*folded = (FoldedPath){*path, path};
	folded->path.waker = waker;
	if (is_same)
		return &folded->path;
	for (uint32_t i = 0; i < depth; i++)
		folded->frames[i] = folder->draft[depth - 1 - i].frame;
	folded->path.depth = depth;
	folded->path.frames = folded->frames;
	return &folded->path;
}
