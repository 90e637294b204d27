#include "tui/core/sorting.h"

#include "symbols/error.h"

typedef struct {
	SortKey key;
	uint32_t row;
} KeyedRow;

int sort_compare(Sort sort, SortKey a, SortKey b)
{
	int order =
		g_ascii_strcasecmp(a.text ?: "", b.text ?: "") ?: (a.number < b.number) - (a.number > b.number);
	return sort.reversed ? -order : order;
}

static int compare_rows(const void *left, const void *right, void *sort)
{
	return sort_compare(*(Sort *)sort, ((const KeyedRow *)left)->key, ((const KeyedRow *)right)->key);
}

bool sorting_is_suspended(const Pane *pane)
{
	return pane->sort.chosen && pane->view->sort_key && pane->rows > SORTED_ROWS_MAX;
}

void sorting_apply(Pane *pane)
{
	g_clear_pointer(&pane->order, g_free);
	if (!pane->sort.chosen || !pane->view->sort_key || pane->rows == 0 || sorting_is_suspended(pane))
		return;
	g_autoptr(GArray) keyed = g_array_sized_new(false, false, sizeof(KeyedRow), pane->rows);
	for (uint32_t row = 0; row < pane->rows; row++)
		g_array_append_vals(keyed, &(KeyedRow){pane->view->sort_key(pane, row, pane->sort.column), row}, 1);
	g_array_sort_with_data(keyed, compare_rows, &pane->sort);
	pane->order = g_new(uint32_t, (size_t)2 * keyed->len);
	pane->ordered = keyed->len;
	for (guint position = 0; position < keyed->len; position++) {
		uint32_t row = g_array_index(keyed, KeyedRow, position).row;
		pane->order[position] = row;
		pane->order[keyed->len + row] = position;
	}
}

size_t pane_row_at(const Pane *pane, size_t position)
{
	return pane->order && position < pane->ordered ? pane->order[position] : position;
}

size_t pane_position_of(const Pane *pane, size_t row)
{
	return pane->order && row < pane->ordered ? pane->order[pane->ordered + row] : row;
}

static Table own_table(Pane *pane)
{
	Table table = {0};
	if (pane->view->set_columns)
		pane->view->set_columns(pane, &table);
	return table;
}

Table pane_table(Pane *pane, int width)
{
	Table table = own_table(pane);
	if (pane->sort.chosen && !sorting_is_suspended(pane)) {
		Column *column = &table.columns[pane->sort.column];
		column->drop = 0;
		column->mark = column->right_aligned != pane->sort.reversed ? "▾" : "▴";
	}
	table_fit(&table, width);
	return table;
}

/* Its title as one types it; NULL if it cannot be sorted by. */
static const char *name_of(const Column *column)
{
	const char *title = column->hidden || !column->title ? "" : column->title + strspn(column->title, " ");
	return *title ? title : NULL;
}

static bool sorts(const Pane *pane)
{
	return pane->view->sort_key || pane->view->sorts_itself;
}

static void set_sort(Pane *pane, Sort sort)
{
	pane->sort = sort;
	pane->moved_us = 0;
	/* Other panes follow a selected probe or group, so that stays; otherwise the new first row is of
	 * interest. */
	if (pane->view->sorts_itself && find_probe(pane->snapshot, pane->console->selected_id))
		pane_changed(pane);
	else
		pane_restart(pane);
}

/* Round the columns from the one after the view's own, and then back to the view's order. */
static Sort next_sort(const Pane *pane, const Table *table)
{
	size_t column = pane->sort.chosen ? pane->sort.column : table->usual;
	do
		column = (column + 1) % table->count;
	while (column != table->usual && !name_of(&table->columns[column]));
	return (Sort){column != table->usual, .column = column};
}

bool sorting_choose(Pane *pane, const char *word, GError **error)
{
	Table table = sorts(pane) && pane->rows > 0 ? own_table(pane) : (Table){0};
	if (table.count == 0)
		return refuse(error, ERROR_FAILED, "This pane has no table to sort.");
	if (!*word || g_str_equal(word, "off")) {
		set_sort(pane, *word ? (Sort){0} : next_sort(pane, &table));
		return true;
	}
	if (g_str_equal(word, "reverse")) {
		set_sort(pane,
		         (Sort){true, !pane->sort.reversed, pane->sort.chosen ? pane->sort.column : table.usual});
		return true;
	}
	g_autoptr(GString) names = g_string_new(NULL);
	for (size_t column = 0; column < table.count; column++) {
		const char *name = name_of(&table.columns[column]);
		if (name && g_ascii_strcasecmp(name, word) == 0) {
			set_sort(pane, (Sort){true, .column = column});
			return true;
		}
		if (name)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	return refuse(error, ERROR_USAGE, "This pane has no column \"%s\"; it has %s.", word, names->str);
}

void sorting_click(Pane *pane, int x)
{
	Table table = pane_table(pane, pane->list.width);
	TableRow heading = {&table, {.x = pane->list.x, .end = pane->list.x + pane->list.width}};
	for (size_t column = 0; sorts(pane) && column < table.count; column++) {
		Pen pen = row_pen(&heading, column);
		bool again = pane->sort.chosen && pane->sort.column == column;
		if (name_of(&table.columns[column]) && x >= pen.x - 1 && x < pen.end)
			set_sort(pane, (Sort){true, again && !pane->sort.reversed, column});
	}
}

void sorting_complete(Pane *pane, Completion *completion)
{
	Table table = sorts(pane) && pane->rows ? own_table(pane) : (Table){0};
	for (size_t column = 0; column < table.count; column++)
		if (name_of(&table.columns[column]))
			completion_offer(completion, name_of(&table.columns[column]), "");
	completion_offer_choices(completion, "reverse|off");
}
