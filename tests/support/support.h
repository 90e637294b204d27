/*
 * The one header that a test program includes. List tests with TEST(): whatever these helpers hand out
 * (text, JSON, files, processes) then lasts until the test ends and is released even if it fails.
 * A helper that cannot do its job fails the test. ONLY=GLOB in the environment picks tests by name.
 */
#pragma once

#include "tests/support/child.h"
#include "tests/support/compare.h"
#include "tests/support/files.h"
#include "tests/support/gdb.h"
#include "tests/support/invariants.h"
#include "tests/support/nginx.h"
#include "tests/support/probetop.h"
#include "tests/support/process.h"
#include "tests/support/redis.h"
#include "tests/support/report.h"
#include "tests/support/scope.h"
#include "tests/support/terminal.h"
#include "tests/support/toolchain.h"
