/* Which types and arguments prove a meaning. Nothing here goes by a value. */
#include "symbols/values/meanings.h"

static const struct Typedef {
	const char *name;
	uint64_t size;
	Meaning meaning;
	const char *name_part; /* the kernel has these types for checksums and protocols too */
} typedefs[] = {
	{"dev_t", 4, MEANING_KERNEL_DEVICE, NULL},
	{"dev_t", 8, MEANING_USER_DEVICE, NULL},
	{"__dev_t", 8, MEANING_USER_DEVICE, NULL},
	{"in_port_t", 2, MEANING_PORT, NULL},
	{"in_addr_t", 4, MEANING_IP, NULL},
	{"__be16", 2, MEANING_PORT, "port"},
	{"__be32", 4, MEANING_IP, "addr"},
	{"umode_t", 2, MEANING_FILE_MODE, NULL},
	{"mode_t", 4, MEANING_FILE_MODE, NULL},
	{"__mode_t", 4, MEANING_FILE_MODE, NULL},
	{"sa_family_t", 2, MEANING_ADDRESS_FAMILY, NULL},
	{"__kernel_sa_family_t", 2, MEANING_ADDRESS_FAMILY, NULL},
	{"error", 16, MEANING_FAILURE, NULL},
};

static const struct {
	const char *call;
	guint index;
	Meaning meaning;
} arguments[] = {
	{"open", 1, MEANING_OPEN_FLAGS},
	{"openat", 2, MEANING_OPEN_FLAGS},
	{"open_by_handle_at", 2, MEANING_OPEN_FLAGS},
	{"mq_open", 1, MEANING_OPEN_FLAGS},
	{"mmap", 2, MEANING_PROTECTION},
	{"mmap", 3, MEANING_MAP_FLAGS},
	{"mprotect", 2, MEANING_PROTECTION},
	{"pkey_mprotect", 2, MEANING_PROTECTION},
	{"kill", 1, MEANING_SIGNAL},
	{"tkill", 1, MEANING_SIGNAL},
	{"tgkill", 2, MEANING_SIGNAL},
	{"raise", 0, MEANING_SIGNAL},
	{"pthread_kill", 1, MEANING_SIGNAL},
	{"pidfd_send_signal", 1, MEANING_SIGNAL},
	{"sigaction", 0, MEANING_SIGNAL},
	{"rt_sigaction", 0, MEANING_SIGNAL},
	{"rt_sigqueueinfo", 1, MEANING_SIGNAL},
	{"rt_tgsigqueueinfo", 2, MEANING_SIGNAL},
	{"socket", 0, MEANING_ADDRESS_FAMILY},
	{"socketpair", 0, MEANING_ADDRESS_FAMILY},
	{"renameat", 2, MEANING_DIRECTORY_FD},
	{"renameat2", 2, MEANING_DIRECTORY_FD},
	{"linkat", 2, MEANING_DIRECTORY_FD},
	{"symlinkat", 1, MEANING_DIRECTORY_FD},
};

static const char *const take_directory_first[] = {
	"openat",   "openat2",  "newfstatat", "fstatat",  "statx",     "faccessat", "faccessat2",
	"mkdirat",  "mknodat",  "unlinkat",   "renameat", "renameat2", "linkat",    "readlinkat",
	"fchmodat", "fchownat", "utimensat",  "execveat", NULL,
};

bool meaning_knows_typedef(const char *name)
{
	for (size_t i = 0; name && i < G_N_ELEMENTS(typedefs); i++)
		if (g_str_equal(typedefs[i].name, name))
			return true;
	return false;
}

Type *type_with_meaning(const Type *type, Meaning meaning, GPtrArray *pool)
{
	Type *copy = type_new(pool, type->kind, type->size);
	*copy = *type;
	copy->meaning = meaning;
	copy->enumerators = type->enumerators ? g_array_ref(type->enumerators) : NULL;
	copy->members = type->members ? g_array_ref(type->members) : NULL;
	copy->speller = type->speller ? g_atomic_rc_box_acquire(type->speller) : NULL;
	return copy;
}

Type *meaning_apply_typedef(const char *name, Type *bare, GPtrArray *pool)
{
	for (const struct Typedef *each = typedefs; each < typedefs + G_N_ELEMENTS(typedefs); each++) {
		bool fits = each->meaning == MEANING_FAILURE ? g_strcmp0(bare->name, "runtime.iface") == 0
		                                             : bare->kind == TYPE_INTEGER;
		if (!fits || each->size != bare->size || !g_str_equal(each->name, name))
			continue;
		Type *type = type_with_meaning(bare, each->meaning, pool);
		type->meaning_needs = each->name_part;
		/* An interface is nil if its first word is. */
		type->failure = (FailureTest){.bits = 64, .step = STEP_IS_UNEQUAL};
		return type;
	}
	return bare;
}

Meaning meaning_of(const Type *type, const char *name)
{
	if (type->kind == TYPE_RECORD && ((type->size == 4 && g_strcmp0(type->name, "in_addr") == 0) ||
	                                  (type->size == 16 && g_strcmp0(type->name, "in6_addr") == 0)))
		return MEANING_IP;
	if (type->meaning_needs && !(name && strstr(name, type->meaning_needs)))
		return MEANING_NONE;
	return type->meaning == MEANING_NONE && type->kind == TYPE_POINTER ? MEANING_POINTER : type->meaning;
}

Meaning meaning_of_argument(const char *call, guint index)
{
	for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
		if (arguments[i].index == index && g_str_equal(arguments[i].call, call))
			return arguments[i].meaning;
	return index == 0 && g_strv_contains(take_directory_first, call) ? MEANING_DIRECTORY_FD : MEANING_NONE;
}
