/* Commands and settings as descriptors. Keys, the prompt, completion and the help all go through them. */
#pragma once

#include "tui/core/completion.h"
#include "tui/core/state.h"

typedef enum {
	COMMAND_TRACES = 1 << 0,     /* needs the engine */
	COMMAND_CONFIGURES = 1 << 1, /* changes only how the console behaves */
} CommandFlags;

typedef struct {
	const char *name;
	const char *arguments; /* as the help shows them, in [] if optional; NULL if it takes none */
	const char *help;
	/* The argument is the rest of the line, trimmed; "" if there is none. */
	bool (*run)(Console *console, const char *argument, GError **error);
	void (*complete)(Console *console, Completion *completion);
	CommandFlags flags;
} Command;

/* Declares a command's function, which need not use all that it is given. */
#define COMMAND(name)                                                                                        \
	static bool name(Console *console G_GNUC_UNUSED, const char *argument G_GNUC_UNUSED,                     \
	                 GError **error G_GNUC_UNUSED)

typedef struct {
	const char *name;
	const char *values; /* words between bars, or a placeholder in capitals */
	const char *help;
	/* Where `values` lists words, the value is one of them. */
	bool (*set)(Console *console, const char *value, GError **error);
	/* The caller frees the result. */
	char *(*get)(Console *console);
} Setting;

typedef struct {
	const char *title;
	const Command *commands; /* ends with one that has no name */
} CommandGroup;

/* The command that a line starts with. *argument then points into the line. */
const Command *command_find(const Console *console, const char *line, const char **argument, GError **error);
bool command_needs_argument(const Command *command);
bool command_run(Console *console, const char *line, GError **error);
/* The same, with a failure shown to the user. */
void command_obey(Console *console, const char *line);
/* Completes a command's name or, after that, its argument. */
void command_complete(Console *console, Completion *completion);

/* Takes the first word off a text. The caller frees it. */
char *take_word(const char **text);
/* The place of a word among choices between bars; -1, with an error that lists them, if it is none. */
int choose(const char *choices, const char *word, GError **error);
/* Sets a flag by "on" or "off", or flips it for "". */
bool switch_flag(bool *flag, const char *argument, GError **error);
/* Takes the quotes off a text that starts with one. The caller frees the result. */
char *unquote(const char *text);
/* A file's name as typed: quotes are taken off and ~ is the user's home. The caller frees it. */
char *path_from_argument(const char *argument);
