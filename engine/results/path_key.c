#include "engine/results/path_key.h"

#include "engine/system/hash.h"

#define SLOTS_MAX 65536

struct PathKeys {
	PathDetail detail;
	PathSearch search;
	size_t mask;
	KeyedFrame slots[]; /* by the frame's address; a newcomer takes the slot over */
};

uint64_t key_add(uint64_t key, uint64_t number)
{
	return hash_mix(key, number) + 1;
}

uint64_t key_add_text(uint64_t key, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	for (size_t done = 0; done < length; done += sizeof key) {
		uint64_t word = 0;
		memcpy(&word, text + done, MIN(sizeof word, length - done));
		key = key_add(key, word);
	}
	return key_add(key, length);
}

PathKeys *path_keys_new(PathDetail detail, PathSearch search, size_t paths)
{
	size_t slots = (size_t)1 << g_bit_storage(MIN(paths * 32, SLOTS_MAX - 1));
	PathKeys *keys = g_malloc0(sizeof *keys + slots * sizeof(KeyedFrame));

	*keys = (PathKeys){detail, search, slots - 1};
	return keys;
}

static KeyedFrame key_frame(const PathKeys *keys, const Frame *frame)
{
	const PathSearch *search = &keys->search;
	uint64_t key = key_add_text(0, frame->function);

	if (keys->detail & DETAIL_ORIGIN)
		key = key_add_text(key_add_text(key, frame->module), frame->spec);
	if (keys->detail & DETAIL_LINE)
		key = key_add(keys->detail & DETAIL_ORIGIN ? key_add_text(key, frame->file) : key, frame->line);
	return (KeyedFrame){frame, key,
	                    search->matches &&
	                        (search->matches(search->pattern, frame->function) ||
	                         (search->in_files && search->matches(search->pattern, frame->file)))};
}

const KeyedFrame *path_keys_frame(PathKeys *keys, const Frame *frame)
{
	KeyedFrame *slot = &keys->slots[key_add(0, (uintptr_t)frame) & keys->mask];

	if (slot->frame != frame)
		*slot = key_frame(keys, frame);
	return slot;
}

uint64_t path_keys_path(PathKeys *keys, const Path *path, bool *matches)
{
	bool found = !keys->search.matches || keys->search.matches(keys->search.pattern, path->process) ||
	             keys->search.matches(keys->search.pattern, path->thread);
	uint64_t key = path->incomplete || !path->depth;

	if (keys->detail & DETAIL_ORIGIN)
		key = key_add_text(key, path->incomplete);
	if (keys->detail & DETAIL_PROCESS)
		key = key_add_text(key_add_text(key, path_process(path)), path_thread(path));
	for (uint32_t i = 0; i < path->depth; i++) {
		const KeyedFrame *keyed = path_keys_frame(keys, path->frames[i]);

		key = key_add(key, keyed->key);
		found |= keyed->matches;
	}
	if (path->waker) {
		key = key_add_text(key_add(key, path_keys_path(keys, path->waker, matches)), path->waker->thread);
		found = found || *matches || keys->search.matches(keys->search.pattern, path->lock);
	}
	if (path->lock && keys->detail & DETAIL_PROCESS)
		key = key_add_text(key, path->lock);
	*matches = found;
	return key;
}
