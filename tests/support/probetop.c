#include "tests/support/probetop.h"

#include "tests/support/files.h"
#include "tests/support/report.h"

Child *probetop_start_argv(const char *const *arguments)
{
	Child *probetop = child_start(argv_join(ARGV(probetop_path(), "-b", "-f", "json"), arguments), NULL);
	probetop_wait_until_tracing(probetop);
	return probetop;
}

static json_t *stacks_of_command(const char *function, const char *program, const char *argument)
{
	return report_stacks(probetop_json("--stacks", function, "--", program, argument), function);
}

json_t *probetop_stacks_across_signals(const char *function, const char *program, const char *argument)
{
	json_t *stacks = stacks_of_command(function, program, argument);
	if (!find_by(stacks, "reason", "beyond the part of the stack that was copied"))
		return stacks;
	print_message("running again after a cut stack:\n%s", stacks_text(stacks));
	return stacks_of_command(function, program, argument);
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
