/* Built-in values, casts, formats and decoding. The expected values are the constants in the fixtures. */
#include "tests/support/passing.h"
#include "tests/support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static json_t *trace(const char *fixture, const char *const *specs)
{
	return trace_events(fixture_path(fixture), specs);
}

static json_t *nth_event(const json_t *report, const char *probe, int nth)
{
	size_t i;
	json_t *event;
	json_array_foreach (array_at(report, "events"), i, event)
		if (strstr(text_at(event, "probe"), probe) && nth-- == 0)
			return event;
	fail_msg("too few events of %s", probe);
	return NULL;
}

/* One of an event's objects, as compact JSON with single quotes. */
static const char *part(const json_t *report, const char *probe, int nth, const char *key)
{
	g_autofree char *text = json_dumps(member_at(nth_event(report, probe, nth), key), JSON_COMPACT);
	return textf("%s", text ? g_strdelimit(text, "\"", '\'') : "absent");
}

static void types_prove_meanings_and_args_keep_their_spelling(UNUSED_STATE)
{
	json_t *report = trace("meanings", ARGV("peer four->sin_port four->sin_addr *six wire", "device", "look",
	                                        "shapes corner extent"));
	assert_string_equal(part(report, "peer", 0, "decoded"),
	                    "{'four->sin_port':'htons(8080)','four->sin_addr':'10.1.2.3','*six':'2001:db8::7'}");
	assert_string_equal(
		part(report, "peer", 0, "values"),
		"{'four->sin_port':8080,'four->sin_addr':'10.1.2.3','*six':'2001:db8::7','wire':47873}");
	assert_string_equal(events_of(report, "peer"),
	                    "four->sin_port=36895 four->sin_addr=? (a struct: name its members) "
	                    "*six=? (a struct: name its members) wire=47873");
	assert_string_equal(part(report, "device", 0, "decoded"), "{'number':'259:300'}");
	assert_string_equal(part(report, "look", 0, "decoded"),
	                    "{'base':'&table+0x18','callback':'&twice','retval':'&table+0x18'}");
	assert_string_equal(part(report, "shapes", 0, "decoded"),
	                    "{'corner':'{x=3, y=-4}','extent':'{start=5000000000, length=-6}'}");
}

static void formats_give_meanings(UNUSED_STATE)
{
	json_t *report = trace("meanings-stripped", ARGV("peer arg2:ip arg3:port", "device arg1:dev retval:errno",
	                                                 "look arg1:symbol", "run arg0:argv arg1:bytes(3)"));
	assert_string_equal(part(report, "peer", 0, "values"), "{'arg2:ip':'192.168.0.9','arg3:port':443}");
	assert_string_equal(part(report, "device", 0, "values"), "{'arg1:dev':'259:300','retval':-2}");
	assert_string_equal(part(report, "device", 0, "decoded"), "{'retval':'-2 ENOENT'}");
	assert_string_equal(events_of(report, "look"), "arg1:symbol=twice");
	assert_string_equal(part(report, "run", 0, "values"),
	                    "{'arg0:argv':'ls -l /tmp','arg1:bytes(3)':'00 01 fe'}");
	assert_matches(events_of(report, "run"),
	               "\narg0:argv=\"echo x{251}\"\\.\\.\\. arg1:bytes\\(3\\)=\\? \\(null pointer\\)$");
}

static void casts_reach_members_and_return_reads_late(UNUSED_STATE)
{
	json_t *report = trace(
		"meanings",
		ARGV("look a=((struct derived *)base)->weight b=((struct derived*) retval)->label c=(u8)retries "
	         "if ((struct derived *)arg0)->weight < 0",
	         "fill *count *count@return text text@return count@return"));
	assert_string_equal(part(report, "look", 0, "values"), "{'a':-20,'b':'two','c':253}");
	assert_string_equal(
		part(report, "fill", 0, "values"),
		"{'*count':1,'*count@return':15,'text':'before','text@return':'after','count@return':null}");
}

static void a_wrong_cast_gets_its_column_and_what_would_do(UNUSED_STATE)
{
	Child *run =
		probetop_run("--events", "look ((struct derivd *)base)->weight", "--", fixture_path("meanings"));
	assert_int_not_equal(child_wait(run), 0);
	assert_matches(child_err(run), "column 8.*no type 'struct derivd'. The nearest: struct derived");
	run = probetop_run("--events", "look ((struct derived *)base)->mass", "--", fixture_path("meanings"));
	assert_int_not_equal(child_wait(run), 0);
	assert_matches(child_err(run), "column 32.*Its members: base, weight, label");
}

static void exported_variables_need_no_debug_information(UNUSED_STATE)
{
	json_t *report =
		trace("meanings-stripped", ARGV("leaf current_query:string retries:int", "libc:open64 optind:int"));
	assert_string_equal(part(report, "leaf", 0, "values"),
	                    "{'current_query:string':'select 1','retries:int':-3}");
	assert_string_equal(part(report, "open", 0, "values"), "{'optind:int':41}");
}

static void errno_is_each_threads_own(UNUSED_STATE)
{
	for (const char *const *build = ARGV("meanings", "meanings-stripped", "meanings-static"); *build;
	     build++) {
		json_t *report = trace(*build, ARGV("fail errno"));
		assert_string_equal(part(report, "fail", 0, "decoded"), textf("{'errno':'%d EACCES'}", EACCES));
		assert_string_equal(part(report, "fail", 1, "values"), textf("{'errno':%d}", EPIPE));
	}
	json_t *report = trace("meanings", ARGV("libc:open64 errno if errno == ENOENT"));
	assert_string_equal(part(report, "open", 0, "values"), textf("{'errno':%d}", ENOENT));
}

static void built_in_values_describe_the_task(UNUSED_STATE)
{
	json_t *report =
		trace("meanings", ARGV("fail pid tid comm duration cpu uid ppid thread cgroup", "leaf caller cpu"));
	json_t *event = nth_event(report, "fail", 1);
	g_autofree char *cgroups = NULL;
	assert_int_equal(number_at(event, "values.pid"), number_at(event, "pid"));
	assert_int_equal(number_at(event, "values.tid"), number_at(event, "tid"));
	assert_int_equal(number_at(event, "values.duration"), number_at(event, "duration_ns"));
	assert_int_equal(number_at(event, "values.uid"), getuid());
	assert_string_equal(text_at(event, "values.comm"), "worker");
	assert_string_equal(text_at(event, "values.thread"), textf("worker (%d)", (int)number_at(event, "tid")));
	assert_true(g_file_get_contents("/proc/self/cgroup", &cgroups, NULL, NULL));
	if (strstr(cgroups, "0::"))
		assert_non_null(strstr(cgroups, textf("0::%s\n", text_at(event, "values.cgroup"))));
	assert_string_equal(events_of(report, "leaf"),
	                    "caller=twice cpu=-1\ncaller=twice cpu=-2\ncaller=main cpu=-3");
}

static void a_condition_takes_values_as_they_are_shown(UNUSED_STATE)
{
	json_t *report = trace("meanings", ARGV("peer if four->sin_addr == \"10.1.2.3\" && wire:port == 443",
	                                        "device if number == \"259:300\""));
	assert_int_equal(report_hits(report, "peer"), 1);
	assert_int_equal(report_hits(report, "device"), 1);
}

static void a_system_calls_flags_are_named(UNUSED_STATE)
{
	json_t *report = trace("meanings", ARGV("t:syscalls:sys_enter_openat dfd flags mode if flags & O_CREAT"));
	assert_string_equal(part(report, "openat", 0, "decoded"),
	                    "{'dfd':'AT_FDCWD','flags':'O_WRONLY|O_CREAT|O_CLOEXEC','mode':'0640'}");
	assert_int_equal(number_at(nth_event(report, "openat", 0), "values.flags"),
	                 O_WRONLY | O_CREAT | O_CLOEXEC);
}

static void assert_second_fails(const json_t *report, const char *probe)
{
	for (int nth = 0; nth < 3; nth++)
		assert_string_equal(part(report, probe, nth, "values"),
		                    nth == 1 ? "{'retval':'failed'}" : "{'retval':'ok'}");
}

static void go_errors_have_failed_or_not(UNUSED_STATE)
{
	assert_second_fails(trace("outcomes_go", ARGV("main.check retval")), "check");
	assert_string_equal(events_of(trace("outcomes_go", ARGV("main.check n if retval != nil")), "main.check"),
	                    "n=2");
}

static void rust_results_have_failed_or_not(UNUSED_STATE)
{
	json_t *report = trace("outcomes_rust", ARGV("outcomes_rust::word retval", "outcomes_rust::pair retval",
	                                             "outcomes_rust::large retval"));
	assert_second_fails(report, "word");
	assert_second_fails(report, "large");
	/* Rust 1.63 returns this one in memory, which its debug information does not say. */
	if (strstr(output_of("readelf", "-p", ".debug_str", fixture_path("outcomes_rust")), "rustc version 1.63"))
		assert_string_equal(part(report, "pair", 0, "values"), "{'retval':null}");
	else
		assert_second_fails(report, "pair");
}

static void a_session_keeps_typed_and_decoded_values(UNUSED_STATE)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	const char *path = textf("%s/session", folder);
	json_t *live = probetop_json("--events", "device", "--events", "run words:argv packet:bytes(3)", "--save",
	                             path, "--", fixture_path("meanings"));
	json_t *viewed = probetop_json("--view", path);
	assert_true(json_equal(array_at(live, "events"), array_at(viewed, "events")));
	assert_matches(child_out(probetop_run("-b", "--view", path)), "device\\(number=259:300, ");
	assert_int_equal(unlink(path) | rmdir(folder), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(types_prove_meanings_and_args_keep_their_spelling),
		TEST(formats_give_meanings),
		TEST(casts_reach_members_and_return_reads_late),
		TEST(a_wrong_cast_gets_its_column_and_what_would_do),
		TEST(exported_variables_need_no_debug_information),
		TEST(errno_is_each_threads_own),
		TEST(built_in_values_describe_the_task),
		TEST(a_condition_takes_values_as_they_are_shown),
		TEST(a_system_calls_flags_are_named),
		TEST(go_errors_have_failed_or_not),
		TEST(rust_results_have_failed_or_not),
		TEST(a_session_keeps_typed_and_decoded_values),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
