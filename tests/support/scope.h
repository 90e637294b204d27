/* The life of one test: what it owns, how long it waits, and assertions on text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <stdbool.h>

#define TEST(function) cmocka_unit_test_setup_teardown(function, scope_begin, scope_end)
#define UNUSED_STATE void **state G_GNUC_UNUSED
#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A test that takes over five minutes, times TEST_SLOWNESS from the environment, ends its program. */
int scope_begin(void **state);
/* Releases everything that was kept, newest first. */
int scope_end(void **state);
/* Returns `thing`, which is released when the test ends. */
void *keep(void *thing, GDestroyNotify release);
const char *textf(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *const *argv_join(const char *const *first, const char *const *second);

#define fail_test(...) fail_test_at(__FILE__, __LINE__, __VA_ARGS__)
G_NORETURN void fail_test_at(const char *file, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Waits give up after 90 seconds, scaled likewise. */
int64_t wait_deadline(void);
/* Pauses briefly. False once the deadline has passed. */
bool wait_more(int64_t deadline);

#define WAIT_UNTIL(condition)                                                                                \
	for (int64_t deadline_ = wait_deadline(); !(condition);)                                                 \
		if (!wait_more(deadline_))                                                                           \
	fail_test("gave up waiting until %s", #condition)

/* Patterns are Perl's, with ^ and $ at each line. The first group (or all) of the match; NULL if none. */
const char *text_match(const char *text, const char *pattern);

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
#define assert_matches(text, pattern) check_matches(text, pattern, __FILE__, __LINE__)
/* Fails with the error's message, if there is one. */
#define assert_no_error(error) check_no_error(error, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_matches(const char *text, const char *pattern, const char *file, int line);
void check_no_error(const GError *error, const char *file, int line);
