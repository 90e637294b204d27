/* The spans that a point's name suggests. */
#include "symbols/spec/partner.h"
#include "tests/support/support.h"

static void either_half_proposes_the_span(UNUSED_STATE)
{
	static const char *const cases[][2] = {
		{"usdt:postgres:postgresql:query__start",
	     "usdt:postgres:postgresql:query__start .. usdt:postgres:postgresql:query__done"},
		{"t:syscalls:sys_exit_read", "t:syscalls:sys_enter_read .. t:syscalls:sys_exit_read"},
		{"t:block:block_rq_complete", "t:block:block_rq_issue .. t:block:block_rq_complete on dev,sector"},
		{"app:BeginFrame", "app:BeginFrame .. app:EndFrame"},
		{"app:restart", NULL},
		{"app:send", NULL},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(GStrv) spans = spec_propose_spans(cases[i][0]);

		assert_string_equal(spans[0] ?: "none", cases[i][1] ?: "none");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(either_half_proposes_the_span)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
