/*
 * Linked into builds with ThreadSanitizer, which cannot see GLib count references. It is told that whoever
 * drops one has seen all that earlier holders did to that object, and nothing more.
 */
#include <glib.h>
#include <pthread.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
void __tsan_acquire(void *address);
void __tsan_release(void *address);

/* Keeps the telling in the order of the dropping. Being GLib's, it orders nothing for the sanitizer. */
static GMutex dropping;
static _Thread_local int depth;

static void begin_drop(void *object)
{
	if (depth++ == 0)
		g_mutex_lock(&dropping);
	__tsan_release(object);
	__tsan_acquire(object);
}

static void end_drop(void)
{
	if (--depth == 0)
		g_mutex_unlock(&dropping);
}

#define WRAP(function, parameters, ...)                                                                      \
	void __real_##function parameters;                                                                       \
	void __wrap_##function parameters;                                                                       \
	void __wrap_##function parameters                                                                        \
	{                                                                                                        \
		begin_drop(object);                                                                                  \
		__real_##function(__VA_ARGS__);                                                                      \
		end_drop();                                                                                          \
	}

WRAP(g_array_unref, (void *object), object)
WRAP(g_ptr_array_unref, (void *object), object)
WRAP(g_atomic_rc_box_release_full, (void *object, GDestroyNotify clear), object, clear)

/* Whoever is given a string that another thread interned has seen it written. */
const char *__real_g_intern_string(const char *text);
const char *__wrap_g_intern_string(const char *text);
const char *__wrap_g_intern_string(const char *text)
{
	static pthread_mutex_t interning = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&interning);
	text = __real_g_intern_string(text);
	pthread_mutex_unlock(&interning);
	return text;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
