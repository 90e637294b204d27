#include "symbols/module/download.h"

#include "symbols/elf/supplement.h"
#include "symbols/module/module_parts.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define LOOK_EVERY_US 10000
/* A library that does notice is given a second and a half to remove its unfinished file. */
#define LOOKS_AFTER_CANCEL 150

typedef struct debuginfod_client Session;

/* libdebuginfod is loaded on demand: it brings curl and TLS with it, which few runs need. */
static struct {
	Session *(*begin)(void);
	void (*end)(Session *session);
	void (*set_progress)(Session *session, int (*report)(Session *session, long received, long total));
	void (*set_data)(Session *session, void *data);
	void *(*get_data)(Session *session);
	int (*find)(Session *session, const unsigned char *build_id, int length, char **path);
} client;

typedef struct {
	char *path;
	char *problem;
} Outcome;

typedef struct {
	GBytes *build_id;
	Download progress;
	_Atomic bool has_ended; /* and so the next two are set */
	int error;
	char *path;
} Transfer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *outcomes; /* by build id, for the life of the process */
static _Atomic bool timed_out;
static _Atomic unsigned cancellations;
static void (*enter_cache)(void);
static void (*leave_cache)(void);

void download_guard_cache(void (*enter)(void), void (*leave)(void))
{
	enter_cache = enter;
	leave_cache = leave;
}

void download_init(Download *download)
{
	*download = (Download){.cancellations = cancellations};
}

void download_cancel_all(void)
{
	cancellations++;
}

static bool is_cancelled(const Download *download)
{
	return download->cancellations != cancellations;
}

static void forget_failure(void *key G_GNUC_UNUSED, void *outcome, void *data G_GNUC_UNUSED)
{
	g_clear_pointer(&((Outcome *)outcome)->problem, g_free);
}

void download_forget_failures(void)
{
	pthread_mutex_lock(&lock);
	if (outcomes)
		g_hash_table_foreach(outcomes, forget_failure, NULL);
	pthread_mutex_unlock(&lock);
	timed_out = false;
}

static void load_client(void)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);

	if (!library)
		return;
	client.begin = dlsym(library, "debuginfod_begin");
	client.end = dlsym(library, "debuginfod_end");
	client.set_progress = dlsym(library, "debuginfod_set_progressfn");
	client.set_data = dlsym(library, "debuginfod_set_user_data");
	client.get_data = dlsym(library, "debuginfod_get_user_data");
	client.find = dlsym(library, "debuginfod_find_debuginfo");
}

static void record(const uint8_t *build_id, size_t length, Outcome outcome)
{
	pthread_mutex_lock(&lock);
	if (!outcomes)
		outcomes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
	g_autoptr(GBytes) key = g_bytes_new(build_id, length);
	Outcome *kept = g_hash_table_lookup(outcomes, key);

	if (!kept)
		g_hash_table_insert(outcomes, g_bytes_ref(key), kept = g_new0(Outcome, 1));
	g_free(kept->path);
	g_free(kept->problem);
	*kept = outcome;
	pthread_mutex_unlock(&lock);
}

char *download_outcome(const uint8_t *build_id, size_t length, char **problem)
{
	g_autoptr(GBytes) key = g_bytes_new(build_id, length);

	pthread_mutex_lock(&lock);
	const Outcome *outcome = outcomes ? g_hash_table_lookup(outcomes, key) : NULL;
	char *path = outcome ? g_strdup(outcome->path) : NULL;

	*problem = outcome ? g_strdup(outcome->problem) : NULL;
	pthread_mutex_unlock(&lock);
	return path;
}

bool download_has_servers(void)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");

	return servers && servers[strspn(servers, " ")];
}

bool download_is_wanted(Module *module)
{
	const ModuleFacts *facts = module_facts(module);

	if (!download_has_servers() || facts->build_id_length == 0 || facts->fd < 0)
		return false;
	const DebugFile *debug = module_debug_file(module);

	return !debug->was_requested && !elf_has_dwarf(module_debug_elf(module));
}

static void transfer_clear(void *data)
{
	Transfer *transfer = data;

	g_bytes_unref(transfer->build_id);
	g_free(transfer->path);
}

static void transfer_unref(Transfer *transfer)
{
	g_atomic_rc_box_release_full(transfer, transfer_clear);
}

static int report_progress(Session *session, long received, long total)
{
	Download *download = client.get_data(session);

	/* While it waits, or tidies its cache, the library counts rounds and gives no total. */
	if (total > 0) {
		download->received = (uint64_t)received;
		download->total = (uint64_t)total;
	}
	return is_cancelled(download);
}

static void *run_transfer(void *data)
{
	Transfer *transfer = data;
	size_t length;
	const uint8_t *build_id = g_bytes_get_data(transfer->build_id, &length);
	Session *session = client.begin();

	if (session) {
		client.set_data(session, &transfer->progress);
		client.set_progress(session, report_progress);
		if (enter_cache)
			enter_cache();

		int fd = client.find(session, build_id, (int)length, &transfer->path);

		if (leave_cache)
			leave_cache();
		client.end(session);
		transfer->error = fd < 0 ? -fd : 0;
		if (fd >= 0)
			close(fd);
	}
	transfer->has_ended = true;
	transfer_unref(transfer);
	return NULL;
}

/*
 * Gives 0 and the file's path, or an errno. libdebuginfod 0.192 cannot be cancelled until the server answers,
 * so it runs on a thread that can be left behind.
 */
static int transfer_file(const uint8_t *build_id, size_t length, Download *download, char **path)
{
	Transfer *transfer = g_atomic_rc_box_new(Transfer);
	pthread_t thread;

	*transfer = (Transfer){
		g_bytes_new(build_id, length), {.cancellations = download->cancellations}, .error = ENOMEM};

	int error = pthread_create(&thread, NULL, run_transfer, g_atomic_rc_box_acquire(transfer));

	if (error)
		transfer_unref(transfer);
	for (int looks_left = LOOKS_AFTER_CANCEL; !error && !transfer->has_ended; g_usleep(LOOK_EVERY_US)) {
		download->received = transfer->progress.received;
		download->total = transfer->progress.total;
		if (is_cancelled(download) && looks_left-- == 0) {
			pthread_detach(thread);
			error = ECANCELED;
		}
	}
	if (!error) {
		pthread_join(thread, NULL);
		error = transfer->error;
		*path = g_steal_pointer(&transfer->path);
	}
	transfer_unref(transfer);
	return error;
}

static char *describe_failure(int cause, const Download *download)
{
	if (is_cancelled(download))
		return g_strdup("the download of its debug file was cancelled");
	if (cause == ENOENT)
		return g_strdup("no debuginfod server has its debug file");
	return g_strdup_printf("the download of its debug file failed (%s)", g_strerror(cause));
}

static void fetch(const uint8_t *build_id, size_t length, Download *download)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	Outcome outcome = {0};

	pthread_once(&once, load_client);
	if (!client.find) {
		record(build_id, length,
		       (Outcome){.problem = g_strdup("nothing can be downloaded without libdebuginfod, which is not "
		                                     "installed, or which the portable build cannot load")});
		return;
	}
	/* A server that has kept one file waiting to the limit would do the same for each library. */
	int error = is_cancelled(download) || timed_out
	                ? ETIME
	                : transfer_file(build_id, length, download, &outcome.path);

	if (error == ETIME && !is_cancelled(download))
		timed_out = true;
	if (error)
		outcome.problem = describe_failure(error, download);
	record(build_id, length, outcome);
}

void download_debug_file(Module *module, Download *download)
{
	Supplement shared;

	fetch(module->facts.build_id, module->facts.build_id_length, download);
	module_refresh(module);
	Elf *elf = module_debug_file(module)->file.elf;

	if (elf && supplement_wanted_by(elf, &shared) && shared.id_length > 0 && !module_dwarf(module))
		fetch(shared.id, shared.id_length, download);
	module_refresh(module);
}
