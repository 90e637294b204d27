/*
 * Decides which files may have links without a pid. Such a link covers a child from its first instruction,
 * but puts its breakpoints in every process that maps the file. So unless the user has chosen that, a file is
 * claimed only while the target alone maps it and a gate keeps the others out.
 */
#pragma once

#include "engine/client/notices.h"
#include "engine/client/options.h"
#include "engine/programs/closer.h"
#include "engine/programs/programs.h"
#include "engine/target/images.h"

typedef struct Claims Claims;

typedef struct {
	GMainContext *context;
	Programs *programs;
	Closer *closer;
	Notices *notices;
	LinkScope scope;
	/* Must retire the file's links without a pid, and release its holds. */
	void (*on_lost)(void *data, Image *image);
	void *data;
} ClaimsOptions;

Claims *claims_new(ClaimsOptions options);
/* If a gate is up, waits for the links that it guards to close, unless they are very many. */
void claims_free(Claims *claims);

/* False if the file may have no link without a pid now. Holds are counted. */
bool claims_hold(Claims *claims, Image *image);
void claims_release(Claims *claims, Image *image);

/* Looks for strangers that no gate has met, and gives up files that have not been held for a while. */
void claims_check(Claims *claims);
/* Tells the user, once, why a file's claim was refused. For when that has cost a child's calls. */
void claims_explain_refusal(Claims *claims, Image *image);
