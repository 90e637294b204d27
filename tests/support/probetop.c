#include "tests/support/probetop.h"

#include "tests/support/files.h"
#include "tests/support/report.h"

Child *probetop_start_argv(const char *const *arguments)
{
	Child *probetop = child_start(argv_join(ARGV(probetop_path(), "-b", "-f", "json"), arguments), NULL);
	probetop_wait_until_tracing(probetop);
	return probetop;
}

void probetop_wait_until_tracing(Child *probetop)
{
	child_wait_for_err(probetop, "^probetop: tracing$");
}

json_t *probetop_finish(Child *probetop)
{
	child_close_input(probetop);
	child_succeed(probetop);
	return parse_json(child_out(probetop));
}

json_t *probetop_stop(Child *probetop)
{
	child_signal(probetop, SIGINT);
	child_succeed(probetop);
	return parse_json(child_out(probetop));
}
