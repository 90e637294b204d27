/*
 * Shortens paths to the program's own code. Each run of kernel, library or runtime frames becomes one frame
 * that is named in brackets, and so does all that lies between two calls of the same function.
 */
#pragma once

#include "engine/results/path_key.h"

typedef struct Folder Folder;

typedef struct {
	PathSearch search;    /* the frames that it finds stay */
	const char *identity; /* so do those with this frame_identity(); or NULL */
	bool are_waits;       /* the paths end in the scheduler, which is of less interest than its caller */
} FoldOptions;

/* It borrows what the options point to. */
Folder *folder_new(const FoldOptions *options);
void folder_free(Folder *folder);

/* The result lasts as long as both the folder and the path. It is no path of a store's, and cannot be kept.
 */
const Path *folder_fold(Folder *folder, const Path *path);
/* The path that a result of folder_fold() was made from. */
const Path *path_before_folding(const Path *folded);
/* Whether it stands for frames that were folded. */
bool frame_is_fold(const Frame *frame);
