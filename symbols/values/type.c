#include "symbols/values/type.h"

#define MEMBERS_VISITED_MAX 20000

void speller_release(Speller *speller)
{
	if (speller)
		g_atomic_rc_box_release_full(speller, speller->clear);
}

static void type_free(void *data)
{
	Type *type = data;
	g_clear_pointer(&type->enumerators, g_array_unref);
	g_clear_pointer(&type->members, g_array_unref);
	speller_release(type->speller);
	g_free(type);
}

GPtrArray *type_pool_new(void)
{
	return g_ptr_array_new_with_free_func(type_free);
}

Type *type_new(GPtrArray *pool, TypeKind kind, uint64_t size)
{
	Type *type = g_new(Type, 1);
	*type = (Type){.kind = kind, .size = size};
	g_ptr_array_add(pool, type);
	return type;
}

const GArray *type_members(Type *type)
{
	void (*complete)(Type *) = type->complete;
	type->complete = NULL;
	if (complete)
		complete(type);
	return type->members;
}

/* The named members, a type's own before those that it inherits, since they hide those. */
static GArray *visible_members(Type *type)
{
	GArray *named = g_array_new(FALSE, FALSE, sizeof(Member));
	g_autoptr(GArray) holders = g_array_new(FALSE, FALSE, sizeof(Member));
	Member whole = {.type = type};
	g_array_append_val(holders, whole);
	for (guint i = 0; i < holders->len && holders->len + named->len < MEMBERS_VISITED_MAX; i++) {
		Member holder = g_array_index(holders, Member, i);
		const GArray *members = type_members(holder.type);
		for (guint j = 0; members && j < members->len; j++) {
			Member member = g_array_index(members, Member, j);
			member.bit_offset += holder.bit_offset;
			g_array_append_vals(member.name ? named : holders, &member, 1);
		}
	}
	return named;
}

bool type_find_member(Type *type, const char *name, Member *member)
{
	g_autoptr(GArray) members = visible_members(type);
	for (guint i = 0; i < members->len; i++) {
		*member = g_array_index(members, Member, i);
		if (g_str_equal(member->name, name))
			return true;
	}
	return false;
}

void type_list_members(Type *type, GPtrArray *names)
{
	g_autoptr(GArray) members = visible_members(type);
	for (guint i = 0; i < members->len; i++)
		g_ptr_array_add(names, (char *)g_array_index(members, Member, i).name);
}

bool type_is_fat_pointer(const Type *type)
{
	return type->name && type->name[0] == '&' && type->size == 2 * sizeof(uint64_t);
}
