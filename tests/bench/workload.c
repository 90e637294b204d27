#include "tests/bench/workload.h"

#include <string.h>

Workload *workload_start(const char *program, const char *const *runner)
{
	static unsigned serial;
	const char *folder = textf("workload-%u", ++serial);
	Workload *workload = keep(g_new0(Workload, 1), g_free);
	workload->threads = 1;
	workload->path =
		private_copy_as(strchr(program, '/') ? program : fixture_path(program), textf("%s/timed", folder));
	workload->libc = private_copy_as(loaded_library("libc.so.6"), textf("%s/libc.so.6", folder));
	workload->process =
		child_start(runner ? argv_join(runner, ARGV(workload->path)) : ARGV(workload->path),
	                &(ChildOptions){.environment = ARGV(textf("LD_LIBRARY_PATH=%s", scratch_path(folder)))});
	child_wait_for_out(workload->process, "^ready$");
	return workload;
}

void workload_order(Workload *workload, char work, long count, long rate)
{
	child_send(workload->process, textf("%c %ld %d %ld\n", work, count, workload->threads, rate));
	workload->done += count * workload->threads;
	workload->rounds++;
}

double workload_await(Workload *workload)
{
	return (double)fixture_number(workload->process, textf("round%d", workload->rounds));
}

void workload_trace_argv(Workload *workload, const char *const *arguments)
{
	double start = now_ms();
	workload->tracer =
		probetop_start_argv(argv_join(ARGV("-p", child_pid_text(workload->process)), arguments));
	workload->start_ms = now_ms() - start;
}

static Child *peer_start(const char *const *arguments)
{
	return child_start(
		argv_join(ARGV(g_getenv("BPFTRACE") ?: "bpftrace"), arguments),
		&(ChildOptions){.environment = ARGV(textf("XDG_CACHE_HOME=%s", g_get_user_cache_dir()))});
}

const char *peer_version(void)
{
	return child_wait_for_out(peer_start(ARGV("--version")), "^(bpftrace \\S+)\\s");
}

bool peer_has_dwarf_stacks(void)
{
	Child *help = peer_start(ARGV("--help"));
	child_wait(help);
	return strstr(textf("%s%s", child_out(help), child_err(help)), "DWARF-unwinder");
}

/* What BEGIN prints is shown only once every probe is attached; the counts at the end confirm it. */
void workload_trace_with_peer(Workload *workload, const char *script)
{
	g_autoptr(GString) text = g_string_new("BEGIN { printf(\"armed\\n\"); } ");
	g_string_append(text, script);
	g_string_replace(text, "BINARY", workload->path, 0);
	g_string_replace(text, "LIBC", workload->libc, 0);
	double start = now_ms();
	workload->tracer =
		peer_start(ARGV("-B", "line", "-p", child_pid_text(workload->process), "-e", text->str));
	child_wait_for_out(workload->tracer, "^armed$");
	workload->start_ms = now_ms() - start;
}

int64_t peer_stop_and_sum(Workload *workload, const char *pattern)
{
	child_signal(workload->tracer, SIGINT);
	child_succeed(workload->tracer);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int64_t sum = 0;
	for (g_regex_match(regex, child_out(workload->tracer), 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL))
		sum += g_ascii_strtoll(keep(g_match_info_fetch(match, 1), g_free), NULL, 10);
	return sum;
}

void workloads_alternate(Workload *const *workloads, char work, long count, int rounds)
{
	for (int round = 0; round < rounds; round++) {
		for (Workload *const *workload = workloads; *workload; workload++) {
			workload_order(*workload, work, count, 0);
			samples_add(&(*workload)->nanoseconds, workload_await(*workload) / (double)count);
		}
	}
}

double added_ns(Workload *traced, Workload *plain)
{
	return median(&traced->nanoseconds) - median(&plain->nanoseconds);
}

const char *added_ratio_text(Workload *one, Workload *other, Workload *plain)
{
	double untraced = median(&plain->nanoseconds);
	Samples ratios = {0};

	for (size_t i = 0; i < one->nanoseconds.count; i++)
		samples_add(&ratios,
		            (one->nanoseconds.values[i] - untraced) / (other->nanoseconds.values[i] - untraced));
	return textf("%.2f (%.2f to %.2f)", added_ns(one, plain) / added_ns(other, plain),
	             samples_at(&ratios, 0.1), samples_at(&ratios, 0.9));
}
