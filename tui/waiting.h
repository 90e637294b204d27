/* Tells on standard error how far the engine's long work has come, where there is no screen to show it. */
#pragma once

#include "engine/engine.h"

/* Says nothing if it was told lately; `told_us` starts as 0. */
void waiting_tell_of_attaching(Engine *engine, gint64 *told_us);
/* As engine_free(). */
void waiting_free_engine(Engine *engine);
