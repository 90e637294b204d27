#include "tests/support/scope.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEST_SECONDS 300
#define WAIT_SECONDS 90
#define PAUSE_MICROSECONDS 5000

typedef struct {
	void *thing;
	GDestroyNotify release;
} Kept;

static GSList *kept;

static int64_t slowness(void)
{
	const char *factor = getenv("TEST_SLOWNESS");
	return factor ? g_ascii_strtoll(factor, NULL, 10) : 1;
}

/* Not safe in a signal handler, but the alternative is to leave processes behind; the runner kills a hang. */
static void abandon_program(int number)
{
	fprintf(stderr, "stopped: %s\n", number == SIGALRM ? "the test ran out of time" : strsignal(number));
	exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void prepare_program(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	const struct sigaction abandon = {.sa_handler = abandon_program};
	sigaction(SIGALRM, &abandon, NULL);
	sigaction(SIGINT, &abandon, NULL);
	sigaction(SIGTERM, &abandon, NULL);
	if (getenv("ONLY"))
		cmocka_set_test_filter(getenv("ONLY"));
	/* Tests must not reach the network, nor take the person who ran `sudo make test` for their own user. */
	unsetenv("DEBUGINFOD_URLS");
	unsetenv("SUDO_UID");
	unsetenv("SUDO_GID");
	unsetenv("SUDO_USER");
	/* No link without a pid, except where child_start() allows it: on the test's private copies. */
	setenv("PROBETOP_FILE_LINKS_UNDER", "", true);
}

__attribute__((destructor)) static void release_kept(void)
{
	while (kept) {
		g_autofree Kept *newest = kept->data;
		kept = g_slist_delete_link(kept, kept);
		newest->release(newest->thing);
	}
}

int scope_begin(UNUSED_STATE)
{
	alarm((unsigned)slowness() * TEST_SECONDS);
	return 0;
}

int scope_end(UNUSED_STATE)
{
	alarm(0);
	release_kept();
	return 0;
}

void *keep(void *thing, GDestroyNotify release)
{
	if (thing)
		kept = g_slist_prepend(kept, g_memdup2(&(Kept){thing, release}, sizeof(Kept)));
	return thing;
}

const char *textf(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return keep(text, g_free);
}

const char *const *argv_join(const char *const *first, const char *const *second)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_addv(builder, (const char **)first);
	g_strv_builder_addv(builder, (const char **)second);
	return keep(g_strv_builder_end(builder), (GDestroyNotify)g_strfreev);
}

void fail_test_at(const char *file, int line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s\n", message);
	g_clear_pointer(&message, g_free);
	_fail(file, line);
	abort();
}

int64_t wait_deadline(void)
{
	return g_get_monotonic_time() + slowness() * WAIT_SECONDS * G_USEC_PER_SEC;
}

bool wait_more(int64_t deadline)
{
	g_usleep(slowness() * PAUSE_MICROSECONDS);
	return g_get_monotonic_time() < deadline;
}

const char *text_match(const char *text, const char *pattern)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, &error);
	assert_no_error(error);
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autoptr(GMatchInfo) match = NULL;
	if (!g_regex_match(regex, valid, 0, &match))
		return NULL;
	return keep(g_match_info_fetch(match, g_match_info_get_match_count(match) > 1), g_free);
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
	if (!text || (strstr(text, part) != NULL) != wanted)
		fail_test_at(file, line, "\"%s\" is %s:\n%s", part, wanted ? "not in" : "in", text ?: "(null)");
}

void check_matches(const char *text, const char *pattern, const char *file, int line)
{
	if (!text || !text_match(text, pattern))
		fail_test_at(file, line, "nothing matches /%s/ in:\n%s", pattern, text ?: "(null)");
}

void check_no_error(const GError *error, const char *file, int line)
{
	if (error)
		fail_test_at(file, line, "%s", error->message);
}
