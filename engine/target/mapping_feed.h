/* The kernel's own record of forks, execs and code mappings, so that they are known after the process is
 * gone. */
#pragma once

#include "engine/system/procfs_maps.h"

typedef enum {
	FEED_MAPPED,
	FEED_FORKED,
	FEED_EXECUTED,
	FEED_GAP, /* records were dropped */
} FeedKind;

typedef struct {
	FeedKind kind;
	uint64_t time_ns;
	uint32_t pid;
	uint32_t parent;
	MappedCode code;
} FeedRecord;

typedef struct MappingFeed MappingFeed;
typedef void FeedHandler(void *data, const FeedRecord *record);

MappingFeed *mapping_feed_new(GMainContext *context, FeedHandler *handler, void *data);
void mapping_feed_free(MappingFeed *feed);

/* Covers a process's threads and what they start. False if some are left out. */
bool mapping_feed_follow(MappingFeed *feed, uint32_t pid, bool children);
bool mapping_feed_follow_everything(MappingFeed *feed);

/* Hands over what is waiting, in time order. This also happens by itself. */
void mapping_feed_drain(MappingFeed *feed);
