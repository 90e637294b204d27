/* Exports as the tools that they are meant for see them. */
#include "tests/support/support.h"
#include "tests/unit/made_up.h"

#define HOSTILE "</text></script>]]>&amp;\"'"

static const char *pprof(GraphKind kind, const char *report)
{
	const char *file =
		exported_file(made_up_investigation(), (ExportRequest){EXPORT_PPROF, .graph.kind = kind});
	Child *go = child_run(ARGV("go", "tool", "pprof", report, file), NULL);

	output_of("sh", "-c", textf("gzip -t <%s", file));
	child_succeed(go);
	assert_string_equal(child_err(go), "");
	return child_out(go);
}

static void pprof_reads_each_kind_of_graph(UNUSED_STATE)
{
	assert_matches(pprof(GRAPH_PROFILE, "-top"),
	               "(?s)Type: cpu.* 300ms +75.00% .* hash\n.* 400ms +100% +main\n");
	assert_matches(pprof(GRAPH_OFFCPU, "-top"), "(?s)Type: delay.* 3s +100% .* poll\n");
	assert_matches(pprof(GRAPH_LEAKS, "-top"), "(?s)Type: inuse_space.* 4kB +100% .* malloc\n");
	assert_matches(pprof(GRAPH_STACKS, "-traces"),
	               "(?s)probe: +query\n +76 +query\n +serve\n +main\n.*cron\n +\\[incomplete\\]");
	assert_contains(pprof(GRAPH_PROFILE, "-raw"), "hash server.c:9");
}

/* Plays the user, and writes what they would see into the page. */
static const char visitor[] =
	"<pre></pre><object data='report.svg' width='1000' onload='visit(this.contentDocument)'></object><script>"
	"function visit(graph) {"
	"  const say = (key, value) => document.querySelector('pre').textContent += `\\n${key}: ${value}\\n`;"
	"  const frames = [...graph.querySelectorAll('.frame')];"
	"  const label = frame => frame.querySelector('text').textContent;"
	"  const part = name => frames.find(frame => label(frame) == name).querySelector('rect');"
	"  const width = name => part(name).getBoundingClientRect().width;"
	"  const shares = () => ['main', 'often', 'rare', 'deep'].map(name => Math.round(100 * width(name) / "
	"width('all')));"
	"  const field = graph.getElementById('search');"
	"  say('names', frames.map(frame => encodeURIComponent(label(frame))));"
	"  say('at first', shares());"
	"  part('rare').dispatchEvent(new MouseEvent('click', {bubbles: true}));"
	"  say('zoomed', shares());"
	"  part('often').dispatchEvent(new MouseEvent('mouseover', {bubbles: true}));"
	"  say('details', graph.getElementById('details').textContent);"
	"  field.value = 'DEEP';"
	"  field.dispatchEvent(new Event('input'));"
	"  say('search', [graph.getElementById('matched').textContent, graph.querySelectorAll('.match').length]);"
	"  field.dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape', bubbles: true}));"
	"  say('after Esc', [shares(), graph.querySelectorAll('.match').length]);"
	"}</script>";

static void a_browser_zooms_and_searches_the_flame_graph(UNUSED_STATE)
{
	Snapshot *snapshot = made_up_snapshot();
	GArray **stacks = &made_up_probe(snapshot, "leaf", 100)->stacks;
	Frame hostile = {.function = HOSTILE, .module = "server"};
	const Frame *frames[] = {store_frame(snapshot->store, &hostile)};

	made_up_stack(snapshot, stacks, "often<main", 60);
	made_up_stack(snapshot, stacks, "deep<deep<rare<main", 10);
	made_up_stack(snapshot, stacks, "rare<main", 10);
	made_up_stack(snapshot, stacks, "", 20)->path =
		store_path(snapshot->store, &(Path){.depth = 1, .frames = frames});
	exported(snapshot, EXPORT_SVG);

	const char *page =
		output_of("chromium", "--headless", "--no-sandbox", "--disable-gpu",
	              "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
	              "--allow-file-access-from-files", textf("--user-data-dir=%s", scratch_path("browser")),
	              "--dump-dom", scratch_write("visit.html", visitor));

	assert_string_equal(keep(g_uri_unescape_string(text_match(page, "^names: all,(.*?),main"), NULL), g_free),
	                    HOSTILE);
	assert_matches(page, "^at first: 80,60,20,10$");
	assert_matches(page, "^zoomed: 100,0,100,50$");
	assert_matches(page, "^details: often \\(60 hits, 60.0%\\)$");
	assert_matches(page, "^search: matched 10.0%,2$");
	assert_matches(page, "^after Esc: 80,60,20,10,0$");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(pprof_reads_each_kind_of_graph),
		TEST(a_browser_zooms_and_searches_the_flame_graph),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
