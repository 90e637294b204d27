#include "tui/core/completion.h"

#include "tui/core/command.h"
#include "tui/core/finder.h"

#define CANDIDATES_KEPT 300

void completion_init(Completion *completion, const char *line)
{
	*completion = (Completion){line, g_ptr_array_new_with_free_func(g_free), .common = g_string_new(NULL)};
}

void completion_clear(Completion *completion)
{
	if (completion->candidates) {
		g_ptr_array_unref(completion->candidates);
		g_string_free(completion->common, true);
	}
	*completion = (Completion){0};
}

static void shorten_common(GString *common, const char *text)
{
	size_t length = 0;
	while (length < common->len && common->str[length] == text[length])
		length++;
	while (length > 0 && (common->str[length] & 0xc0) == 0x80)
		length--;
	g_string_truncate(common, length);
}

void completion_offer(Completion *completion, const char *text, const char *ending)
{
	if (!g_str_has_prefix(text, completion->word))
		return;
	g_autofree char *candidate = g_strconcat(text, ending, NULL);
	bool room = completion->candidates->len < CANDIDATES_KEPT;
	if (room && g_ptr_array_find_with_equal_func(completion->candidates, candidate, g_str_equal, NULL))
		return;
	if (completion->count++ == 0)
		g_string_assign(completion->common, candidate);
	shorten_common(completion->common, candidate);
	if (room)
		g_ptr_array_add(completion->candidates, g_steal_pointer(&candidate));
}

void completion_offer_choices(Completion *completion, const char *choices)
{
	g_auto(GStrv) words = g_strsplit_set(choices, "[|] ", -1);
	for (char **word = words; *word; word++)
		if (g_ascii_islower(**word))
			completion_offer(completion, *word, "");
}

bool completion_has_more_words(const Completion *completion)
{
	return strchr(completion->word, ' ');
}

/* After `libc:`, only the names of that module. */
static bool skip_module(Completion *completion, const PointList *list)
{
	size_t length = strcspn(completion->word, ":");
	if (completion->word[length] != ':' || strncmp(list->module, completion->word, length) != 0 ||
	    !strchr(".-", list->module[length]))
		return false;
	completion->word += length + 1;
	return true;
}

void complete_point(Console *console, Completion *completion)
{
	const char *rest = completion->word;
	g_autofree char *first = take_word(&rest);
	if (completion_has_more_words(completion) && !strpbrk(first, "(<")) {
		complete_after_point(console, completion);
		return;
	}
	if (console->engine && (finder_kinds_for(completion->word, 0) & KERNEL_POINTS))
		engine_browse_kernel(console->engine);
	if (g_str_has_prefix(completion->word, "sysc") && !strchr(completion->word, ':'))
		completion_offer(completion, "syscall:", "");
	const GPtrArray *catalogue = console->latest->catalogue;
	for (guint i = 0; catalogue && i < catalogue->len; i++) {
		const PointList *list = catalogue->pdata[i];
		bool in_module = completion->count == 0 && skip_module(completion, list);
		for (const Point *point = list->points; point < list->points + list->count; point++) {
			if (point->kind == POINT_FUNCTION && g_str_has_prefix(point->name, completion->word))
				completion_offer(completion, point->name, "");
			else if (!in_module && (point->kind != POINT_FUNCTION || strchr(completion->word, ':')))
				completion_offer(completion, point->spec, "");
		}
		if (in_module)
			return;
	}
}

void complete_probe(Console *console, Completion *completion)
{
	for (size_t i = 0; i < count_probes(console->latest); i++) {
		const Probe *probe = probe_at(console->latest, i);
		bool by_name = probe->kind == POINT_FUNCTION && g_str_has_prefix(probe->name, completion->word);
		completion_offer(completion, by_name ? probe->name : probe->spec, "");
	}
}

void complete_path(G_GNUC_UNUSED Console *console, Completion *completion)
{
	const char *slash = strrchr(completion->word, '/');
	g_autofree char *typed =
		slash ? g_strndup(completion->word, slash + 1 - completion->word) : g_strdup(".");
	g_autofree char *folder = path_from_argument(typed);
	if (slash)
		completion->word = slash + 1;
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (!g_str_has_prefix(name, completion->word) || (name[0] == '.' && !*completion->word))
			continue;
		g_autofree char *path = g_build_filename(folder, name, NULL);
		completion_offer(completion, name, g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "");
	}
}
