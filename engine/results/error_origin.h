/* Finds the call that an explained call's error came from. */
#pragma once

#include "engine/results/explanation.h"

/*
 * In a finished explanation, follows the last call that returned the error down to the innermost one that
 * did, and marks that. The result is an error if it is from -4095 to -1, or if `is_judged` says that the
 * user's condition takes it for one. Gives the marked slice, or NULL.
 */
const Slice *explanation_mark_origin(Explanation *explanation, const Event *call, bool is_judged);

/* The latest call that had ended with the same result before the origin began, and may be the true one. Or
 * NULL. */
const Slice *explanation_earlier_failure(const Explanation *explanation, const Slice *origin);
/* The last system call that failed with the call's own error or, if that is -1, with any. Or NULL. */
const Slice *explanation_failed_syscall(const Explanation *explanation, const Event *call);
