/* How many of the most called functions of real programs can be probed without a single step. */
#include "tests/bench/bench.h"

#include "symbols/code/registers.h"
#include "symbols/values/values.h"
#include "tests/support/callgrind.h"
#include "tests/support/postgres.h"

#define HOTTEST 200
#define GOAL_PERCENT 90

typedef enum {
	ONLY_RETURNS,
	THROUGH_POINTER,
	OTHER_OBSTACLE,
	OBSTACLE_COUNT,
} Obstacle;

typedef struct {
	int counting;
	int timed;
	int with_first;
	int with_all;
	int obstacles[OBSTACLE_COUNT];
} Shares;

static int by_count(const void *a, const void *b, void *counts)
{
	size_t left = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, *(void *const *)a));
	size_t right = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, *(void *const *)b));
	return left != right ? (left < right) - (left > right) : memcmp(a, b, sizeof(void *));
}

/* The entries, as GSIZE_TO_POINTER(), by how often they ran. */
static GPtrArray *rank_functions(Module *module, const char *path)
{
	GHashTable *counts = callgrind_counts(path);
	GPtrArray *entries = keep(g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter each;
	void *key;
	for (g_hash_table_iter_init(&each, counts); g_hash_table_iter_next(&each, &key, NULL);) {
		uint64_t address = GPOINTER_TO_SIZE(key);
		CodeRange range;
		if (module_code_range(module, address, &range) && range.start == address &&
		    site_is_entry(module, address))
			g_ptr_array_add(entries, key);
	}
	g_ptr_array_sort_with_data(entries, by_count, counts);
	return entries;
}

/* What ends the straight code of a function that has no cheap site. */
static Obstacle obstacle_of(Module *module, uint64_t entry)
{
	Instruction instruction;
	for (uint64_t at = entry; code_decode(module, at, &instruction); at += instruction.length) {
		if (instruction.flow == FLOW_RETURN)
			return ONLY_RETURNS;
		if (instruction.flow == FLOW_JUMP_INDIRECT || instruction.flow == FLOW_CALL_INDIRECT)
			return THROUGH_POINTER;
		if (instruction.flow > FLOW_FILLER || instruction.emulated)
			break;
	}
	return OTHER_OBSTACLE;
}

static bool reaches(Module *module, const Place *place, const Site *site, const char *text)
{
	g_autoptr(Spec) spec = spec_parse(text, NULL);
	const Point point = {.kind = POINT_FUNCTION, .name = "f"};
	return values_reach_site(&(Neighbours){0}, module, &point, place, site, spec, false);
}

static void add_function(Shares *shares, Module *module, uint64_t entry)
{
	const Place place = {.kind = PLACE_ENTRY, .address = entry};
	Site site;
	if (site_choose(module, &place, SITE_MAY_MOVE, &site, NULL) && site.emulated) {
		shares->counting++;
		shares->with_first += reaches(module, &place, &site, "f arg0");
		shares->with_all += site_keeps_arguments(module, &place, &site);
		shares->timed += !site.may_fault;
	} else {
		shares->obstacles[obstacle_of(module, entry)]++;
	}
	site_clear(&site);
}

static void judge(const char *name, const char *path)
{
	g_autoptr(Module) module = module_open(path, NULL, NULL);
	assert_non_null(module);
	GPtrArray *entries = rank_functions(module, path);
	assert_true(entries->len >= HOTTEST);
	Shares shares = {0};
	for (int i = 0; i < HOTTEST; i++)
		add_function(&shares, module, GPOINTER_TO_SIZE(entries->pdata[i]));
	const double percent = 100.0 / HOTTEST;
	table_row("%s | %.1f%%%s | %d, %d, %d | %.1f%% | %.1f%% | %.1f%%", name, shares.counting * percent,
	          shares.counting * percent < GOAL_PERCENT ? " (missed)" : "", shares.obstacles[ONLY_RETURNS],
	          shares.obstacles[THROUGH_POINTER], shares.obstacles[OTHER_OBSTACLE], shares.timed * percent,
	          shares.with_first * percent, shares.with_all * percent);
}

static void stop(Child *server, int signal)
{
	child_signal(server, signal);
	child_succeed(server);
}

/* Each server is set up as for the tests, and then started again under callgrind. */
static void redis(UNUSED_STATE)
{
	Redis redis = redis_start();
	stop(redis.server, SIGTERM);
	redis.server = child_start(callgrind_command(ARGV(redis.path, "--bind", "127.0.0.1", "--port", redis.port,
	                                                  "--save", "", "--dir", scratch_path(""))),
	                           NULL);
	child_wait_for_out(redis.server, "Ready to accept connections");
	child_succeed(redis_load(redis, "set,get,incr,lpush,lpop,sadd,hset,zadd,lrange_100", 2000));
	stop(redis.server, SIGTERM);
	judge("redis", redis.path);
}

static void nginx(UNUSED_STATE)
{
	Nginx nginx = nginx_start();
	const char *path = scratch_path("nginx/nginx");
	stop(nginx.master, SIGQUIT);
	nginx.master = child_start(
		callgrind_command(ARGV(path, "-p", scratch_path("nginx"), "-c", "nginx.conf", "-e", "stderr")), NULL);
	child_wait_for_err(nginx.master, "start worker process \\d+");
	child_succeed(nginx_load(nginx, 5));
	stop(nginx.master, SIGQUIT);
	judge("nginx", path);
}

static void postgres(UNUSED_STATE)
{
	Postgres postgres = postgres_start();
	stop(postgres.server, SIGINT);
	postgres.server =
		child_start(callgrind_command(ARGV(postgres.path, "-D", scratch_path("data"), "-h", "127.0.0.1", "-p",
	                                       postgres.port, "-k", "", "-F", "--autovacuum=off", "--jit=off",
	                                       "--dynamic_shared_memory_type=mmap", "--shared_memory_type=mmap")),
	                &(ChildOptions){ARGV("LC_ALL=C"), scratch_path("postgres"), .user = NOBODY});
	child_wait_for_err(postgres.server, "ready to accept connections");
	postgres_load(postgres, 300);
	stop(postgres.server, SIGINT);
	judge("PostgreSQL", postgres.path);
}

static void judge_command(const char *name, const char *program, const char *const *arguments)
{
	const char *path = private_copy(program);
	/* Go's preemption signals are more than callgrind is made for. */
	const ChildOptions options = {.environment = ARGV("GODEBUG=asyncpreemptoff=1")};
	child_succeed(child_run(callgrind_command(argv_join(ARGV(path), arguments)), &options));
	judge(name, path);
}

static void gdb(UNUSED_STATE)
{
	judge_command("gdb, in C++", "gdb",
	              ARGV("-nx", "-batch", "-readnow", "-ex", "info types", "-ex", "disassemble /s main",
	                   fixture_path("chores")));
}

static void gofmt(UNUSED_STATE)
{
	const char *root = text_match(output_of("go", "env", "GOROOT"), ".+");
	judge_command("gofmt, in Go", "gofmt", ARGV("-l", textf("%s/src/net/http/server.go", root)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(redis), TEST(nginx), TEST(postgres), TEST(gdb), TEST(gofmt)};
	table_begin("The 200 most called functions that need no single step",
	            "Program | Count and stacks (goal 90%) | The rest: no branch, through a pointer, other | "
	            "Timed, with no values | With the first argument | With all argument registers");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
