/*
 * Probes on every named function of real programs give the same results where they have moved as at the
 * entry, and count what callgrind counts. Each case prints its row of the table in docs/toolchains.md.
 */
#include "symbols/sites/sites.h"
#include "tests/support/callgrind.h"
#include "tests/support/support.h"

#define C_REGISTERS ARGV("%rdi", "%rsi", "%rdx", "%rcx", "%r8", "%r9")
#define GO_REGISTERS ARGV("%rax", "%rbx", "%rcx", "%rdi", "%rsi", "%r8")

typedef struct {
	const char *name;
	const char *file; /* the private copy that is probed */
	const char *const *command;
	const char *const *registers; /* NULL if it has too many functions to give each six more probes */
	bool is_repeatable;           /* every run makes the same calls, so callgrind's is comparable */
	int least_called;
	const char *varying; /* but for this function's; or NULL */
} Subject;

typedef struct {
	int probed;
	int called;
	int moved;
	int64_t calls;
	int values_moved;
	int by_callgrind;
} Tally;

/* Valgrind and its wrapper set all but the last of these variables, and programs do work for each. */
static void run(const char *const *command)
{
	const char *folder = scratch_path("");
	const char *const *environment =
		ARGV(textf("LD_LIBRARY_PATH=%s", folder), textf("PWD=%s", folder),
	         "LD_PRELOAD=", "GLIBCPP_FORCE_NEW=1", "GLIBCXX_FORCE_NEW=1", "PERL_HASH_SEED=1");
	child_succeed(child_run(command, &(ChildOptions){environment, .directory = folder}));
}

/* A histogram's count, sum, extremes and buckets stand for all the values that a register had. */
static Child *start_tracer(const Subject *subject, const char *sites, const char *const *registers)
{
	const char *const *arguments = ARGV("--sites", sites, subject->file);
	for (const char *const *name = registers; name && *name; name++)
		arguments = argv_join(arguments, ARGV("--hist", textf("* %s:s32", *name)));
	return probetop_start_argv(argv_join(arguments, registers ? ARGV(NULL) : ARGV("--count", "*")));
}

static const char *key_of(const json_t *probe, bool with_value)
{
	return textf("%s %s", text_at(probe, "spec"), with_value ? text_at(probe, "values") : "");
}

static bool is_attached(const json_t *probe)
{
	return g_str_equal(text_at(probe, "state"), "attached");
}

static bool has_moved(const json_t *probe, const json_t *at_entry)
{
	return !g_str_equal(text_at(probe, "sites"), text_at(at_entry, "sites"));
}

static json_t *probes_of(Child *tracer)
{
	json_t *report = probetop_stop(tracer);
	assert_nothing_lost(report);
	return array_at(report, "probes");
}

/* Those that are attached, by their points alone and with their values too. */
static GHashTable *index_probes(const json_t *probes)
{
	GHashTable *index = keep(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
	size_t i;
	json_t *probe;
	json_array_foreach (probes, i, probe) {
		if (!is_attached(probe))
			continue;
		g_hash_table_insert(index, (char *)key_of(probe, false), probe);
		g_hash_table_insert(index, (char *)key_of(probe, member_at(probe, "values")), probe);
	}
	return index;
}

static void assert_same(const json_t *probe, const json_t *at_entry, const char *member)
{
	json_object_del(member_at(probe, "hist"), "sum_rate");
	json_object_del(member_at(at_entry, "hist"), "sum_rate");
	if (!json_equal(member_at(probe, member), member_at(at_entry, member)))
		fail_test("%s\ndiffers from\n%s", describe_json(probe), describe_json(at_entry));
}

static void compare_with_entry(const json_t *probes, GHashTable *at_entries, bool has_values, Tally *tally)
{
	size_t i;
	json_t *probe;
	json_array_foreach (probes, i, probe) {
		const json_t *at_entry = g_hash_table_lookup(at_entries, key_of(probe, has_values));
		if (!at_entry)
			continue;
		if (!is_attached(probe))
			fail_test("only at the entry: %s", describe_json(probe));
		assert_same(probe, at_entry, "hits");
		int64_t hits = number_at(probe, "hits");
		if (has_values) {
			assert_same(probe, at_entry, "hist");
			tally->values_moved += hits && has_moved(probe, at_entry);
			continue;
		}
		tally->probed++;
		tally->called += hits > 0;
		tally->moved += hits && has_moved(probe, at_entry);
		tally->calls += hits;
	}
}

/* Callgrind counts the runs of an instruction, which are the calls unless the function loops back to it. */
static bool runs_once_a_call(Module *module, uint64_t entry)
{
	Site site;
	bool once =
		site_choose(module, &(Place){.kind = PLACE_ENTRY, .address = entry}, 0, &site, NULL) && !site.repeats;
	site_clear(&site);
	return once;
}

static void compare_with_callgrind(const Subject *subject, const json_t *probes, Tally *tally)
{
	run(callgrind_command(subject->command));
	GHashTable *counts = callgrind_counts(subject->file);
	g_autoptr(Module) module = module_open(subject->file, NULL, NULL);
	g_autoptr(GString) differences = g_string_new(NULL);
	size_t i;
	json_t *probe;
	json_array_foreach (probes, i, probe) {
		uint64_t entry = is_attached(probe) ? g_ascii_strtoull(text_at(probe, "sites"), NULL, 16) : 0;
		size_t runs = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GSIZE_TO_POINTER(entry)));
		size_t hits = (size_t)number_at(probe, "hits");
		if (!entry || runs + hits == 0 || g_strcmp0(text_at(probe, "name"), subject->varying) == 0 ||
		    !runs_once_a_call(module, entry))
			continue;
		tally->by_callgrind++;
		if (hits != runs)
			g_string_append_printf(differences, "%s: %zu, not %zu\n", text_at(probe, "spec"), hits, runs);
	}
	assert_string_equal(differences->str, "");
	assert_true(tally->by_callgrind >= subject->least_called);
}

/* All the tracers watch one and the same run. */
static void compare(const Subject *subject)
{
	Child *fixed = start_tracer(subject, "entry", subject->registers);
	Child *counting = start_tracer(subject, "auto", NULL);
	Child *reading = subject->registers ? start_tracer(subject, "auto", subject->registers) : NULL;
	run(subject->command);

	Tally tally = {0};
	GHashTable *at_entries = index_probes(probes_of(fixed));
	json_t *counted = probes_of(counting);
	compare_with_entry(counted, at_entries, false, &tally);
	if (reading)
		compare_with_entry(probes_of(reading), at_entries, true, &tally);
	assert_true(tally.called >= subject->least_called && tally.moved > 0);
	assert_true(!reading || tally.values_moved > 0);
	if (subject->is_repeatable)
		compare_with_callgrind(subject, counted, &tally);
	print_message("| %s | %d | %d | %" G_GINT64_FORMAT " | %d | %d | %d |\n", subject->name, tally.probed,
	              tally.called, tally.calls, tally.moved, tally.values_moved, tally.by_callgrind);
}

/* As the loader finds it for a program. */
static const char *copy_library(const char *program, const char *name)
{
	const char *path = text_match(output_of("ldd", program), textf("\\Q%s\\E\\S* => (\\S+)", name));
	assert_non_null(path);
	return private_copy(path);
}

static void quick_sqlite(UNUSED_STATE)
{
	const char *program = private_copy("sqlite3");
	const char *script =
		"create table t(a integer primary key, b text unique, c real check (c >= 0));"
		"create table log(a references t, note); create index by_c on t(c desc, b);"
		"create trigger noted after update on t begin insert into log values (new.a, hex(old.b)); end;"
		"with recursive n(i) as (values (1) union all select i + 1 from n where i < 40)"
		"  insert into t select i, printf('row %d', i * i), i / 3.0 from n;"
		"begin; update t set c = c + 1 where b like '%4%'; delete from t where a % 7 = 0; commit;"
		"create view sums as select a % 3 k, sum(c) s, group_concat(b) from t group by 1 having s > 2;"
		"select *, rank() over (order by s) from sums; analyze;"
		"select json_object('a', a, 'n', note) from t left join log using (a)"
		"  where a in (select k from sums) union select upper(b) from t order by 1 limit 5;"
		"alter table t rename column c to d; drop view sums; pragma integrity_check;";
	compare(&(Subject){"SQLite", copy_library(program, "libsqlite3"), ARGV(program, ":memory:", script),
	                   C_REGISTERS, true, 500, NULL});
}

static void perl(UNUSED_STATE)
{
	const char *program = private_copy("perl");
	const char *script =
		"use strict; use warnings; my %seen; my @words = map { sprintf '%x-%s', $_, 'ab' x ($_ % 4) } 1 .. "
		"50;"
		"for (sort { $b cmp $a } @words) { $seen{$1}++ if /^(\\w)\\w*-(?:ab)+$/; tr/a-f/A-F/; s/-/_/g }"
		"package Shape { sub new { bless {@_[1 .. $#_]}, $_[0] } sub area { $_[0]{w} ** 2 } }"
		"eval { die Shape->new(w => 3) }; local $, = ' '; print $@->area, unpack('N', pack 'N', 7),"
		"  join(',', reverse split //, lc $words[3]), grep { $seen{$_} > 1 } sort keys %seen;";
	compare(&(Subject){"perl", program, ARGV(program, "-e", script), C_REGISTERS, true, 400, NULL});
}

/* Its collector allocates a table for each stretch of addresses that its pages happen to fall in. */
static void gcc(UNUSED_STATE)
{
	const char *program = private_copy(text_match(output_of("gcc", "-print-prog-name=cc1"), ".+"));
	const char *source = scratch_write(
		"sum.c", "int sum(int *a, int n) { int s = 0; while (n--) s += a[n] / 3; return s; }\n");
	compare(&(Subject){"cc1, in C++", program, ARGV(program, "-quiet", "-O2", "-g", "-nostdinc", source),
	                   NULL, true, 3000, "xcalloc"});
}

/* Its stacks grow, and its goroutines are preempted. */
static void gofmt(UNUSED_STATE)
{
	const char *program = private_copy("gofmt");
	compare(&(Subject){"gofmt", program, ARGV(program, "-l", source_path("tests/fixtures/goroutines.go")),
	                   GO_REGISTERS, false, 500, NULL});
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(quick_sqlite), TEST(perl), TEST(gcc), TEST(gofmt)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
