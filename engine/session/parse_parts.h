/* The readers of a session's sections. Those that give a container give NULL if the section is absent. */
#pragma once

#include "engine/results/snapshot.h"
#include "engine/session/record.h"

/* Stands in for a name that the file leaves out. */
#define UNKNOWN "?"

/* Adds it to a GPtrArray. */
void parse_frame(Record *record, void *frames);
const Path *parse_path(Record *record);
GArray *parse_stacks(Record *record, const char *key);

Timeline *parse_timeline(Record *record);
Latency *parse_latency(Record *probe);
Hist *parse_hist(Record *probe);
/* Its groups' rows go to the source, and the array stays empty until all probes have been read. */
GArray *parse_groups(Record *record, const Probe *probe);
void parse_finish_groups(const Source *source, Snapshot *results);
const GroupKey *parse_group_key(Record *record);
/* Its member "key" as a GroupKey spells it; NULL if it is absent. The caller frees it. */
char *parse_key_json(Record *record);
GArray *parse_inside(Record *probe);
Event parse_event(Record *record);
/* Of an EVENT that has been read from the same record; NULL if it has none. The caller owns a reference. */
const Explanation *parse_explanation(Record *record, const Event *call);
GArray *parse_explained(Record *probe);
/* After all else. A run that knows its time but lists no intervals is one interval; NULL for older ones. */
GPtrArray *parse_history(Record *session, const Snapshot *results);
