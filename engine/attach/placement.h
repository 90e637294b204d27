/* What the choice of a probe's sites depends on, besides the code itself. */
#pragma once

#include "engine/attach/safety.h"
#include "engine/client/options.h"

typedef struct {
	Scope *scope;
	const Target *target;
	const EngineSettings *settings;
	Safety safety;
} Placement;
