#include "tests/support/postgres.h"

#include "tests/support/files.h"
#include "tests/support/redis.h"

#include <glob.h>

#define STATEMENT "LOG:  statement: "

/* The programs find their libraries and data relative to themselves, so the copy keeps the layout. */
static const char COPY[] =
	"cd \"$1/../../../..\" && version=$(basename \"$(dirname \"$1\")\") && "
	"cp -RL --parents \"share/postgresql/$version\" \"lib/postgresql/$version\"/bin/{initdb,postgres} "
	"\"lib/postgresql/$version\"/lib/{plpgsql,dict_snowball}.so \"$2\" && "
	"chmod -R a+rX \"$2\" && printf %s \"$2/lib/postgresql/$version/bin\"";

/* Installed, or unpacked by .make/setup. */
static const char *find_program(const char *name)
{
	glob_t found;
	const char *pattern = textf("{,%s}/usr/lib/postgresql/*/bin/%s", source_path("build/servers"), name);
	if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
		fail_test("PostgreSQL's %s is not installed", name);
	const char *path = textf("%s", found.gl_pathv[found.gl_pathc - 1]);
	globfree(&found);
	return path;
}

#define run_pgbench(postgres, ...)                                                                           \
	output_of((postgres).pgbench, "-h", "127.0.0.1", "-p", (postgres).port, "-U", "postgres", __VA_ARGS__,   \
	          "postgres")

/* A server that is killed leaves its shared memory behind. */
static void stop(void *server)
{
	child_signal(server, SIGINT);
	child_wait(server);
}

Postgres postgres_start(void)
{
	const char *home = keep(g_path_get_dirname(scratch_path("postgres/data")), g_free);
	const char *installed = keep(g_path_get_dirname(find_program("postgres")), g_free);
	const char *programs = output_of("bash", "-c", COPY, "copy", installed, home);
	const char *data = scratch_path("data");
	const ChildOptions unprivileged = {ARGV("LC_ALL=C"), home, .user = NOBODY};
	child_succeed(
		child_run(ARGV(textf("%s/initdb", programs), "--no-sync", "-A", "trust", "-U", "postgres", data),
	              &unprivileged));

	Postgres postgres = {
		.path = textf("%s/postgres", programs), .pgbench = find_program("pgbench"), .port = free_port()};
	postgres.server =
		child_start(ARGV(postgres.path, "-D", data, "-h", "127.0.0.1", "-p", postgres.port, "-k", "", "-F",
	                     "--log_statement=all", "--log_line_prefix=", "--autovacuum=off", "--jit=off",
	                     "--dynamic_shared_memory_type=mmap"),
	                &unprivileged);
	keep(postgres.server, stop);
	child_wait_for_err(postgres.server, "ready to accept connections");
	run_pgbench(postgres, "-i", "-q");
	postgres.log_start = strlen(child_err(postgres.server));
	return postgres;
}

void postgres_load(Postgres postgres, int transactions)
{
	run_pgbench(postgres, "-n", "-c", "2", "-t", textf("%d", transactions));
}

GHashTable *postgres_logged(Postgres postgres, size_t bytes)
{
	GHashTable *counts = keep(g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	                          (GDestroyNotify)g_hash_table_unref);
	g_auto(GStrv) lines = g_strsplit(child_err(postgres.server) + postgres.log_start, "\n", -1);
	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, STATEMENT))
			continue;
		g_autofree char *text = g_strndup(*line + strlen(STATEMENT), bytes);
		g_hash_table_insert(counts, g_strdup(text),
		                    GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, text)) + 1));
	}
	return counts;
}
