#include "tui/finder.h"

#include "tui/filter.h"

#include <fnmatch.h>

#define NAME_BYTES_MAX 1023

typedef enum {
	RANK_EXACT,
	RANK_EXACT_BUT_FOR_CASE, /* or but for its scope, or as an alias */
	RANK_PREFIX,
	RANK_WORD,
	RANK_PART,
	RANK_LETTERS,
	RANK_ELSEWHERE, /* in its parameters or its file's name */
	RANK_NONE,
} Rank;

#define SPANS 64
/* By rank, then the executable's before its libraries', then the shortest. */
#define SCORES (RANK_NONE * 2 * SPANS)

typedef struct {
	uint64_t letters; /* a bit for each that occurs, which rules out most names in one step */
	uint32_t text;    /* in the index: the name and each alias in small letters, between line breaks */
	uint16_t length;  /* of the name */
	uint16_t stem;    /* of the name without its parameters */
} Entry;

typedef struct {
	const PointList *list;
	Entry *entries;
	GString *text;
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
	const char *module; /* the start of a module's name, or NULL */
	size_t module_length;
	unsigned kinds; /* a bit for each PointKind */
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
	int depth = 0;
	for (const char *at = close; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth == 0)
			return at - name;
	}
	return strlen(name);
}

static uint64_t letter_bit(char lower)
{
	return UINT64_C(1) << (lower >= 'a' ? lower - 'a' + 32 : lower & 31) % 64;
}

static void add_text(Index *index, Entry *entry, const char *text, size_t length)
{
	size_t start = index->text->len;
	g_string_append_len(index->text, text, (gssize)length);
	uint64_t letters = 0;
	for (char *at = index->text->str + start; *at; at++) {
		*at = *at >= 'A' && *at <= 'Z' ? (char)(*at | 0x20) : *at;
		letters |= letter_bit(*at);
	}
	entry->letters |= letters;
}

static Index *index_new(const PointList *list)
{
	Index *index = g_memdup2(&(Index){list, g_new0(Entry, list->count), g_string_new(NULL)}, sizeof(Index));
	for (size_t i = 0; i < list->count; i++) {
		const Point *point = &list->points[i];
		Entry *entry = &index->entries[i];
		entry->text = index->text->len;
		entry->length = strnlen(point->name, NAME_BYTES_MAX);
		size_t stem = name_without_parameters(point->name);
		entry->stem = MIN(stem, entry->length);
		add_text(index, entry, point->name, entry->length);
		for (const char *const *alias = point->aliases; alias && *alias; alias++) {
			g_string_append_c(index->text, '\n');
			add_text(index, entry, *alias, strnlen(*alias, NAME_BYTES_MAX));
		}
		g_string_append_c(index->text, '\0');
	}
	return index;
}

static void index_free(Index *index)
{
	if (!index)
		return;
	g_free(index->entries);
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

static const char *take_scope(const Finder *finder, const char *text, Query *query)
{
	static const struct {
		const char *prefix;
		PointKind kind;
	} kinds[] = {{"k:", POINT_KERNEL_FUNCTION}, {"t:", POINT_TRACEPOINT}, {"usdt:", POINT_USDT}};
	for (size_t i = 0; i < G_N_ELEMENTS(kinds) && query->kinds == ~0U; i++) {
		if (g_str_has_prefix(text, kinds[i].prefix) && text[strlen(kinds[i].prefix)] != ':') {
			query->kinds = 1U << kinds[i].kind;
			text += strlen(kinds[i].prefix);
		}
	}
	const char *colon = strchr(text, ':');
	if (!colon || colon[1] == ':' || (query->kinds & ~(1U << POINT_KERNEL_FUNCTION) && query->kinds != ~0U))
		return text;
	query->module = text;
	query->module_length = colon - text;
	for (guint i = 0; i < finder->indexes->len; i++)
		if (is_module(query, ((Index *)finder->indexes->pdata[i])->list->module))
			return colon + 1;
	query->module = NULL;
	return text;
}

static Query query_parse(const Finder *finder, const char *text)
{
	Query query = {.kinds = ~0U};
	query.typed = take_scope(finder, text, &query);
	query.lower = g_ascii_strdown(query.typed, -1);
	query.length = strlen(query.lower);
	query.glob = is_glob(query.typed);
	query.may_be_file = !query.glob && strchr(query.typed, '.');
	for (const char *at = query.lower; *at && *at != '['; at++)
		if (!strchr("*?\\ ", *at))
			query.letters |= letter_bit(*at);
	return query;
}

/* fnmatch() would widen every name to wchar_t first, which takes ten times as long. */
static bool match_wildcards(const char *pattern, const char *text, const char *end)
{
	const char *after_star = NULL;
	const char *retry = NULL;
	while (text < end) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
			if (!*pattern)
				return true;
		} else if (*pattern == '?' || *pattern == *text) {
			text = *pattern++ == '?' ? g_utf8_next_char(text) : text + 1;
		} else if (after_star) {
			pattern = after_star;
			retry = strchr("*?", *pattern) ? retry + 1 : memchr(retry + 1, *pattern, end - retry - 1);
			text = retry ?: end;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

static bool match_glob(const char *pattern, const char *text, size_t length)
{
	if (!strchr(pattern, '['))
		return match_wildcards(pattern, text, text + length);
	size_t fixed = strcspn(pattern, "*?[\\");
	if (strncmp(pattern, text, fixed) != 0)
		return false;
	g_autofree char *part = g_strndup(text, length);
	return fnmatch(pattern, part, 0) == 0;
}

/* As in a spec, a name matches without its parameters, without its scope, and by its aliases. */
static bool glob_matches(const Query *query, const Point *point, const Entry *entry)
{
	const char *name = point->name;
	if (match_glob(query->typed, name, strchr(query->typed, '(') ? entry->length : entry->stem))
		return true;
	const char *scope = *query->typed == '*' ? NULL : memrchr(name, ':', entry->stem);
	if (scope && match_glob(query->typed, scope + 1, name + entry->stem - scope - 1))
		return true;
	for (const char *const *alias = point->aliases; alias && *alias; alias++)
		if (match_glob(query->typed, *alias, strlen(*alias)))
			return true;
	return false;
}

static Rank rank_occurrence(const Query *query, const Point *point, const Entry *entry, const char *text,
                            size_t at)
{
	if (at >= entry->stem && at < entry->length)
		return RANK_ELSEWHERE;
	char before = at ? text[at - 1] : '\n';
	char after = text[at + query->length];
	bool starts = before == '\n' || before == ':';
	bool ends = !after || after == '\n' || after == '(' || after == '<' || after == '[';
	if (starts && ends)
		return at == 0 && g_str_has_prefix(point->name, query->typed) ? RANK_EXACT : RANK_EXACT_BUT_FOR_CASE;
	if (at >= entry->length)
		return RANK_PART;
	if (starts)
		return RANK_PREFIX;
	return !g_ascii_isalnum(before) || g_ascii_isupper(point->name[at]) ? RANK_WORD : RANK_PART;
}

/* How far the letters are spread out; SIZE_MAX if the name lacks them. */
static size_t spread_of_letters(const Query *query, const char *text, size_t length)
{
	const char *first = NULL;
	const char *at = text;
	for (const char *letter = query->lower; *letter; letter++) {
		if (*letter == ' ')
			continue;
		at = memchr(at, *letter, text + length - at);
		if (!at)
			return SIZE_MAX;
		first = first ?: at;
		at++;
	}
	return first ? (size_t)(at - first) + (first != text ? 4 : 0) + length / 8 : 0;
}

static Rank rank_name(const Query *query, const Point *point, const Entry *entry, const char *text,
                      size_t *span)
{
	if (query->glob && glob_matches(query, point, entry)) {
		*span = 0;
		return RANK_PART;
	}
	/* A star may also be part of a name: operator*, or a pointer among the parameters. */
	if (query->glob && !strchr(query->typed, '(') && !strstr(query->typed, "operator"))
		return RANK_NONE;
	Rank best = RANK_NONE;
	const char *at = strstr(text, query->lower);
	for (int tries = 0; at && *at && tries < 3 && best > RANK_PREFIX; tries++) {
		Rank rank = rank_occurrence(query, point, entry, text, at - text);
		best = MIN(best, rank);
		at = best == RANK_ELSEWHERE && !point->aliases ? NULL : strstr(at + 1, query->lower);
	}
	size_t spread = best > RANK_LETTERS ? spread_of_letters(query, text, entry->stem) : SIZE_MAX;
	*span = spread == SIZE_MAX ? entry->stem : spread;
	return spread == SIZE_MAX ? best : RANK_LETTERS;
}

static void search_index(const Index *index, const Query *query, bool foremost, Hit **next)
{
	if (query->module && !is_module(query, index->list->module))
		return;
	for (size_t i = 0; i < index->list->count; i++) {
		const Entry *entry = &index->entries[i];
		const Point *point = &index->list->points[i];
		if (query->kinds != ~0U && !(query->kinds & 1U << point->kind))
			continue;
		size_t span = 0;
		Rank rank = query->length ? RANK_NONE : RANK_PART;
		if (query->length && (entry->letters & query->letters) == query->letters)
			rank = rank_name(query, point, entry, index->text->str + entry->text, &span);
		if (rank == RANK_NONE && query->may_be_file && point->file && strstr(point->file, query->typed))
			rank = RANK_ELSEWHERE;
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

void finder_search(const Finder *finder, const PointList *others, const char *text, GPtrArray *found)
{
	Query query = query_parse(finder, text);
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
