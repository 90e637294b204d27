#include "symbols/values/parameters.h"

#include "symbols/values/results.h"
#include "symbols/values/witness.h"

#include <string.h>

#define DISPUTED "in a place on which the debug information and the calling convention disagree"
#define REASSIGNED "assigned to before the debug information first locates it"

typedef enum {
	VERDICT_SILENT,   /* the debug information does not say where it arrives */
	VERDICT_COMPUTED, /* it gives a constant, or the result of a computation */
	VERDICT_AGREES,
	VERDICT_DIFFERS, /* or there is no convention to compare it with */
	VERDICT_SHARED,  /* it differs, and names what belongs to another parameter */
} Verdict;

typedef struct {
	Variable *variable;
	Location conventional;
	Origin described;
	Verdict verdict;
	bool is_doubtful; /* its type leaves open how it is passed */
} Argument;

typedef struct {
	const Habits *habits;
	Argument *arguments;
	guint count;
	const Prologue *prologue;
	RegisterSet assigned; /* by the convention */
	bool is_known;        /* the convention is the function's own, as far as its habits tell */
	bool is_refuted;      /* the debug information proves that it is not */
	bool is_disputed;     /* or at least suggests so */
	bool has_lost;        /* some parameter may not be passed at all */
} Call;

static bool is_from_register(const Piece *piece)
{
	return !piece->unreadable && piece->chain.base == BASE_REGISTER;
}

static bool is_on_stack(const Piece *piece)
{
	return is_from_register(piece) && piece->chain.base_register == processor_facts()->stack_pointer;
}

static bool is_computed(const Piece *piece)
{
	return !piece->unreadable &&
	       (!is_from_register(piece) || (!piece->in_memory && piece->chain.offsets[piece->chain.loads]));
}

static bool is_in_vector(const Piece *piece)
{
	return g_strcmp0(piece->unreadable, IN_VECTOR_REGISTER) == 0;
}

static bool same_byte(Piece a, Piece b)
{
	if (a.unreadable || b.unreadable)
		return is_in_vector(&a) && is_in_vector(&b);
	return a.chain.base_register == b.chain.base_register && a.chain.loads == b.chain.loads &&
	       a.chain.shift == b.chain.shift &&
	       memcmp(a.chain.offsets, b.chain.offsets, a.chain.loads * sizeof *a.chain.offsets) == 0;
}

static Verdict compare(const Argument *argument)
{
	const Location *described = &argument->described.location;
	Verdict verdict = VERDICT_SILENT;
	for (int i = 0; i < described->count; i++) {
		const Piece *piece = &described->pieces[i];
		if (piece->unreadable && !is_in_vector(piece))
			continue;
		uint64_t bit = (uint64_t)piece->offset * 8;
		bool agrees =
			(piece->unreadable || is_from_register(piece)) &&
			same_byte(location_read(described, bit, 8), location_read(&argument->conventional, bit, 8));
		verdict = MAX(verdict, agrees               ? VERDICT_AGREES
		                       : is_computed(piece) ? VERDICT_COMPUTED
		                                            : VERDICT_DIFFERS);
	}
	return verdict;
}

static bool overlap(const Location *a, const Location *b)
{
	for (const Piece *one = a->pieces; one < a->pieces + a->count; one++)
		for (const Piece *other = b->pieces; other < b->pieces + b->count; other++)
			if (is_from_register(one) && is_from_register(other) &&
			    one->chain.base_register == other->chain.base_register &&
			    (!is_on_stack(one) || one->chain.offsets[0] == other->chain.offsets[0]))
				return true;
	return false;
}

static int register_rank(const Location *location)
{
	const CallingConvention *c = &processor_facts()->c;
	const Piece *first = &location->pieces[0];
	const int8_t *found =
		is_from_register(first) ? memchr(c->arguments, first->chain.base_register, c->argument_count) : NULL;
	return found ? (int)(found - c->arguments) : -1;
}

/* An assignment among the first statements makes one parameter seem to arrive where another does. */
static bool is_shared(const Call *call, const Argument *argument)
{
	const Origin *own = &argument->described;
	bool keeps_order = call->habits->language == LANGUAGE_RUST || call->habits->language == LANGUAGE_OTHER;
	if (call->habits->compiler == COMPILER_GCC && !own->is_late)
		return false;
	for (const Argument *other = call->arguments; other < call->arguments + call->count; other++) {
		const Origin *theirs = &other->described;
		int rank = register_rank(&own->location), their_rank = register_rank(&theirs->location);
		bool is_swapped =
			keeps_order && rank >= 0 && their_rank >= 0 && (rank < their_rank) != (argument < other);
		if (other != argument && (own->is_late || !theirs->is_late) &&
		    (overlap(&own->location, &theirs->location) || is_swapped))
			return true;
	}
	return false;
}

static bool has_convention(const Call *call, const Argument *argument)
{
	return call->is_known && !location_fails_as(&argument->conventional, UNKNOWN_CONVENTION);
}

/* Such a slot may be no argument, but space for a register that is saved on another path. */
static bool may_be_home_slot(const Call *call, const Argument *argument)
{
	const ProcessorFacts *processor = processor_facts();
	const Piece *first = &argument->described.location.pieces[0];
	/* Microsoft's convention passes nothing in the first two of the usual registers. */
	for (const Argument *other = call->arguments; other < call->arguments + call->count; other++)
		if ((unsigned)register_rank(&other->described.location) < 2 && !other->described.is_late)
			return false;
	return call->habits->language == LANGUAGE_C && is_on_stack(first) &&
	       argument->variable->type->size <= sizeof(uint64_t) && !argument->is_doubtful &&
	       first->chain.offsets[0] < processor->c.stack_offset + processor->home_bytes &&
	       (call->is_known || call->habits->has_own_convention) &&
	       !is_on_stack(&argument->conventional.pieces[0]);
}

static void weigh(Call *call, bool result_in_doubt)
{
	/* clang names every other convention, and Go has only the one. A plain signature then leaves no doubt. */
	bool is_certain = call->habits->compiler == COMPILER_GO ||
	                  (call->habits->compiler == COMPILER_LLVM && !call->habits->is_local &&
	                   call->habits->language == LANGUAGE_C && !result_in_doubt);
	for (Argument *argument = call->arguments; argument < call->arguments + call->count; argument++) {
		const Location *described = &argument->described.location;
		is_certain &= call->habits->compiler == COMPILER_GO || argument->variable->type->kind <= TYPE_FLOAT;
		is_certain &= !argument->is_doubtful;
		argument->verdict = compare(argument);
		call->has_lost |=
			argument->verdict == VERDICT_COMPUTED || location_fails_as(described, OPTIMISED_OUT);
		if (argument->verdict != VERDICT_DIFFERS)
			continue;
		if (is_shared(call, argument)) {
			argument->verdict = VERDICT_SHARED;
			call->has_lost = true;
		} else if (may_be_home_slot(call, argument) || (is_certain && has_convention(call, argument))) {
			argument->described.location = location_of(piece_unreadable(DISPUTED));
			call->is_disputed |= !is_certain;
		} else if (has_convention(call, argument)) {
			call->is_disputed = true;
			call->is_refuted |=
				!argument->described.is_late || location_registers(described) & ~call->assigned;
		}
	}
}

/* Whether each register or slot of its conventional place is shown to be in use, so that callers fill it. */
static bool is_all_used(const Call *call, const Argument *argument)
{
	const Location *location = &argument->conventional;
	RegisterSet described =
		argument->verdict == VERDICT_AGREES ? location_registers(&argument->described.location) : 0;
	for (const Piece *piece = location->pieces; piece < location->pieces + location->count; piece++)
		/* What a local function reads there may be another argument, which has moved up. */
		if (!piece->unreadable && !(described & register_bit(piece->chain.base_register)) &&
		    (call->habits->is_local || !prologue_reads(call->prologue, piece)))
			return false;
	return true;
}

/* Callers that LLVM can see do not pass what the function does not use. */
static bool may_be_left_out(const Call *call, const Argument *argument)
{
	const Habits *habits = call->habits;
	const Location *conventional = &argument->conventional;
	if (habits->compiler != COMPILER_LLVM || (!habits->is_local && is_all_used(call, argument)))
		return false;
	if (argument->verdict != VERDICT_SILENT ||
	    location_fails_as(&argument->described.location, OPTIMISED_OUT))
		return true;
	for (const Piece *piece = conventional->pieces; piece < conventional->pieces + conventional->count;
	     piece++)
		if (is_from_register(piece) && !is_on_stack(piece) && !prologue_reads(call->prologue, piece))
			return true;
	return habits->is_local && habits->is_optimised && call->has_lost;
}

static bool has_optimised_out_part(const Argument *argument)
{
	const Location *described = &argument->described.location;
	for (uint64_t byte = 0; byte < MIN(argument->variable->type->size, 2 * sizeof(uint64_t)); byte++)
		if (g_strcmp0(location_read(described, byte * 8, 8).unreadable, OPTIMISED_OUT) == 0)
			return true;
	return false;
}

/* A constant stands for an argument that all callers would pass, unless a statement has assigned it. */
static Location settle_computed(const Call *call, const Argument *argument)
{
	const Origin *described = &argument->described;
	bool is_constant =
		location_registers(&described->location) == 0 && !is_on_stack(&described->location.pieces[0]);
	bool is_passed = call->habits->compiler == COMPILER_GCC || (is_constant && call->habits->is_local);
	return is_passed && !described->is_late ? described->location : location_of(piece_unreadable(REASSIGNED));
}

/* `is_sure` says that nothing puts the convention in doubt for this argument. */
static Location settle(const Call *call, const Argument *argument, bool is_sure)
{
	const Origin *described = &argument->described;
	if (argument->verdict == VERDICT_AGREES) {
		bool is_whole = is_sure && (call->habits->compiler != COMPILER_LLVM ||
		                            !has_optimised_out_part(argument) || is_all_used(call, argument));
		return is_whole || is_computed(&described->location.pieces[0]) ? argument->conventional
		                                                               : described->location;
	}
	if (argument->verdict == VERDICT_DIFFERS) {
		bool is_outweighed =
			has_convention(call, argument) ? !call->is_refuted : call->habits->compiler == COMPILER_OTHER;
		return described->is_late && is_outweighed ? location_of(piece_unreadable(DISPUTED))
		                                           : described->location;
	}
	if (is_sure && !may_be_left_out(call, argument))
		return argument->conventional;
	if (argument->verdict == VERDICT_COMPUTED)
		return settle_computed(call, argument);
	if (argument->verdict == VERDICT_SHARED)
		return location_of(piece_unreadable(REASSIGNED));
	if (!location_fails_as(&described->location, NOT_YET_STORED))
		return described->location;
	return location_of(piece_unreadable(call->is_disputed ? DISPUTED : UNKNOWN_CONVENTION));
}

/* An argument in the expected general register shows that those before it took as many as was thought. */
static bool confirms(const Argument *argument)
{
	return argument->verdict == VERDICT_AGREES && location_registers(&argument->conventional);
}

static void settle_all(const Call *call, bool follows_doubt)
{
	bool stack_in_doubt = false;
	for (Argument *argument = call->arguments; argument < call->arguments + call->count; argument++) {
		bool on_stack = is_on_stack(&argument->conventional.pieces[0]);
		bool is_confirmed = false;
		for (const Argument *later = argument; later < call->arguments + call->count; later++) {
			if (later > argument && later->is_doubtful)
				break;
			is_confirmed |= confirms(later);
		}
		follows_doubt &= !is_confirmed;
		stack_in_doubt &= !(on_stack && argument->verdict == VERDICT_AGREES);
		bool is_sure = has_convention(call, argument) && !call->is_disputed && !argument->is_doubtful &&
		               !(on_stack ? stack_in_doubt : follows_doubt);
		argument->variable->location = settle(call, argument, is_sure);
		follows_doubt |= argument->is_doubtful && !confirms(argument);
		stack_in_doubt |= argument->is_doubtful;
	}
}

static bool is_doubtful(const Habits *habits, Type *type)
{
	if (habits->compiler == COMPILER_GO)
		return false;
	/* LLVM may pass a local function the members of a struct instead. */
	bool may_be_split = habits->compiler == COMPILER_LLVM && habits->is_local && habits->is_optimised &&
	                    habits->language == LANGUAGE_C && type->size > 2 * sizeof(uint64_t);
	bool is_promoted = !habits->has_prototype && type->kind == TYPE_FLOAT && type->size < sizeof(double);
	return may_be_split || is_promoted || convention_doubt(type) != DOUBT_NONE;
}

/* The first argument in a general register moves up by one if the result's address comes before it. */
static bool confirms_result(const Call *call)
{
	for (const Argument *argument = call->arguments; argument < call->arguments + call->count; argument++)
		if (argument->verdict >= VERDICT_DIFFERS || location_registers(&argument->conventional))
			return confirms(argument) && processor_facts()->result_address == NO_REGISTER;
	return false;
}

void parameters_locate(ValueScope *scope, const Whereabouts *where, const Habits *habits, const GArray *dies)
{
	g_autoptr(Prologue) prologue = witness_prologue(where);
	g_autofree Argument *arguments = g_new0(Argument, dies->len + 1);
	GArray *variables = scope->variables;
	Call call = {habits, arguments, .prologue = prologue};
	call.is_known = habits->language != LANGUAGE_OTHER && !habits->is_clone && !habits->has_own_convention;
	for (Variable *variable = (Variable *)variables->data; call.count < dies->len; variable++) {
		if (variable->role != ROLE_PARAMETER)
			continue;
		Argument *argument = &arguments[call.count];
		*argument = (Argument){variable, .is_doubtful = is_doubtful(habits, variable->type)};
		argument->described = witness_parameter(
			where, prologue, habits, &g_array_index(dies, Dwarf_Die, call.count++), variable->type);
		variable->location = argument->described.location;
	}
	scope->after_parameters = convention_locate(variables, habits->language);
	scope->parameter_count = call.count;
	for (Argument *argument = arguments; argument < arguments + call.count; argument++) {
		argument->conventional = argument->variable->location;
		call.assigned |= location_registers(&argument->conventional);
	}

	Variable *result = scope_result(scope);
	bool result_in_doubt = result && is_doubtful(habits, result->type);
	weigh(&call, result_in_doubt);
	settle_all(&call, result_in_doubt);
	scope->is_convention_assumed = !call.is_known || call.is_disputed;
	ResultEvidence evidence = {
		.is_disputed = call.is_disputed,
		.is_address_confirmed = confirms_result(&call),
		.unexplained_stores = prologue_stores_through(prologue) & ~call.assigned,
	};
	if (result && habits->compiler != COMPILER_GO)
		result_check(result, where, habits, &evidence);
}
