/* Columns of plain text, each as wide as its widest cell. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct Table Table;

/* One letter for each column: `l` aligns it left, `r` right. A column with nothing in it takes no room. */
Table *table_new(const char *alignments);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Copies one cell for each column; NULL and missing ones are empty. */
#define table_add(table, ...)                                                                                \
	table_add_cells(table, (const char *const[]){__VA_ARGS__},                                               \
	                sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))
void table_add_cells(Table *table, const char *const *cells, size_t count);
void table_write(const Table *table, const char *indent, FILE *out);
