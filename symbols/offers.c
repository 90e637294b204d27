#include "symbols/offers.h"

#include "symbols/text.h"

static void offer_clear(void *offer)
{
	g_free(((Offer *)offer)->text);
	g_free(((Offer *)offer)->type);
}

Offers *offers_new(const char *spec, const char *parent)
{
	Offers *offers = g_atomic_rc_box_new(Offers);

	*offers = (Offers){g_strdup(spec), g_strdup(parent), g_array_new(FALSE, FALSE, sizeof(Offer))};
	g_array_set_clear_func(offers->list, offer_clear);
	return offers;
}

Offers *offers_ref(Offers *offers)
{
	return offers ? g_atomic_rc_box_acquire(offers) : NULL;
}

static void offers_clear(void *data)
{
	Offers *offers = data;

	g_free(offers->spec);
	g_free(offers->parent);
	g_array_unref(offers->list);
}

void offers_unref(Offers *offers)
{
	if (offers)
		g_atomic_rc_box_release_full(offers, offers_clear);
}

void offers_add(Offers *offers, const char *text, const char *type, OfferFlags flags, const char *joint)
{
	g_autofree char *safe = text_escape(text);

	for (guint i = 0; i < offers->list->len; i++)
		if (g_str_equal(g_array_index(offers->list, Offer, i).text, safe))
			return;

	Offer offer = {g_steal_pointer(&safe), type ? text_escape(type) : NULL, joint, flags};

	g_array_append_val(offers->list, offer);
}

void offers_add_word(Offers *offers, const char *text, const char *type)
{
	g_autofree char *as_string = g_strconcat(text, ":string", NULL);

	offers_add(offers, text, type, OFFER_NUMBER | OFFER_KEY, NULL);
	offers_add(offers, as_string, "the text that it points to", OFFER_KEY, NULL);
}
