#include "tui/core/offered.h"

#include "symbols/spec/spec.h"

Offers *offered_values(Console *console, const char *spec, const char *parent, Ticket *ticket)
{
	Offers *offers = console->latest->offers;
	if (offers && g_str_equal(offers->spec, spec) && g_str_equal(offers->parent, parent))
		return offers_ref(offers);
	if (!console->engine || console->latest->target.state == TARGET_FAILED)
		return offers_new(spec, parent);
	*ticket = engine_list_values(console->engine, spec, parent);
	return NULL;
}

Offers *offered_parameters(const Console *console, const char *spec)
{
	Offers *offers = offers_new(spec, "");
	g_autoptr(Spec) parsed = spec_parse(spec, NULL);
	const Point *point = find_point(console->latest, parsed && parsed->end ? parsed->begin_text : spec);
	for (uint32_t i = 0; point && i < point->parameter_count; i++) {
		const Parameter *parameter = &point->parameters[i];
		if (point->kind == POINT_USDT && g_str_has_suffix(parameter->type, "int64_t"))
			offers_add_word(offers, parameter->name, parameter->type);
		else if (parameter->name)
			offers_add(offers, parameter->name, parameter->type,
			           OFFER_KEY | (parameter->type && strchr(parameter->type, '*') ? 0 : OFFER_NUMBER),
			           NULL);
	}
	return offers;
}
