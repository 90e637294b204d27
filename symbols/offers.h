/* The values that can be named at a point, as plain data for the user to pick from. It is safe to display. */
#pragma once

#include "symbols/point.h"

typedef enum {
	OFFER_NUMBER = 1 << 0,  /* a whole one, that can be added up */
	OFFER_KEY = 1 << 1,     /* hits can be grouped by it */
	OFFER_MEMBERS = 1 << 2, /* its text is followed by `joint` and a member's name */
	OFFER_BUILTIN = 1 << 3,
} OfferFlags;

typedef struct {
	char *text;        /* as a spec spells it */
	char *type;        /* or NULL */
	const char *joint; /* "->" or "." */
	OfferFlags flags;
} Offer;

/* Reference-counted, and immutable once it is shared. */
typedef struct Offers {
	char *spec;
	char *parent; /* the expression whose members these are; "" for the point's own values */
	GArray *list; /* Offer */
} Offers;

Offers *offers_new(const char *spec, const char *parent);
/* These two take NULL. */
Offers *offers_ref(Offers *offers);
void offers_unref(Offers *offers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Offers, offers_unref)

/* Copies the text and the type. It does nothing if that text is there already. */
void offers_add(Offers *offers, const char *text, const char *type, OfferFlags flags, const char *joint);
/* A word that nothing describes may be the address of a string, so it is offered both ways. */
void offers_add_word(Offers *offers, const char *text, const char *type);
