/* Compiles a condition's tests of strings. */
#include "symbols/values/condition_parts.h"

#include <arpa/inet.h>
#include <string.h>

#define COMM_LENGTH_MAX 15

static bool is_match(const ConditionNode *test)
{
	return test->kind == NODE_MATCH || test->kind == NODE_NO_MATCH;
}

static bool is_equality(const ConditionNode *test)
{
	return test->kind == NODE_EQUAL || test->kind == NODE_NOT_EQUAL;
}

/* The text may come first. */
static const ConditionNode *subject_of(const ConditionNode *test)
{
	return test->left->is_quoted && !is_match(test) ? test->right : test->left;
}

static const ConditionNode *other_of(const ConditionNode *test)
{
	return subject_of(test) == test->left ? test->right : test->left;
}

static bool is_string(Compiler *compiler, const ConditionNode *node)
{
	return compiler_look_up(compiler, node)->reading.value.fetch.is_string;
}

static bool has_no_type(Compiler *compiler, const ConditionNode *node)
{
	const Sense *sense = compiler_look_up(compiler, node);

	return sense->is_value && sense->object.variable.type->kind == TYPE_WORD &&
	       node->value.format == FORMAT_NATURAL;
}

bool compiler_is_about_strings(Compiler *compiler, const ConditionNode *test)
{
	if (!node_is_comparison(test) || is_match(test))
		return is_match(test);

	const ConditionNode *subject = subject_of(test), *other = other_of(test);
	const Sense *sense = compiler_look_up(compiler, subject);

	if (!other->text)
		return is_equality(test) && is_string(compiler, subject) && is_string(compiler, other);
	if (sense->reading.value.unreadable)
		return is_equality(test);
	if (has_no_type(compiler, subject))
		return !word_means_null(other->text) &&
		       (other->is_quoted || (is_equality(test) && !compiler_resolve(compiler, test, NULL)));
	if (!is_string(compiler, subject))
		return false;
	if (sense->object.variable.type->kind != TYPE_POINTER || node_is_builtin(subject, "comm"))
		return true;
	return !word_means_null(other->text) && (other->is_quoted || is_equality(test));
}

static bool fetch_string(Compiler *compiler, const ConditionNode *node, Term *term)
{
	const Sense *sense = compiler_look_up(compiler, node);

	if (node->kind == NODE_VALUE && !sense->is_value &&
	    !compiler_resolve(compiler, node, compiler->draft->error))
		return false;
	if (has_no_type(compiler, node))
		return compiler_fetch(compiler, node, FORMAT_STRING, term);
	if (!is_string(compiler, node) && !sense->reading.value.unreadable)
		return compiler_fail(compiler, node, "it is no string; add :string to a value that points at one");
	return compiler_fetch(compiler, node, node->value.format, term);
}

static void note_surprises(Compiler *compiler, const ConditionNode *test)
{
	const ConditionNode *subject = subject_of(test), *other = other_of(test);
	bool is_equal = test->kind == NODE_EQUAL;

	if (strpbrk(other->text, "*?"))
		compiler_note(compiler, "%s takes * and ? as they are: for a pattern, write %s %s \"%s\"",
		              is_equal ? "==" : "!=", subject->value.text, is_equal ? "~" : "!~", other->text);
	else if (!other->is_quoted && compiler_look_up(compiler, other)->is_value)
		compiler_note(compiler, "%s is taken as the text \"%s\": for the value of that name, write (%s)",
		              other->text, other->text, other->text);
	else if (!other->is_quoted && has_no_type(compiler, subject))
		compiler_note(compiler, "%s names no value or constant, so it is taken as the text \"%s\"",
		              other->text, other->text);
}

/* An IPv4 address stands for the IPv6 one that it is mapped to. */
static bool set_address(Compiler *compiler, const ConditionNode *other, ConditionStep *step)
{
	g_autofree char *text = g_strconcat(strchr(other->text, ':') ? "" : "::ffff:", other->text, NULL);
	struct in6_addr address;

	if (inet_pton(AF_INET6, text, &address) != 1)
		return compiler_fail(compiler, other, "expected an IP address, such as \"::1\" or \"10.0.0.1\"");
	step->text = g_bytes_new(&address, sizeof(address));
	return true;
}

static bool set_text(Compiler *compiler, const ConditionNode *test, ConditionStep *step)
{
	const ConditionNode *subject = subject_of(test), *other = other_of(test);
	const Value *value = &compiler_look_up(compiler, subject)->reading.value;
	bool is_address = value_meaning(value) == MEANING_IP;
	size_t length = is_address ? sizeof(struct in6_addr) : strlen(other->text);
	int longest = node_is_builtin(subject, "comm") && !is_match(test) ? COMM_LENGTH_MAX : VALUE_STRING_BYTES;

	if (length > (size_t)longest)
		return compiler_fail(compiler, subject, "the string to compare it with may have at most %d bytes",
		                     longest);
	compiler->text_bytes += round_up((uint32_t)length + 1, sizeof(uint64_t));
	if (compiler->text_bytes > CONDITION_TEXTS_MAX)
		return compiler_fail(compiler, subject,
		                     "a condition's texts may have at most %d bytes in all; shorten them with ~",
		                     CONDITION_TEXTS_MAX);
	if (is_address)
		return set_address(compiler, other, step);
	if (!is_match(test) && value_meaning(value) == MEANING_BYTES && length != value->fetch.string_limit)
		return compiler_fail(compiler, other, "expected %d bytes, none of them 0", value->fetch.string_limit);
	if (!is_match(test))
		note_surprises(compiler, test);
	else if (g_regex_match_simple("\\[.+\\]", other->text, G_REGEX_RAW, 0))
		compiler_note(compiler, "~ knows only * and ?, and takes [ and ] as they are");
	step->text = g_bytes_new(other->text, length);
	return true;
}

bool compiler_test_strings(Compiler *compiler, const ConditionNode *test)
{
	const ConditionNode *subject = subject_of(test), *other = other_of(test);
	ConditionStep step = {.kind = test->kind};

	if (!is_match(test) && !is_equality(test))
		return compiler_fail(compiler, subject, "strings can only be compared with ==, !=, ~ and !~");
	if (is_match(test) && compiler_look_up(compiler, subject)->is_value &&
	    value_meaning(&compiler_look_up(compiler, subject)->reading.value) == MEANING_IP)
		return compiler_fail(compiler, subject,
		                     "an address is compared with == or !=, and not with a pattern");
	return fetch_string(compiler, subject, &step.left) &&
	       (other->text ? set_text(compiler, test, &step) : fetch_string(compiler, other, &step.right)) &&
	       compiler_add_step(compiler, test, step);
}
