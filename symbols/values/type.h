/* Types as far as fetching needs them, whatever describes them: DWARF, BTF or a tracepoint's format. */
#pragma once

#include "symbols/values/values.h"

/* Deeper nesting of members and arrays than this is taken for corruption. */
#define TYPE_DEEPEST 24

typedef enum {
	TYPE_UNKNOWN, /* void too */
	TYPE_WORD,    /* a register or a word of memory that nothing describes */
	TYPE_INTEGER,
	TYPE_CHARACTER, /* plain char, of which strings are made */
	TYPE_BOOLEAN,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_REFERENCE,
	TYPE_FLOAT,
	TYPE_LONG_DOUBLE,
	TYPE_VECTOR,
	TYPE_ARRAY,
	TYPE_RECORD, /* a struct, class or union */
} TypeKind;

typedef struct Type Type;

typedef struct {
	const char *name; /* NULL for a base class or an anonymous member, whose own members show through */
	Type *type;
	uint64_t bit_offset;
	uint8_t bit_size; /* 0 unless it is a bit field */
} Member;

typedef struct {
	const char *name;
	uint64_t value;
} Enumerator;

/* Spells numbers that have names but are no enumerators. A g_atomic_rc_box, which may be the start of a
 * larger struct. */
typedef struct Speller Speller;
struct Speller {
	void (*append)(Speller *speller, uint64_t number, GString *out);
	GDestroyNotify clear; /* for g_atomic_rc_box_release_full() */
};

/* Takes NULL. */
void speller_release(Speller *speller);

/* Which bits tell that a Go error or a Rust Result is a failure. */
typedef struct {
	uint64_t bit_offset;
	uint8_t bits;
	FetchStep step; /* STEP_IS_EQUAL or STEP_IS_UNEQUAL */
	uint64_t operand;
} FailureTest;

/* Typedefs and qualifiers are left out. Names are raw, and belong to whoever made the type. */
struct Type {
	TypeKind kind;
	const char *name; /* NULL if it has none */
	uint64_t size;
	uint32_t alignment; /* 0 if natural */
	bool is_signed;
	bool is_complex;        /* an array that stands for a complex number */
	uint8_t bit_size;       /* of an integer that does not fill its bytes; otherwise 0 */
	const char *unreadable; /* why its bytes cannot be shown as its kind suggests, as static text; or NULL */
	Type *target;           /* of a pointer, reference or array; never NULL for those */
	GArray *enumerators;    /* Enumerator */
	Speller *speller;       /* one reference; or NULL */
	Meaning meaning;
	const char *meaning_needs; /* the meaning holds only for what has this in its name; or NULL */
	FailureTest failure;       /* for MEANING_FAILURE */

	/* A record is filled in by `complete` on first use, which may also correct its size. */
	void (*complete)(Type *type);
	void *source;
	uint64_t key;
	GArray *members;            /* Member; NULL for a record that is only declared */
	bool by_reference;          /* C++ passes its address, since it cannot be copied bit by bit */
	bool may_be_by_reference;   /* its constructors leave that open */
	bool passing_is_stated;     /* by the compiler, so that its members do not matter */
	StringLayout string_layout; /* of libc++'s std::string */
};

/* Owns the types that are made with it; release it with g_ptr_array_unref(). */
GPtrArray *type_pool_new(void);
Type *type_new(GPtrArray *pool, TypeKind kind, uint64_t size);

/* A record's Members; NULL if they are not known. */
const GArray *type_members(Type *type);

/* Rust's references to strings, slices and trait objects. */
bool type_is_fat_pointer(const Type *type);

/* Looks through bases and anonymous members too; the offset counts from the start of `type`. */
bool type_find_member(Type *type, const char *name, Member *member);
/* Adds the names that type_find_member() would find. */
void type_list_members(Type *type, GPtrArray *names);
