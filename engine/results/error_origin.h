/* Finds the call that an explained call's error came from. */
#pragma once

#include "engine/results/explanation.h"

/*
 * In a finished explanation, follows the last call that returned the error down to the innermost one that
 * did, and marks that. The result is an error if it is from -4095 to -1, or if `is_judged` says that the
 * user's condition takes it for one. Gives the marked slice, or NULL.
 */
const Slice *explanation_mark_origin(Explanation *explanation, const Event *call, bool is_judged);
