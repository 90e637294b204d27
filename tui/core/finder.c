#include "tui/core/finder.h"

#include "tui/screen/filter.h"

#define NAME_BYTES_MAX 1023

typedef enum {
	RANK_EXACT,
	RANK_EXACT_BUT_FOR_CASE, /* or but for its scope, or as an alias */
	RANK_PREFIX,
	RANK_WORD,
	RANK_PART,
	RANK_INITIALS,
	RANK_LETTERS,
	RANK_FILE,
	RANK_NONE,
} Rank;

#define SPANS 64
/* By rank, then the executable's before its libraries', then the shortest. */
#define SCORES (RANK_NONE * 2 * SPANS)

/* A search is bound by memory, so it reads only this and the index's text, and never the point. */
typedef struct {
	uint64_t letters; /* a bit for each that occurs, which rules out most names in one step */
	uint32_t text;    /* where the name without its parameters is; each alias follows after a line break */
	uint16_t length;  /* of that name */
	uint16_t kind : 4;
	uint16_t scope : 12; /* of the namespaces and classes at its start */
} Entry;

typedef struct {
	const PointList *list;
	Entry *entries;
	GString *text;
	char *lower; /* the same text in small letters */
} Index;

struct Finder {
	GPtrArray *indexes;
};

typedef struct {
	const char *typed;
	char *lower;
	size_t length;
	uint64_t letters;
	bool glob;
	bool may_be_file;
	bool with_parameters;
	const char *module; /* the start of a module's name, or NULL */
	size_t module_length;
	PointKinds kinds;
} Query;

typedef struct {
	const Point *point;
	unsigned score;
} Hit;

size_t name_without_parameters(const char *name)
{
	const char *close = strrchr(name, ')');
	if (!close || strchr(close, ':'))
		return strlen(name);
	const char *open = memrchr(name, '(', close - name);
	while (open && (close = memrchr(name, ')', close - name)) && close > open)
		open = memrchr(name, '(', open - name);
	return open && open > name ? (size_t)(open - name) : strlen(name);
}

static uint64_t letter_bit(char lower)
{
	return UINT64_C(1) << ((lower & 31) | (lower & 64) >> 1);
}

static void add_entry(Index *index, Entry *entry, const Point *point)
{
	size_t length = name_without_parameters(point->name);
	entry->kind = point->kind;
	entry->text = index->text->len;
	entry->length = MIN(length, NAME_BYTES_MAX);
	const char *colon = memrchr(point->name, ':', entry->length);
	entry->scope = colon ? colon + 1 - point->name : 0;
	g_string_append_len(index->text, point->name, entry->length);
	for (const char *const *alias = point->aliases; alias && *alias; alias++) {
		length = name_without_parameters(*alias);
		g_string_append_c(index->text, '\n');
		g_string_append_len(index->text, *alias, (gssize)MIN(length, NAME_BYTES_MAX));
	}
	g_string_append_c(index->text, '\0');
}

static Index *index_new(const PointList *list)
{
	Index *index =
		g_memdup2(&(Index){list, g_new0(Entry, list->count), g_string_new(NULL), NULL}, sizeof(Index));
	for (size_t i = 0; i < list->count; i++)
		add_entry(index, &index->entries[i], &list->points[i]);

	index->lower = g_malloc0(index->text->len + 1);
	const char *from = index->text->str;
	char *to = index->lower;
	for (size_t i = 0; i < list->count; i++, from++, to++) {
		uint64_t letters = 0;
		for (; *from; from++, to++) {
			*to = (char)(*from | ((unsigned char)(*from - 'A') < 26) << 5);
			letters |= letter_bit(*to);
		}
		index->entries[i].letters = letters;
	}
	return index;
}

static void index_free(Index *index)
{
	if (!index)
		return;
	g_free(index->entries);
	g_free(index->lower);
	g_string_free(index->text, true);
	g_free(index);
}

Finder *finder_new(void)
{
	return g_memdup2(&(Finder){g_ptr_array_new_with_free_func((GDestroyNotify)index_free)}, sizeof(Finder));
}

void finder_free(Finder *finder)
{
	if (finder)
		g_ptr_array_unref(finder->indexes);
	g_free(finder);
}

void finder_use(Finder *finder, const GPtrArray *lists)
{
	g_autoptr(GPtrArray) former = finder->indexes;
	finder->indexes = g_ptr_array_new_with_free_func((GDestroyNotify)index_free);
	for (guint i = 0; lists && i < lists->len; i++) {
		Index *index = NULL;
		for (guint j = 0; j < former->len && !index; j++)
			if (former->pdata[j] && ((Index *)former->pdata[j])->list == lists->pdata[i])
				index = g_steal_pointer(&former->pdata[j]);
		g_ptr_array_add(finder->indexes, index ?: index_new(lists->pdata[i]));
	}
}

static bool is_module(const Query *query, const char *module)
{
	return module && strncmp(module, query->module, query->module_length) == 0 &&
	       strchr(".-", module[query->module_length]);
}

static bool is_module_of_functions(const Query *query, const Index *index)
{
	return index->list->count && index->entries[0].kind != POINT_TRACEPOINT &&
	       index->entries[0].kind != POINT_SYSCALL && (query->kinds & 1U << index->entries[0].kind) &&
	       is_module(query, index->list->module);
}

PointKinds finder_kinds_for(const char *text, PointKinds otherwise)
{
	static const struct {
		const char *prefix;
		PointKind kind;
	} kinds[] = {{"k:", POINT_KERNEL_FUNCTION},
	             {"t:", POINT_TRACEPOINT},
	             {"usdt:", POINT_USDT},
	             {"syscall:", POINT_SYSCALL}};
	for (size_t i = 0; text && i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(text, kinds[i].prefix) && text[strlen(kinds[i].prefix)] != ':')
			return 1U << kinds[i].kind;
	return otherwise;
}

static const char *take_scope(const Finder *finder, const char *text, Query *query)
{
	PointKinds named = finder_kinds_for(text, 0);
	if (named) {
		query->kinds = named;
		/* A system call has its prefix in its name. */
		text = named == 1U << POINT_SYSCALL ? text : strchr(text, ':') + 1;
	}
	const char *colon = strchr(text, ':');
	/* The names of tracepoints and markers have a colon of their own. */
	if (!colon || colon[1] == ':' || (named & ~(1U << POINT_KERNEL_FUNCTION)))
		return text;
	query->module = text;
	query->module_length = colon - text;
	for (guint i = 0; i < finder->indexes->len; i++)
		if (is_module_of_functions(query, finder->indexes->pdata[i]))
			return colon + 1;
	query->module = NULL;
	return text;
}

static Query query_parse(const Finder *finder, PointKinds kinds, const char *text)
{
	Query query = {.kinds = kinds};
	query.typed = take_scope(finder, text, &query);
	query.lower = g_ascii_strdown(query.typed, -1);
	query.length = strlen(query.lower);
	query.glob = is_glob(query.typed);
	query.with_parameters = strchr(query.typed, '(');
	query.may_be_file = !query.glob && strchr(query.typed, '.');
	for (const char *at = query.lower; *at && !strchr("[(", *at); at++)
		if (!strchr("*?", *at))
			query.letters |= letter_bit(*at);
	return query;
}

/* As in a spec, a name matches without its scope too, and by its aliases. */
static bool glob_matches(const Query *query, const Entry *entry, const char *text)
{
	const char *end = text + entry->length;
	if (filter_glob_match(query->typed, text, end) ||
	    (entry->scope && *query->typed != '*' && filter_glob_match(query->typed, text + entry->scope, end)))
		return true;
	while (*end) {
		text = end + 1;
		end = strchrnul(text, '\n');
		if (filter_glob_match(query->typed, text, end))
			return true;
	}
	return false;
}

static bool starts_word(const char *text, size_t at)
{
	return at == 0 || !g_ascii_isalnum(text[at - 1]) ||
	       (g_ascii_isupper(text[at]) && !g_ascii_isupper(text[at - 1]));
}

static Rank rank_occurrence(const Query *query, const Entry *entry, const char *text, size_t at)
{
	char before = at ? text[at - 1] : '\n';
	char after = text[at + query->length];
	bool starts = before == '\n' || before == ':';
	bool ends = !after || after == '\n' || after == '<' || after == '[';
	if (starts && ends)
		return at == 0 && memcmp(text, query->typed, query->length) == 0 ? RANK_EXACT
		                                                                 : RANK_EXACT_BUT_FOR_CASE;
	if (at >= entry->length)
		return RANK_PART;
	if (starts)
		return RANK_PREFIX;
	return starts_word(text, at) ? RANK_WORD : RANK_PART;
}

/* Whether the letters are the beginnings of some of the name's words, as `lkr` is of lookupKeyRead. */
static bool spells_initials(const char *letters, const char *text, const char *lower, size_t at,
                            size_t length)
{
	for (bool in_word = false; *letters; letters++, at++, in_word = true) {
		if (in_word && at < length && lower[at] == *letters)
			continue;
		for (;; at++) {
			const char *found = at < length ? memchr(lower + at, *letters, length - at) : NULL;
			if (!found)
				return false;
			at = found - lower;
			if (starts_word(text, at))
				break;
		}
	}
	return true;
}

/* The length of the first stretch that has the letters in order; SIZE_MAX if there is none. */
static size_t spread_of_letters(const Query *query, const char *lower, size_t length)
{
	const char *end = lower;
	for (const char *letter = query->lower; *letter; letter++, end++)
		if (!(end = memchr(end, *letter, lower + length - end)))
			return SIZE_MAX;
	const char *start = end;
	for (size_t i = query->length; i-- > 0;)
		start = memrchr(lower, query->lower[i], start - lower);
	return end - start;
}

/* Letters that are strewn over a long name are there by chance. */
static Rank rank_letters(const Query *query, const Index *index, const Entry *entry, size_t *span)
{
	const char *lower = index->lower + entry->text;
	size_t spread = spread_of_letters(query, lower, entry->length);
	if (spread == SIZE_MAX)
		return RANK_NONE;
	*span = (spread + entry->length) / 4;
	bool near = spread <= 2 * query->length + 2;
	size_t from = spread <= 6 * query->length && query->length > 4 ? 0 : entry->scope;
	if (spells_initials(query->lower, index->text->str + entry->text, lower, from, entry->length))
		return RANK_INITIALS;
	return near ? RANK_LETTERS : RANK_NONE;
}

/* Looks at the function's own name first, and then at its scope. */
static Rank rank_text(const Query *query, const Index *index, const Entry *entry, size_t *span)
{
	const char *lower = index->lower + entry->text;
	const char *at = strstr(lower + entry->scope, query->lower);
	if (!at && entry->scope)
		at = strstr(lower, query->lower);
	if (!at)
		return rank_letters(query, index, entry, span);
	*span = entry->length;
	Rank best = RANK_NONE;
	for (int tries = 0; at && tries < (query->length > 2 ? 4 : 1); tries++) {
		Rank rank = rank_occurrence(query, entry, index->text->str + entry->text, at - lower);
		best = MIN(best, rank);
		at = query->length > 2 && best > RANK_PREFIX ? strstr(at + 1, query->lower) : NULL;
	}
	return best;
}

static Rank rank_point(const Query *query, const Index *index, size_t number, size_t *span)
{
	const Entry *entry = &index->entries[number];
	const char *text = index->text->str + entry->text;
	if (query->with_parameters) {
		const char *name = index->list->points[number].name;
		bool matches =
			strcasestr(name, query->typed) || filter_glob_match(query->typed, name, name + strlen(name));
		return matches ? RANK_PART : RANK_NONE;
	}
	if (query->glob)
		return glob_matches(query, entry, text) ? RANK_PART : RANK_NONE;
	return rank_text(query, index, entry, span);
}

static void search_index(const Index *index, const Query *query, bool foremost, Hit **next)
{
	if (query->module && !is_module(query, index->list->module))
		return;
	for (size_t i = 0; i < index->list->count; i++) {
		const Entry *entry = &index->entries[i];
		const Point *point = &index->list->points[i];
		if (!(query->kinds & 1U << entry->kind))
			continue;
		size_t span = 0;
		Rank rank = query->length ? RANK_NONE : RANK_PART;
		if (query->length && (entry->letters & query->letters) == query->letters)
			rank = rank_point(query, index, i, &span);
		if (rank == RANK_NONE && query->may_be_file && point->file && strstr(point->file, query->typed))
			rank = RANK_FILE;
		if (rank != RANK_NONE)
			*(*next)++ = (Hit){point, (rank * 2 + !foremost) * SPANS + MIN(span, SPANS - 1)};
	}
}

/* A counting sort, which keeps equals in the catalogue's order. */
static void append_by_score(const Hit *hits, const Hit *end, GPtrArray *found)
{
	size_t starts[SCORES + 1] = {found->len};
	for (const Hit *hit = hits; hit < end; hit++)
		starts[hit->score + 1]++;
	for (size_t score = 1; score <= (size_t)SCORES; score++)
		starts[score] += starts[score - 1];
	g_ptr_array_set_size(found, (int)starts[SCORES]);
	for (const Hit *hit = hits; hit < end; hit++)
		found->pdata[starts[hit->score]++] = (void *)hit->point;
}

void finder_search(const Finder *finder, const PointList *others, PointKinds kinds, const char *text,
                   GPtrArray *found)
{
	Query query = query_parse(finder, kinds, text);
	size_t count = others ? others->count : 0;
	for (guint i = 0; i < finder->indexes->len; i++)
		count += ((Index *)finder->indexes->pdata[i])->list->count;
	g_autofree Hit *hits = g_new(Hit, count + 1);
	Hit *next = hits;
	if (others) {
		Index *index = index_new(others);
		search_index(index, &query, true, &next);
		index_free(index);
	}
	for (guint i = 0; i < finder->indexes->len; i++)
		search_index(finder->indexes->pdata[i], &query, i == 0, &next);
	append_by_score(hits, next, found);
	g_free(query.lower);
}
