#include "tui/views/elision.h"

#include "engine/results/own_code.h"
#include "engine/system/arrays.h"
#include "tui/views/forks.h"
#include "tui/views/parts.h"

/* A name that is cut any shorter says nothing. */
#define NAME_COLUMNS_MIN 10
/* What comes before the difference in a name that is cut at its front. */
#define CONTEXT_COLUMNS 4
/* `→…` */
#define GAP_COLUMNS 2

/* The links of a chain that are to be shown. */
typedef struct {
	const Chain *chain;
	char **labels; /* by link; NULL for one that is left out */
	int *widths;
	int room;
} Choice;

static void piece_clear(void *piece)
{
	g_free(((Piece *)piece)->text);
}

static void add_piece(GArray *line, const char *text, Style style)
{
	g_array_append_vals(line, &(Piece){g_strdup(text), style}, 1);
}

static int line_width(const GArray *line)
{
	int width = 0;
	ARRAY_FOREACH (const Piece, piece, line)
		width += text_width(piece->text);
	return width;
}

/* Whether an ellipsis stands for this link and those that are left out with it. */
static bool starts_gap(const Choice *choice, int index)
{
	if (choice->labels[index])
		return false;
	bool ends_line = index == choice->chain->focus;
	for (int i = 0; ends_line && i < index; i++)
		ends_line = !choice->labels[i];
	return ends_line || (index > 0 && choice->labels[index - 1]);
}

static int spare_columns(const Choice *choice)
{
	int spare = choice->room + 1;
	for (int i = 0; i < choice->chain->count; i++)
		spare -= choice->labels[i] ? choice->widths[i] + 1 : starts_gap(choice, i) ? GAP_COLUMNS : 0;
	return spare;
}

/* Takes the label, which may be NULL. */
static void set_label(Choice *choice, int index, char *label)
{
	g_free(choice->labels[index]);
	choice->labels[index] = label;
	choice->widths[index] = text_width(label);
}

/* False, with nothing changed, if it does not fit. */
static bool try_link(Choice *choice, int index)
{
	if (choice->labels[index])
		return true;
	set_label(choice, index, link_label(&choice->chain->links[index], 0));
	if (spare_columns(choice) < 0)
		set_label(choice, index, NULL);
	return choice->labels[index];
}

/* Keeps the place where the name differs from its rival's. */
static char *cut_label(const Link *link, const char *label, int columns)
{
	g_autofree char *rival = link->rival ? link_label(link->rival, 0) : g_strdup("");
	g_autofree char *shared = g_strndup(label, common_prefix_length(label, rival));
	bool differs_early = text_width(shared) + CONTEXT_COLUMNS < columns;
	if (text_width(label) <= columns || (differs_early && !strstr(label, "::")))
		return text_cut(label, columns);

	/* A scoped name says most at its end. */
	int skipped = text_width(label) - columns + 1;
	if (link->rival)
		skipped = MIN(skipped, text_width(shared) - CONTEXT_COLUMNS);
	const char *kept = text_skip_columns(label, skipped);
	g_autofree char *rest = g_strconcat(skipped > 0 ? "…" : "", kept + strspn(kept, ":"), NULL);
	return text_cut(rest, columns);
}

/* Cuts the link's name to what is left, unless that is under `least`. */
static bool squeeze_link(Choice *choice, int index, int least)
{
	if (try_link(choice, index))
		return true;
	const Link *link = &choice->chain->links[index];
	g_autofree char *label = link_label(link, 0);
	set_label(choice, index, g_strdup(""));
	int columns = spare_columns(choice);
	set_label(choice, index, columns >= least ? cut_label(link, label, columns) : NULL);
	return choice->labels[index];
}

static bool choose_all(Choice *choice, LabelParts parts)
{
	const Chain *chain = choice->chain;
	int width = -1;
	for (int i = MIN(chain->focus, chain->last_fork); i < chain->count && width <= choice->room; i++) {
		set_label(choice, i, link_label(&chain->links[i], parts));
		width += choice->widths[i] + 1;
	}
	for (int i = 0; width > choice->room && i < chain->count; i++)
		set_label(choice, i, NULL);
	return width <= choice->room;
}

/* The link from the focus outwards that the fewest paths have, the innermost of those; -1 if none is left. */
static int rarest_left(const Choice *choice)
{
	const Chain *chain = choice->chain;
	int rarest = -1;
	for (int i = chain->focus; i < chain->count; i++)
		if (!choice->labels[i] && (rarest < 0 || chain->links[i].sharers < chain->links[rarest].sharers))
			rarest = i;
	return rarest;
}

/* In order of need: the last fork, the focus, the other forks, what is rare, and what joins those up. */
static void choose_links(Choice *choice, size_t paths)
{
	const Chain *chain = choice->chain;
	if (choose_all(choice, LABEL_TEMPLATES) || choose_all(choice, 0))
		return;
	bool focus_differs = chain->links[chain->focus].sharers < paths && chain->last_fork != chain->focus;
	int reserved = focus_differs && choice->room >= 3 * NAME_COLUMNS_MIN
	                   ? MIN(text_width(chain->links[chain->focus].brief), choice->room / 3) + 1
	                   : 0;
	choice->room -= reserved;
	squeeze_link(choice, chain->last_fork, 1);
	choice->room += reserved;
	if (focus_differs)
		squeeze_link(choice, chain->focus, NAME_COLUMNS_MIN);
	for (int i = 0; i < chain->count; i++)
		if (chain->links[i].is_fork)
			try_link(choice, i);
	squeeze_link(choice, chain->focus, NAME_COLUMNS_MIN);
	for (int rarest; (rarest = rarest_left(choice)) >= 0 && try_link(choice, rarest);)
		continue;
	for (int i = chain->focus + 1; i < chain->count; i++)
		if (starts_gap(choice, i))
			try_link(choice, i);
	int rarest = rarest_left(choice);
	/* A piece of `__libc_start_main` says nothing. */
	if (rarest >= 0 && !(chain->links[rarest].frame && frame_only_starts(chain->links[rarest].frame)))
		squeeze_link(choice, rarest, NAME_COLUMNS_MIN);
}

static void add_links(GArray *line, const Choice *choice)
{
	const Chain *chain = choice->chain;
	guint first = line->len;
	for (int i = chain->count; i-- > 0;) {
		const Frame *frame = chain->links[i].frame;
		if (!choice->labels[i] && !starts_gap(choice, i))
			continue;
		if (line->len > first)
			add_piece(line, "→", STYLE_DIM);
		Style style = !choice->labels[i] ? STYLE_DIM : frame ? frame_style(frame) : STYLE_TEXT;
		add_piece(line, choice->labels[i] ?: "…",
		          style == STYLE_TEXT && i == chain->focus ? STYLE_STRONG : style);
	}
}

/* A process's name that is cut keeps its pid. */
static void add_owner(GArray *line, const char *name, int columns)
{
	if (!name)
		return;
	int excess = text_width(name) - MAX(columns, NAME_COLUMNS_MIN);
	g_autofree char *text =
		g_strconcat(excess > 0 ? "…" : "", text_skip_columns(name, excess + (excess > 0)), " ", NULL);
	add_piece(line, text, STYLE_PLACE);
}

static void add_prefix(GArray *line, const Path *path, int columns)
{
	int each = columns / (path->process && path_thread(path) ? 4 : 2);
	add_owner(line, path->process, each);
	add_owner(line, path_thread(path), each);
	if (path->incomplete)
		add_piece(line, "[incomplete] ", STYLE_WARNING);
	else if (!path->depth)
		add_piece(line, "[no stack] ", STYLE_WARNING);
}

/* Takes columns off the front of the pieces from `first` on. */
static void scroll(GArray *line, guint first, int hidden)
{
	if (hidden++ <= 0)
		return;
	g_array_insert_vals(line, first, &(Piece){g_strdup("…"), STYLE_DIM}, 1);
	for (guint i = first + 1; i < line->len && hidden > 0; i++) {
		char *text = g_array_index(line, Piece, i).text;
		const char *rest = text_skip_columns(text, hidden);
		hidden -= text_width(text);
		memmove(text, rest, strlen(rest) + 1);
	}
}

static void cut_line(GArray *line, int columns)
{
	ARRAY_FOREACH (Piece, piece, line) {
		g_autofree char *whole = piece->text;
		piece->text = text_cut(whole, columns);
		columns -= text_width(whole);
	}
}

/* A number of 0 is not shown. */
static GArray *line_new(const Path *path, const Chain *chain, size_t paths, const ElisionOptions *options,
                        size_t number)
{
	g_autofree char *tag = number ? g_strdup_printf(" #%zu", number) : g_strdup("");
	int columns = options->columns - text_width(tag);
	GArray *line = g_array_new(false, false, sizeof(Piece));
	g_array_set_clear_func(line, piece_clear);
	add_prefix(line, path, columns);

	guint first = line->len;
	g_autofree char **labels = g_new0(char *, chain->count + 1);
	g_autofree int *widths = g_new0(int, chain->count + 1);
	Choice choice = {chain, labels, widths, options->shift ? INT_MAX / 2 : columns - line_width(line)};
	if (chain->count)
		choose_links(&choice, paths);
	add_links(line, &choice);
	if (options->shift)
		scroll(line, first, line_width(line) - columns - options->shift);
	cut_line(line, columns);
	add_piece(line, tag, STYLE_DIM);
	for (int i = 0; i < chain->count; i++)
		g_free(labels[i]);
	return line;
}

static char *line_text(const GArray *line)
{
	GString *text = g_string_new(NULL);
	ARRAY_FOREACH (const Piece, piece, line)
		g_string_append(text, piece->text);
	return g_strchomp(g_string_free(text, false));
}

/* Marks the lines that read like another. False if none is marked that was not before. */
static bool find_lookalikes(const GPtrArray *lines, bool *alike)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool found = false;
	for (guint i = 0; i < lines->len; i++) {
		char *text = line_text(lines->pdata[i]);
		bool *twin = g_hash_table_lookup(seen, text);
		if (twin) {
			found |= !*twin || !alike[i];
			*twin = alike[i] = true;
		}
		g_hash_table_insert(seen, text, &alike[i]);
	}
	return found;
}

GPtrArray *elide_paths(const ListedPath *paths, size_t count, const ElisionOptions *options)
{
	g_auto(Forks) forks = forks_find(paths, count, options);
	g_autofree bool *alike = g_new0(bool, count + 1);
	GPtrArray *lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(lines, line_new(&paths[i].path, &forks.chains[i], count, options, 0));
	while (find_lookalikes(lines, alike)) {
		for (size_t i = 0; i < count; i++) {
			if (!alike[i])
				continue;
			g_array_unref(lines->pdata[i]);
			lines->pdata[i] =
				line_new(&paths[i].path, &forks.chains[i], count, options, options->first_number + i);
		}
	}
	return lines;
}
