/* Where things are, and a scratch folder for each test. All paths are absolute. */
#pragma once

/* This build's, unless TESTED_PROBETOP names another. */
const char *probetop_path(void);
const char *fixture_path(const char *name);
/* A path in the checkout, such as "tests/fixtures/calls.c". */
const char *source_path(const char *relative);
/* The path of a library that the test itself has loaded, such as "libc.so.6". */
const char *loaded_library(const char *name);

/* A path in the test's own folder, which any user may write to. Folders on the way are created. */
const char *scratch_path(const char *name);
/* A path in a new folder that is on a disk, which the test's own need not be. */
const char *disk_path(const char *name);
const char *scratch_write(const char *name, const char *text);
/* An executable copy in that folder, which no other process runs. A bare name is looked up in PATH. */
const char *private_copy(const char *path);
const char *private_copy_as(const char *path, const char *name);

const char *file_text(const char *path);
/* The number of the first line of a file in the checkout that contains `part`. */
int source_line(const char *relative, const char *part);
