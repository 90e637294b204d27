#include "engine/links/leases.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "engine/system/loop.h"

#define WRITER_POLL_NS (2 * NS_PER_MS)
/* A network file system may never grant the lease again, and a writer may never write. */
#define WRITER_PATIENCE_NS (2 * NS_PER_SECOND)

typedef struct {
	Image *image;
	unsigned holds;
	int fd; /* -1 without a lease */
	FileState state;
	uint64_t yielded_ns; /* when a writer was let in */
} Lease;

struct Leases {
	GMainContext *context;
	Closer *closer;
	LeaseListener *listener;
	void *listener_data;
	GHashTable *by_image;
	int signal_fd;
	GSource *signal_watch;
	GSource *writer_poll;
};

static bool take(Lease *lease)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", module_facts(lease->image->module)->fd);
	struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = gettid()};
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
		lease->fd = fd;
	else if (fd >= 0)
		close(fd);
	return lease->fd >= 0;
}

/* Closing is not enough, since a child of probetop's may share the descriptor. */
static void give_up(Lease *lease)
{
	if (lease->fd < 0)
		return;
	fcntl(lease->fd, F_SETLEASE, F_UNLCK);
	close(lease->fd);
	lease->fd = -1;
}

static void lease_free(void *lease)
{
	give_up(lease);
	g_free(lease);
}

static FileState next_state(const Leases *leases, Lease *lease)
{
	if (lease->state == FILE_INTACT && lease->fd >= 0 && fcntl(lease->fd, F_GETLEASE) != F_RDLCK)
		return FILE_OPEN_FOR_WRITING;
	if (lease->state == FILE_OPEN_FOR_WRITING && lease->fd >= 0) {
		if (!closer_is_busy(leases->closer)) {
			give_up(lease);
			lease->yielded_ns = loop_now_ns();
		}
		return FILE_OPEN_FOR_WRITING;
	}

	bool is_alone = lease->fd >= 0 || (lease->state != FILE_OVERWRITTEN && take(lease));

	if (module_has_changed(lease->image->module)) {
		give_up(lease);
		return FILE_OVERWRITTEN;
	}
	return is_alone || loop_now_ns() - lease->yielded_ns > WRITER_PATIENCE_NS ? FILE_INTACT : lease->state;
}

static void on_poll(void *leases)
{
	leases_check(leases);
}

void leases_check(Leases *leases)
{
	g_autoptr(GList) all = g_hash_table_get_values(leases->by_image);
	bool has_writer = false;

	for (const GList *link = all; link; link = link->next) {
		Lease *lease = link->data;
		FileState former = lease->state;

		if (lease->holds == 0 && !closer_is_busy(leases->closer)) {
			g_hash_table_remove(leases->by_image, lease->image);
			continue;
		}
		lease->state = next_state(leases, lease);
		has_writer |= lease->state == FILE_OPEN_FOR_WRITING;
		if (lease->state != former)
			leases->listener(leases->listener_data, lease->image);
	}
	if (!has_writer)
		loop_cancel(&leases->writer_poll);
	else if (!leases->writer_poll)
		leases->writer_poll = loop_every(leases->context, WRITER_POLL_NS, on_poll, leases);
}

static void on_signal(void *data)
{
	Leases *leases = data;
	struct signalfd_siginfo signal;

	if (read(leases->signal_fd, &signal, sizeof(signal)) > 0)
		leases_check(leases);
}

Leases *leases_new(GMainContext *context, Closer *closer, LeaseListener *listener, void *data)
{
	Leases *leases = g_new(Leases, 1);
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	*leases = (Leases){
		.context = context,
		.closer = closer,
		.listener = listener,
		.listener_data = data,
		.by_image = g_hash_table_new_full(NULL, NULL, NULL, lease_free),
		.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
	};
	leases->signal_watch = loop_watch(context, leases->signal_fd, on_signal, leases);
	return leases;
}

void leases_free(Leases *leases)
{
	if (!leases)
		return;
	loop_cancel(&leases->writer_poll);
	loop_cancel(&leases->signal_watch);
	g_hash_table_unref(leases->by_image);
	close(leases->signal_fd);
	g_free(leases);
}

void leases_hold(Leases *leases, Image *image)
{
	Lease *lease = g_hash_table_lookup(leases->by_image, image);

	if (!lease) {
		lease = g_new(Lease, 1);
		*lease = (Lease){.image = image, .fd = -1};
		lease->state = next_state(leases, lease);
		g_hash_table_insert(leases->by_image, image, lease);
	}
	lease->holds++;
}

void leases_release(Leases *leases, Image *image)
{
	((Lease *)g_hash_table_lookup(leases->by_image, image))->holds--;
}

FileState leases_state(const Leases *leases, const Image *image)
{
	return ((const Lease *)g_hash_table_lookup(leases->by_image, image))->state;
}
