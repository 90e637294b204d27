#include "engine/target/spaces.h"

#include <errno.h>
#include <linux/bpf.h>
#include <signal.h>

#include "bpf/shared.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"
#include "engine/target/mapping_feed.h"

/* Covered mappings are kept for stacks that are still on their way. */
#define HISTORY_NS (10 * NS_PER_SECOND)

typedef struct {
	MappedCode code;
	uint64_t since_ns;
	uint64_t until_ns;
	bool opened;
	Region region;
} Tenancy;

struct Space {
	uint32_t pid;
	uint64_t since_ns;
	Space *earlier;
	GArray *tenancies; /* oldest first */
	bool followed;     /* its files are part of the target */
	bool fed;          /* every change reaches us; otherwise /proc is read again */
	uint64_t read_ns;
	bool gone;
	uint64_t kernel_id;
	uint32_t uploaded_rows;
	bool upload_is_current;
};

struct Spaces {
	Images *images;
	MappingListener listener;
	MappingFeed *feed;
	bool feeds_everything;
	GHashTable *by_pid; /* the newest Space */
	Map mappings;
	volatile uint32_t *mapping_epoch;
};

static void tenancy_clear(void *data)
{
	g_free(((Tenancy *)data)->code.path);
}

static Space *start_space(Spaces *spaces, uint32_t pid, uint64_t since_ns)
{
	Space *space = g_new0(Space, 1);

	space->pid = pid;
	space->since_ns = since_ns;
	space->earlier = g_hash_table_lookup(spaces->by_pid, GUINT_TO_POINTER(pid));
	space->tenancies = g_array_new(FALSE, FALSE, sizeof(Tenancy));
	g_array_set_clear_func(space->tenancies, tenancy_clear);
	space->fed = spaces->feeds_everything;
	g_hash_table_insert(spaces->by_pid, GUINT_TO_POINTER(pid), space);
	return space;
}

static Space *newest_space(Spaces *spaces, uint32_t pid)
{
	Space *space = g_hash_table_lookup(spaces->by_pid, GUINT_TO_POINTER(pid));

	return space ? space : start_space(spaces, pid, 0);
}

static void withdraw_rows(const Spaces *spaces, Space *space, uint32_t kept)
{
	while (space->uploaded_rows > kept) {
		struct mapping_key key = {.space = space->kernel_id, .index = --space->uploaded_rows};

		map_delete(spaces->mappings, &key);
	}
}

/* With the earlier ones. */
static void space_free(const Spaces *spaces, Space *space)
{
	while (space) {
		Space *earlier = space->earlier;

		if (space->kernel_id)
			map_delete(spaces->mappings, &(struct mapping_key){space->kernel_id, MAPPING_COUNT});
		withdraw_rows(spaces, space, 0);
		g_array_unref(space->tenancies);
		g_free(space);
		space = earlier;
	}
}

static const Region *open_region(Spaces *spaces, const Space *space, Tenancy *tenancy)
{
	const MappedCode *code = &tenancy->code;
	Region *region = &tenancy->region;

	if (tenancy->opened)
		return region;
	tenancy->opened = true;
	*region = (Region){.start = code->start, .end = code->end};
	region->image = images_open_mapped(spaces->images, space->pid, code);
	if (region->image && !module_load_bias(region->image->module, code->start, code->offset, &region->bias))
		region->image = NULL;
	/* Code generators also run from memory files and from shared anonymous memory. */
	region->is_lost = !region->image && code->inode && !g_str_has_prefix(code->path, "/memfd:") &&
	                  !g_str_has_prefix(code->path, "/dev/zero");
	if (region->image && space->followed)
		spaces->listener.on_file_mapped(spaces->listener.data, region->image);
	return region;
}

static bool maps_alike(const MappedCode *a, const MappedCode *b)
{
	return a->inode == b->inode && (a->inode == 0 || a->start - a->offset == b->start - b->offset);
}

static void add_part(GArray *tenancies, const MappedCode *whole, uint64_t start, uint64_t end,
                     uint64_t time_ns)
{
	Tenancy part = {.code = *whole, .since_ns = time_ns, .until_ns = UINT64_MAX};

	if (start >= end)
		return;
	part.code.start = start;
	part.code.end = end;
	part.code.offset += start - whole->start;
	part.code.path = g_strdup(whole->path);
	g_array_append_val(tenancies, part);
}

static bool is_current_and_overlaps(const Tenancy *tenancy, const MappedCode *code)
{
	return tenancy->until_ns == UINT64_MAX && tenancy->code.start < code->end &&
	       code->start < tenancy->code.end;
}

static bool is_known(const Space *space, const MappedCode *code)
{
	ARRAY_FOREACH (const Tenancy, old, space->tenancies) {
		if (is_current_and_overlaps(old, code) && maps_alike(&old->code, code) &&
		    old->code.start <= code->start && code->end <= old->code.end)
			return true;
	}
	return false;
}

/* Of a mapping that is partly covered, the rest stays: loaders map a whole span first and then fill its gaps.
 */
static void add_mapping(Spaces *spaces, Space *space, const MappedCode *code, uint64_t time_ns)
{
	if (is_known(space, code))
		return;

	g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(Tenancy));
	bool replaces = false;

	ARRAY_FOREACH (Tenancy, old, space->tenancies) {
		if (!is_current_and_overlaps(old, code))
			continue;
		replaces |= !maps_alike(&old->code, code);
		old->until_ns = time_ns;
		add_part(added, &old->code, old->code.start, code->start, time_ns);
		add_part(added, &old->code, code->end, old->code.end, time_ns);
	}
	add_part(added, code, code->start, code->end, time_ns);
	for (guint i = 0; i < added->len && space->followed; i++)
		open_region(spaces, space, &g_array_index(added, Tenancy, i));
	g_array_append_vals(space->tenancies, added->data, added->len);
	space->upload_is_current = false;
	if (replaces && spaces->mapping_epoch) {
		spaces_upload(spaces, space);
		(*spaces->mapping_epoch)++;
	}
}

/* What is mapped now is taken to have been there since `time_ns`. */
static void read_proc(Spaces *spaces, Space *space, uint64_t time_ns)
{
	space->read_ns = loop_now_ns();

	g_autoptr(GArray) mappings = procfs_read_code_mappings(space->pid, NULL);

	for (guint i = 0; mappings && i < mappings->len; i++)
		add_mapping(spaces, space, &g_array_index(mappings, MappedCode, i), time_ns);
}

static void inherit(Spaces *spaces, const FeedRecord *record)
{
	Space *parent = newest_space(spaces, record->parent);

	if (parent->tenancies->len == 0)
		read_proc(spaces, parent, 0);

	Space *child = start_space(spaces, record->pid, record->time_ns);

	child->followed = parent->followed;
	child->fed = parent->fed;
	for (guint i = 0; i < parent->tenancies->len; i++) {
		Tenancy tenancy = g_array_index(parent->tenancies, Tenancy, i);

		tenancy.code.path = g_strdup(tenancy.code.path);
		g_array_append_val(child->tenancies, tenancy);
	}
}

static void distrust(G_GNUC_UNUSED void *pid, void *space, G_GNUC_UNUSED void *data)
{
	((Space *)space)->fed = false;
}

static void report_remapping(const Spaces *spaces, const Space *space, const MappedCode *code)
{
	ARRAY_FOREACH (const Tenancy, old, space->tenancies) {
		if (space->followed && old->region.image && is_current_and_overlaps(old, code)) {
			spaces->listener.on_code_remapped(spaces->listener.data, space->pid, old->region.image, code);
			return;
		}
	}
}

static void on_feed(void *data, const FeedRecord *record)
{
	Spaces *spaces = data;
	Space *space;

	switch (record->kind) {
	case FEED_MAPPED:
		space = newest_space(spaces, record->pid);
		report_remapping(spaces, space, &record->code);
		add_mapping(spaces, space, &record->code, record->time_ns);
		break;
	case FEED_FORKED:
		inherit(spaces, record);
		break;
	case FEED_EXECUTED:
		space = start_space(spaces, record->pid, record->time_ns);
		space->followed = !spaces->feeds_everything || (space->earlier && space->earlier->followed);
		space->fed = true;
		break;
	case FEED_GAP:
		g_hash_table_foreach(spaces->by_pid, distrust, NULL);
		break;
	}
}

Spaces *spaces_new(GMainContext *context, Images *images, MappingListener listener)
{
	Spaces *spaces = g_new(Spaces, 1);

	*spaces = (Spaces){.images = images, .listener = listener, .mappings.fd = -1};
	spaces->feed = mapping_feed_new(context, on_feed, spaces);
	spaces->by_pid = g_hash_table_new(NULL, NULL);
	return spaces;
}

static void free_entry(G_GNUC_UNUSED void *pid, void *space, void *spaces)
{
	space_free(spaces, space);
}

void spaces_free(Spaces *spaces)
{
	if (!spaces)
		return;
	mapping_feed_free(spaces->feed);
	g_hash_table_foreach(spaces->by_pid, free_entry, spaces);
	g_hash_table_unref(spaces->by_pid);
	g_free(spaces);
}

void spaces_follow(Spaces *spaces, uint32_t pid, bool children)
{
	Space *space = newest_space(spaces, pid);

	space->fed = spaces->feeds_everything || mapping_feed_follow(spaces->feed, pid, children);
}

void spaces_adopt(Spaces *spaces, uint32_t pid)
{
	mapping_feed_drain(spaces->feed);

	Space *space = newest_space(spaces, pid);

	read_proc(spaces, space, 0);
	ARRAY_FOREACH (Tenancy, tenancy, space->tenancies) {
		if (tenancy->until_ns == UINT64_MAX && open_region(spaces, space, tenancy)->image)
			spaces->listener.on_file_mapped(spaces->listener.data, tenancy->region.image);
	}
	space->followed = true;
}

bool spaces_has_adopted(Spaces *spaces, uint32_t pid)
{
	mapping_feed_drain(spaces->feed);
	return newest_space(spaces, pid)->followed;
}

void spaces_release(Spaces *spaces, uint32_t pid)
{
	newest_space(spaces, pid)->followed = false;
}

void spaces_follow_everything(Spaces *spaces)
{
	if (!spaces->feeds_everything)
		spaces->feeds_everything = mapping_feed_follow_everything(spaces->feed);
}

static void forget_history(const Spaces *spaces, Space *space, uint64_t before_ns)
{
	if (space->since_ns < before_ns)
		space_free(spaces, g_steal_pointer(&space->earlier));
	for (guint i = space->tenancies->len; i-- > 0;)
		if (g_array_index(space->tenancies, Tenancy, i).until_ns < before_ns)
			g_array_remove_index(space->tenancies, i);
}

static gboolean tidy_entry(G_GNUC_UNUSED void *pid, void *value, void *spaces)
{
	Space *space = value;
	uint64_t now_ns = loop_now_ns();

	if (space->gone) {
		space_free(spaces, space);
		return TRUE;
	}
	space->gone = space->pid == 0 || (kill((pid_t)space->pid, 0) != 0 && errno == ESRCH);
	if (space->followed && !space->fed && !space->gone)
		read_proc(spaces, space, space->read_ns);
	forget_history(spaces, space, now_ns - MIN(now_ns, HISTORY_NS));
	return FALSE;
}

void spaces_tidy(Spaces *spaces)
{
	mapping_feed_drain(spaces->feed);
	g_hash_table_foreach_remove(spaces->by_pid, tidy_entry, spaces);
}

static bool is_newest(const Spaces *spaces, const Space *space)
{
	return g_hash_table_lookup(spaces->by_pid, GUINT_TO_POINTER(space->pid)) == space;
}

Space *spaces_find(Spaces *spaces, uint32_t pid, uint64_t time_ns, uint64_t kernel_id)
{
	mapping_feed_drain(spaces->feed);

	Space *space = newest_space(spaces, pid);

	while (space->earlier && space->since_ns > time_ns)
		space = space->earlier;
	if (space->kernel_id && space->kernel_id != kernel_id && is_newest(spaces, space)) {
		/* An exec, or a new process with this pid, that was not recorded. */
		space = start_space(spaces, pid, time_ns);
		space->followed = space->earlier->followed;
	}
	if (!space->kernel_id)
		space->kernel_id = kernel_id;
	if (!space->fed && space->read_ns < time_ns && is_newest(spaces, space))
		read_proc(spaces, space, time_ns);
	return space;
}

void spaces_add(Spaces *spaces, Space *space, const MappedCode *code)
{
	if (!space->fed)
		add_mapping(spaces, space, code, 0);
}

bool spaces_knows_nothing(const Space *space)
{
	return space->tenancies->len == 0;
}

static Tenancy *find_tenancy(const Space *space, uint64_t address, uint64_t time_ns)
{
	for (guint i = space->tenancies->len; i-- > 0;) {
		Tenancy *tenancy = &g_array_index(space->tenancies, Tenancy, i);

		if (tenancy->code.start <= address && address < tenancy->code.end && tenancy->since_ns <= time_ns &&
		    time_ns < tenancy->until_ns)
			return tenancy;
	}
	return NULL;
}

bool spaces_locate(Spaces *spaces, Space *space, uint64_t address, uint64_t time_ns, Region *region)
{
	Tenancy *tenancy = find_tenancy(space, address, time_ns);

	if (!tenancy && space->read_ns < time_ns && is_newest(spaces, space)) {
		read_proc(spaces, space, 0);
		tenancy = find_tenancy(space, address, time_ns);
	}
	if (tenancy)
		*region = *open_region(spaces, space, tenancy);
	return tenancy != NULL;
}

void spaces_list_files(Spaces *spaces, uint32_t pid, uint64_t time_ns, GArray *regions)
{
	mapping_feed_drain(spaces->feed);

	Space *space = newest_space(spaces, pid);

	while (space->earlier && space->since_ns > time_ns)
		space = space->earlier;
	if (!space->fed && space->read_ns < time_ns && is_newest(spaces, space))
		read_proc(spaces, space, time_ns);
	for (guint i = 0; i < space->tenancies->len; i++) {
		Tenancy *tenancy = &g_array_index(space->tenancies, Tenancy, i);

		if (tenancy->since_ns <= time_ns && time_ns < tenancy->until_ns &&
		    open_region(spaces, space, tenancy)->image)
			g_array_append_val(regions, tenancy->region);
	}
}

void spaces_share(Spaces *spaces, Map mappings, volatile uint32_t *mapping_epoch)
{
	spaces->mappings = mappings;
	spaces->mapping_epoch = mapping_epoch;
}

static int compare_starts(const void *left, const void *right)
{
	const struct mapping *a = left;
	const struct mapping *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Each row is right by itself, so a reader that meets old and new ones together can at worst miss. */
void spaces_upload(Spaces *spaces, Space *space)
{
	if (space->upload_is_current || !space->kernel_id)
		return;

	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct mapping));

	for (guint i = 0; i < space->tenancies->len; i++) {
		Tenancy *tenancy = &g_array_index(space->tenancies, Tenancy, i);
		const Region *region = open_region(spaces, space, tenancy);
		struct mapping row = {region->start, region->end, region->bias,
		                      region->image ? region->image->id : IMAGE_ANONYMOUS};

		if (tenancy->until_ns == UINT64_MAX && !region->is_lost)
			g_array_append_val(rows, row);
	}
	g_array_sort(rows, compare_starts);
	for (guint i = 0; i < rows->len; i++)
		map_update(spaces->mappings, &(struct mapping_key){space->kernel_id, i},
		           &g_array_index(rows, struct mapping, i), BPF_ANY);
	map_update(spaces->mappings, &(struct mapping_key){space->kernel_id, MAPPING_COUNT},
	           &(struct mapping){.end = rows->len}, BPF_ANY);
	withdraw_rows(spaces, space, rows->len);
	space->uploaded_rows = rows->len;
	space->upload_is_current = true;
}
