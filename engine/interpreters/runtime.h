/* What the engine needs to know of one language's interpreter. Each has a file that defines a Runtime. */
#pragma once

#include "engine/programs/programs.h"
#include "engine/target/images.h"

/* What a native frame in an interpreter's file is. */
typedef enum {
	NATIVE_FOREIGN, /* code of a program that has the interpreter built in */
	NATIVE_OWN,
	NATIVE_LOOP,        /* it runs the interpreted frames of one run */
	NATIVE_AWAITS_LOCK, /* the one that lets only a single thread interpret */
} NativeRole;

/* An interpreted function, as the kernel side has found it. */
typedef struct {
	const char *name;
	const char *file;
	uint32_t first_line;
	const uint8_t *lines; /* in the runtime's own encoding; NULL if they could not be read */
	size_t lines_length;
} InterpretedCode;

typedef struct {
	const char *language;
	const char *signature;              /* a function that only the interpreter defines */
	const char *const *extension_marks; /* parts of the names of files whose code only it calls */
	const char *lock_frame;             /* the name of a NATIVE_AWAITS_LOCK */
	/*
	 * Tells the kernel side how to walk the file's frames, and returns a state for the rest. NULL if the file
	 * is no such interpreter, and with an error if it is one that cannot be walked.
	 */
	void *(*open)(Programs *programs, const Image *image, GError **error);
	void (*close)(void *state);
	NativeRole (*role)(void *state, uint64_t address);
	/* Sets the line at a frame word's position, or 0. False for a frame that the language itself hides. */
	bool (*locate)(const void *state, const InterpretedCode *code, uint32_t position, uint32_t *line);
} Runtime;

extern const Runtime PYTHON_RUNTIME;
