/* The call paths of one probe or of all, merged and ranked, as a list and as a tree of callers. */
#pragma once

#include "engine/results/snapshot.h"
#include "tui/screen/filter.h"

typedef struct {
	const char *spec;     /* the probe's; NULL for all */
	const Filter *filter; /* for a function or file on the path; or NULL */
	bool recent_only;
	bool by_line;             /* paths through different lines of the same functions stay apart */
	const Snapshot *baseline; /* or NULL; its paths that are gone are listed too, last */
} RankingRequest;

typedef struct {
	uint64_t key;      /* the same in every snapshot */
	const Path *path;  /* of those that were merged, the most frequent */
	const char *probe; /* among all probes, the name of one that is not the path's innermost function */
	uint64_t count;
	uint64_t path_count;
	uint64_t baseline_count;
	uint32_t merged;
} RankedPath;

typedef struct {
	GArray *paths;  /* RankedPath, most frequent first */
	uint64_t total; /* these three count what the filter hides too */
	uint64_t with_lost;
	uint64_t complete;
	uint64_t baseline_total;
} Ranking;

void ranking_build(Ranking *ranking, const Snapshot *snapshot, const RankingRequest *request);
void ranking_clear(Ranking *ranking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ranking, ranking_clear)

typedef struct {
	uint64_t key;
	const Frame *frame;
	uint64_t count;
	uint32_t depth;
	uint32_t forks;    /* between it and its root, itself included */
	uint64_t siblings; /* a bit for each of those: whether more branches follow */
	bool starts_branch;
	bool has_callers;
	bool unfolded;
} CallerNode;

/*
 * CallerNodes in the order of their rows; each is followed by its callers if it is unfolded. `folds` maps
 * keys (pointers to uint64_t) to whether the user unfolded that node.
 */
GArray *ranking_tree(const Ranking *ranking, bool by_line, GHashTable *folds);
