#include "tui/views/forks.h"

/* So many equal frames in a row are one link. */
#define RUN_MIN 3

/* What the links with one key have in common. */
typedef struct {
	char *brief;
	guint sharers;
	const Chain *counted; /* the last that has it */
} Name;

static void name_free(void *name)
{
	g_free(((Name *)name)->brief);
	g_free(name);
}

size_t common_prefix_length(const char *a, const char *b)
{
	size_t length = 0;
	while (a[length] && a[length] == b[length])
		length++;
	while (length && (a[length] & 0xc0) == 0x80)
		length--;
	return length;
}

char *link_label(const Link *link, LabelParts more)
{
	if (!link->frame)
		return g_strdup(link->brief);
	g_autofree char *label = frame_label_with(link->frame, link->parts | more);
	return link->repeats ? g_strdup_printf("%s×%u", label, link->repeats) : g_steal_pointer(&label);
}

static void add_link(Forks *forks, Chain *chain, Link link)
{
	Name *name = g_hash_table_lookup(forks->names, GSIZE_TO_POINTER(link.key));
	if (!name) {
		name = g_new0(Name, 1);
		name->brief = link_label(&link, 0);
		g_hash_table_insert(forks->names, GSIZE_TO_POINTER(link.key), name);
	}
	name->sharers += name->counted != chain;
	name->counted = chain;
	link.brief = name->brief;
	chain->links[chain->count++] = link;
}

static void add_chain(Forks *forks, const ListedPath *listed, PathKeys *keys, LabelParts parts)
{
	const Path *path = &listed->path;
	Chain *chain = &forks->chains[forks->count++];
	*chain = (Chain){g_new(Link, path->depth + 1), .focus = listed->ending ? 0 : (int)listed->focus};
	chain->last_fork = chain->focus;
	if (listed->ending)
		add_link(forks, chain, (Link){.key = key_add_text(1, listed->ending), .brief = listed->ending});
	for (uint32_t i = 0; i < path->depth;) {
		uint64_t key = path_keys_frame(keys, path->frames[i])->key;
		uint32_t run = 1;
		while (i >= listed->focus && i + run < path->depth &&
		       path_keys_frame(keys, path->frames[i + run])->key == key)
			run++;
		uint32_t repeats = run >= RUN_MIN ? run : 0;
		add_link(forks, chain, (Link){path->frames[i], key_add(key, repeats), repeats, .parts = parts});
		i += MAX(repeats, 1);
	}
}

/* NULL beyond either end. */
static Link *link_at(const Chain *chain, int from_focus)
{
	int index = chain->focus + from_focus;
	return index >= 0 && index < chain->count ? &chain->links[index] : NULL;
}

/* Walks both from their focus. False if they are the same all the way; else *at is where they are not. */
static bool find_difference(const Chain *a, const Chain *b, int step, int *at)
{
	for (*at = MIN(step, 0);; *at += step) {
		const Link *left = link_at(a, *at);
		const Link *right = link_at(b, *at);
		if (!left || !right || left->key != right->key)
			return left || right;
	}
}

static void note_rival(Link *link, const Link *rival)
{
	if (link->frame && rival->frame && g_str_equal(link->brief, rival->brief))
		link->parts |= frame_label_difference(link->frame, rival->frame, link->parts & LABEL_LINE);
	if (!link->rival || common_prefix_length(link->brief, rival->brief) >
	                        common_prefix_length(link->brief, link->rival->brief))
		link->rival = rival;
}

/* A chain that ends where the other goes on forks at its end. */
static void mark_fork(Chain *chain, const Chain *other, int at)
{
	int index = CLAMP(chain->focus + at, 0, chain->count - 1);
	chain->links[index].is_fork = true;
	if (link_at(chain, at) && link_at(other, at))
		note_rival(link_at(chain, at), link_at(other, at));
	if (index < chain->focus ? index < chain->last_fork
	                         : index > chain->last_fork && chain->last_fork >= chain->focus)
		chain->last_fork = index;
}

Forks forks_find(const ListedPath *paths, size_t count, const ElisionOptions *options)
{
	Forks forks = {g_new(Chain, count), 0, g_hash_table_new_full(NULL, NULL, NULL, name_free)};
	g_autoptr(PathKeys) keys =
		path_keys_new(options->detail | (options->with_lines ? DETAIL_LINE : 0), (PathSearch){0}, count);
	for (size_t i = 0; i < count; i++)
		add_chain(&forks, &paths[i], keys, options->with_lines ? LABEL_LINE : 0);
	for (Chain *chain = forks.chains; chain < forks.chains + count; chain++) {
		for (Link *link = chain->links; link < chain->links + chain->count; link++)
			link->sharers = ((Name *)g_hash_table_lookup(forks.names, GSIZE_TO_POINTER(link->key)))->sharers;
		for (const Chain *other = forks.chains; chain->count && other < forks.chains + count; other++) {
			int at;
			if (find_difference(chain, other, 1, &at) || find_difference(chain, other, -1, &at))
				mark_fork(chain, other, at);
		}
	}
	return forks;
}

void forks_clear(Forks *forks)
{
	for (size_t i = 0; i < forks->count; i++)
		g_free(forks->chains[i].links);
	g_free(forks->chains);
	g_hash_table_unref(forks->names);
}
