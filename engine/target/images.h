/* The files that have been met, each opened once, and the background reading of their points and unwind rows.
 */
#pragma once

#include "bpf/shared_unwinding.h"
#include "engine/system/procfs_maps.h"
#include "symbols/module/module.h"
#include "symbols/point.h"

typedef enum {
	PART_DEBUG_FILE, /* whatever a debuginfod server can add; details wait for it */
	PART_NAMES,
	PART_DETAILS, /* the names too */
	PART_ROWS,
	PARTS,
} ImagePart;

typedef struct {
	uint16_t id;       /* from 1; it stands for the file in frame words */
	Module *module;    /* for the engine's thread */
	PointList *points; /* NULL until its names have been read */
	bool has[PARTS];
	bool awaits_details; /* they were asked for while its debug file was on its way */
	struct ImageJob *jobs[PARTS];
} Image;

/* An address in a file as one word, the way that stacks hold it. */
static inline uint64_t image_frame_word(const Image *image, uint64_t address)
{
	return (uint64_t)image->id << FRAME_IMAGE_SHIFT | address;
}

/* The same, as the key of a hash table. */
static inline void *image_address_key(const Image *image, uint64_t address)
{
	return GSIZE_TO_POINTER(image_frame_word(image, address));
}

typedef struct Images Images;

/* Told of each part as it arrives. `rows` is for PART_ROWS, and only lent. */
typedef void ImageListener(void *data, Image *image, const GArray *rows);

/* With no context there is no background: parts are read as they are asked for. */
Images *images_new(GMainContext *context, const char *const *debug_directories, ImageListener *listener,
                   void *data);
void images_free(Images *images);

/* Images live as long as their table. A file whose contents have changed gets a new one. */
Image *images_open(Images *images, const char *path, GError **error);
/* NULL for memory that is no ELF file, and for a file that can no longer be opened. */
Image *images_open_mapped(Images *images, uint32_t pid, const MappedCode *code);
/* NULL if there is none. */
Image *images_get(const Images *images, uint32_t id);
/* Makes the next images_open_mapped() look at the files again, since they may have been rebuilt. */
void images_forget_mappings(Images *images);

/* Whether the part is there. If not it is queued, behind what waits already or, with require, ahead of it. */
bool images_prefetch(Images *images, Image *image, ImagePart part);
bool images_require(Images *images, Image *image, ImagePart part);

/* What is being read, for the user; NULL when nothing is. The caller frees it. */
char *images_describe_progress(const Images *images);
