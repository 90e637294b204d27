/*
 * The static libraries of elfutils 0.192, as in Debian 13, call these and do not have them. Each is the C
 * library's function of that name, on a structure that begins with the tree's root.
 */
#include <search.h>
#include <stddef.h>

void *eu_tsearch(const void *key, void **root, __compar_fn_t compare);
void *eu_tfind(const void *key, void **root, __compar_fn_t compare);
void *eu_tdelete(const void *key, void **root, __compar_fn_t compare);
void eu_tdestroy(void **root, __free_fn_t free_node);
void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, __free_fn_t free_node);

void *eu_tsearch(const void *key, void **root, __compar_fn_t compare)
{
	return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void **root, __compar_fn_t compare)
{
	return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, __compar_fn_t compare)
{
	return tdelete(key, root, compare);
}

void eu_tdestroy(void **root, __free_fn_t free_node)
{
	tdestroy(*root, free_node);
	*root = NULL;
}

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_search_tree_fini(void **root, __free_fn_t free_node)
{
	eu_tdestroy(root, free_node);
}
