/* The operators of a CONDITION. Unlike in C, all arithmetic binds more tightly than a comparison. */
#include "symbols/spec/condition_parser.h"

#define LONGEST_CONDITION 4096
#define DEEPEST 32
#define MOST_NODES 256

typedef enum {
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_COMPARISON,
	LEVEL_BIT_OR,
	LEVEL_BIT_XOR,
	LEVEL_BIT_AND,
	LEVEL_SHIFT,
	LEVEL_SUM,
	LEVEL_PRODUCT,
} Level;

typedef struct {
	const char *sign;
	NodeKind kind;
	Level level;
} Operator;

/* A sign comes before any shorter one that it begins with. */
static const Operator OPERATORS[] = {
	{"||", NODE_OR, LEVEL_OR},
	{"or", NODE_OR, LEVEL_OR},
	{"&&", NODE_AND, LEVEL_AND},
	{"and", NODE_AND, LEVEL_AND},
	{"<<", NODE_SHIFT_LEFT, LEVEL_SHIFT},
	{">>", NODE_SHIFT_RIGHT, LEVEL_SHIFT},
	{"==", NODE_EQUAL, LEVEL_COMPARISON},
	{"!=", NODE_NOT_EQUAL, LEVEL_COMPARISON},
	{"<=", NODE_LESS_OR_EQUAL, LEVEL_COMPARISON},
	{">=", NODE_GREATER_OR_EQUAL, LEVEL_COMPARISON},
	{"!~", NODE_NO_MATCH, LEVEL_COMPARISON},
	{"<", NODE_LESS, LEVEL_COMPARISON},
	{">", NODE_GREATER, LEVEL_COMPARISON},
	{"=", NODE_EQUAL, LEVEL_COMPARISON},
	{"~", NODE_MATCH, LEVEL_COMPARISON},
	{"|", NODE_BIT_OR, LEVEL_BIT_OR},
	{"^", NODE_BIT_XOR, LEVEL_BIT_XOR},
	{"&", NODE_BIT_AND, LEVEL_BIT_AND},
	{"+", NODE_ADD, LEVEL_SUM},
	{"-", NODE_SUBTRACT, LEVEL_SUM},
	{"*", NODE_MULTIPLY, LEVEL_PRODUCT},
	{"/", NODE_DIVIDE, LEVEL_PRODUCT},
	{"%", NODE_REMAINDER, LEVEL_PRODUCT},
};

static void node_free(void *data)
{
	ConditionNode *node = data;

	value_request_clear(&node->value);
	g_free(node->text);
	g_free(node);
}

static void condition_clear(void *data)
{
	Condition *condition = data;

	g_free(condition->text);
	g_ptr_array_unref(condition->nodes);
}

Condition *condition_ref(Condition *condition)
{
	return condition ? g_atomic_rc_box_acquire(condition) : NULL;
}

void condition_unref(Condition *condition)
{
	if (condition)
		g_atomic_rc_box_release_full(condition, condition_clear);
}

bool node_is_builtin(const ConditionNode *node, const char *name)
{
	return node->kind == NODE_VALUE && g_str_equal(node->value.expression, name) &&
	       !g_str_has_prefix(node->value.text, "args");
}

ConditionNode *parser_add_node(ConditionParser *parser, NodeKind kind, const char *at)
{
	ConditionNode *node = g_new(ConditionNode, 1);

	*node = (ConditionNode){.kind = kind, .index = parser->condition->nodes->len, .at = at};
	g_ptr_array_add(parser->condition->nodes, node);
	return node;
}

static bool mentions_duration(const ConditionNode *node)
{
	return node && ((node->kind == NODE_VALUE && g_str_equal(node->value.expression, "duration")) ||
	                mentions_duration(node->left) || mentions_duration(node->right));
}

static const ConditionNode *find_time(const ConditionNode *node)
{
	return !node || node->is_time ? node : find_time(node->left) ?: find_time(node->right);
}

/* Nothing says in what unit a program keeps a time, or in which the user thinks of a duration. */
static bool check_units(const Scanner *scanner, const ConditionNode *comparison)
{
	const ConditionNode *time = find_time(comparison);
	const ConditionNode *other = node_is_builtin(comparison->left, "duration")    ? comparison->right
	                             : node_is_builtin(comparison->right, "duration") ? comparison->left
	                                                                              : NULL;

	if (time && !mentions_duration(comparison))
		return scanner_fail(scanner, time->at, "only `duration` is a time; expected a number without a unit");
	if (other && other->kind == NODE_NUMBER && !other->is_time && other->number != 0)
		return scanner_fail(scanner, other->at,
		                    "expected a time with its unit (ns, us, ms or s), such as 5ms");
	return true;
}

static bool check_operand(const Scanner *scanner, const ConditionNode *node, const ConditionNode *operand)
{
	if (operand->kind == NODE_NOT)
		return scanner_fail(
			scanner, operand->at,
			"! takes only what directly follows it; write !(...) around all that it should deny");
	return !node_is_truth(operand) ||
	       scanner_fail(
			   scanner, node->at,
			   "this needs a number, and a test is none; join tests with && or ||, as in 1 < n && n < 9");
}

/* NULL if an operand is, or with an error if they do not suit the operator. */
static ConditionNode *join(ConditionParser *parser, NodeKind kind, const char *at, ConditionNode *left,
                           ConditionNode *right)
{
	if (!left || (!right && kind != NODE_NOT))
		return NULL;

	const Scanner *scanner = &parser->scanner;
	ConditionNode *node = parser_add_node(parser, kind, at);

	node->left = left;
	node->right = right;
	if (node->index >= MOST_NODES) {
		scanner_fail(scanner, at, "a condition can have at most %d operands and operators; shorten it",
		             MOST_NODES);
		return NULL;
	}
	if (kind > NODE_NOT && !(check_operand(scanner, node, left) && check_operand(scanner, node, right)))
		return NULL;
	return !node_is_comparison(node) || check_units(scanner, node) ? node : NULL;
}

static ConditionNode *read_level(ConditionParser *parser, Level level);
static ConditionNode *read_unary(ConditionParser *parser);

static ConditionNode *read_group(ConditionParser *parser)
{
	Scanner *scanner = &parser->scanner;
	const char *open = scanner->at++;
	ConditionNode *node = read_level(parser, LEVEL_OR);

	if (!node || scanner_take(scanner, ")"))
		return node;
	if (*scanner->at)
		scanner_fail(scanner, scanner->at, "expected ) or an operator, such as == or &&");
	else
		scanner_fail(scanner, open, "this bracket is never closed");
	return NULL;
}

static ConditionNode *read_prefixed(ConditionParser *parser)
{
	const char *at = parser->scanner.at++;

	if (*at == '!')
		return join(parser, NODE_NOT, at, read_unary(parser), NULL);

	ConditionNode *from = parser_add_node(parser, NODE_NUMBER, at);

	from->number = *at == '~' ? -1 : 0;
	return join(parser, NODE_SUBTRACT, at, from, read_unary(parser));
}

static ConditionNode *read_unary(ConditionParser *parser)
{
	Scanner *scanner = &parser->scanner;

	scanner_skip_space(scanner);
	if (!*scanner->at || !strchr("(!-~", *scanner->at) || parser_at_value(parser))
		return parser_read_operand(parser);
	if (parser->depth == DEEPEST) {
		scanner_fail(scanner, scanner->at, "brackets and signs can nest at most %d deep; leave some out",
		             DEEPEST);
		return NULL;
	}
	parser->depth++;

	ConditionNode *node = *scanner->at == '(' ? read_group(parser) : read_prefixed(parser);

	parser->depth--;
	return node;
}

/* One bare word may be a text or an expression, which only the type of the left side can tell. */
static ConditionNode *read_compared(ConditionParser *parser)
{
	Scanner *scanner = &parser->scanner;
	const char *start = scanner->at, *word_end = parser_find_word_end(parser);
	guint node_count = parser->condition->nodes->len;
	GError **error = scanner->error;

	if (!word_end)
		return read_level(parser, LEVEL_BIT_OR);
	scanner->error = NULL;

	ConditionNode *node = read_level(parser, LEVEL_BIT_OR);

	scanner->error = error;
	if (node && scanner->at > word_end + strspn(word_end, " \t\n\r\f\v"))
		return node;
	if (!node || scanner->at < word_end) {
		g_ptr_array_set_size(parser->condition->nodes, (int)node_count);
		node = parser_add_node(parser, NODE_TEXT, start);
		scanner->at = word_end;
	}
	g_free(node->text);
	node->text = g_strndup(start, (size_t)(word_end - start));
	return node;
}

static const Operator *take_operator(Scanner *scanner, Level lowest)
{
	for (const Operator *found = OPERATORS; found < OPERATORS + G_N_ELEMENTS(OPERATORS); found++) {
		Scanner ahead = *scanner;

		if (!(g_ascii_isalpha(*found->sign) ? scanner_take_word : scanner_take)(&ahead, found->sign))
			continue;
		if (found->level < lowest)
			return NULL;
		*scanner = ahead;
		return found;
	}
	return NULL;
}

/* Reads for as long as the operators are of this level or bind more tightly, and then past any space. */
static ConditionNode *read_level(ConditionParser *parser, Level level)
{
	Scanner *scanner = &parser->scanner;
	ConditionNode *left = read_unary(parser);

	while (left) {
		scanner_skip_space(scanner);

		const char *at = scanner->at;
		const Operator *found = take_operator(scanner, level);
		ConditionNode *right;

		if (!found)
			break;
		scanner_skip_space(scanner);
		if (found->kind == NODE_MATCH || found->kind == NODE_NO_MATCH)
			right = parser_read_pattern(parser);
		else if (found->level == LEVEL_COMPARISON)
			right = read_compared(parser);
		else
			right = read_level(parser, found->level + 1);
		left = join(parser, found->kind, at, left, right);
	}
	return left;
}

bool spec_read_condition(Scanner *scanner, Spec *spec)
{
	if (!scanner_take_word(scanner, "if"))
		return true;
	if (strlen(scanner->at) > LONGEST_CONDITION)
		return scanner_fail(scanner, scanner->at, "a condition can be at most %d bytes long",
		                    LONGEST_CONDITION);

	Condition *condition = spec->condition = g_atomic_rc_box_new0(Condition);

	spec->condition_text = g_strstrip(g_strdup(scanner->at));
	condition->text = g_strdup(scanner->text);
	condition->nodes = g_ptr_array_new_with_free_func(node_free);

	ConditionParser parser = {
		.scanner = {condition->text, condition->text + (scanner->at - scanner->text), scanner->error},
		.condition = condition,
	};

	condition->root = read_level(&parser, LEVEL_OR);
	scanner->at += strlen(scanner->at);
	if (!condition->root || !*parser.scanner.at)
		return condition->root != NULL;
	return scanner_fail(&parser.scanner, parser.scanner.at, "%s",
	                    *parser.scanner.at == ')' ? "this bracket was never opened"
	                    : spec_at_groups(&parser.scanner)
	                        ? "`by` goes before `if`"
	                        : "expected the end or an operator, such as ==, ~, & or &&");
}
