/* Answers requests under /debug/pprof/ as a Go program does: with all so far, or with the next N seconds. */
#pragma once

#include "engine/engine.h"
#include "tui/serve/reply.h"

typedef struct ServedProfiles ServedProfiles;

ServedProfiles *served_profiles_new(Engine *engine);
void served_profiles_free(ServedProfiles *profiles);

/* `name` is the rest of the path. It may suspend the connection, and is then called again when that resumes.
 */
enum MHD_Result served_profiles_answer(ServedProfiles *profiles, struct MHD_Connection *connection,
                                       const char *name, const Snapshot *latest);
/* Call when a connection's request is over, however it ended. */
void served_profiles_forget(ServedProfiles *profiles, struct MHD_Connection *connection);

/* Resumes the connections whose seconds are over. Call it with each snapshot, and after that many
 * milliseconds. */
void served_profiles_advance(ServedProfiles *profiles, const Snapshot *latest);
uint64_t served_profiles_wait_ms(const ServedProfiles *profiles);
/* Resumes all of them, so that the server can stop. */
void served_profiles_give_up(ServedProfiles *profiles);
