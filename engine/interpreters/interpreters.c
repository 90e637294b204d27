#include "engine/interpreters/interpreters.h"

#include "engine/interpreters/code_text.h"
#include "engine/interpreters/placing.h"
#include "symbols/module/exports.h"
#include "symbols/spec/interpreted.h"

/* A program that compiles code without end must not take all memory. */
#define CODE_BYTES_KEPT (64 << 20)

static const Runtime *const RUNTIMES[] = {&PYTHON_RUNTIME};

typedef struct {
	const Runtime *runtime;
	void *state;
	const char *file;
} Interpreter;

typedef struct {
	const Interpreter *interpreter;
	const char *module;
	InterpretedCode code;
	uint8_t lines[];
} Code;

struct Interpreters {
	Programs *programs;
	Store *store;
	Notices *notices;
	GHashTable *by_image; /* Interpreter, by its id */
	GHashTable *codes;    /* Code, by its hash */
	GHashTable *roles;    /* one more than the NativeRole, by frame word */
	size_t code_bytes;
};

static void interpreter_free(void *data)
{
	Interpreter *interpreter = data;

	interpreter->runtime->close(interpreter->state);
	g_free(interpreter);
}

static const Interpreter *interpreter_in(const Interpreters *interpreters, uint64_t image)
{
	return interpreters ? g_hash_table_lookup(interpreters->by_image, GSIZE_TO_POINTER(image)) : NULL;
}

/* The file's name, with its folder's where the name is one that every package has. */
static const char *module_of(const char *file)
{
	const char *name = strrchr(file, '/');

	if (name && g_str_has_prefix(name, "/__"))
		name = memrchr(file, '/', (size_t)(name - file));
	return name ? name + 1 : file;
}

static void on_code(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	Interpreters *interpreters = data;
	const struct code_record *record = bytes;
	bool has_lines = record->lines_length != CODE_LINES_UNREAD;
	size_t length = has_lines ? record->lines_length : 0;

	if (g_hash_table_contains(interpreters->codes, GSIZE_TO_POINTER(record->code)) ||
	    interpreters->code_bytes > CODE_BYTES_KEPT)
		return;

	g_autofree char *name = code_text_read(&record->name), *file = code_text_read(&record->file);
	Code *code = g_malloc(sizeof *code + length);

	*code = (Code){
		.interpreter = interpreter_in(interpreters, record->image),
		.module = store_text(interpreters->store, module_of(file)),
		.code = {store_text(interpreters->store, name), store_text(interpreters->store, file),
	             record->first_line, has_lines ? code->lines : NULL, length},
	};
	memcpy(code->lines, record->lines, length);
	g_hash_table_insert(interpreters->codes, GSIZE_TO_POINTER(record->code), code);
	interpreters->code_bytes += sizeof *code + length + strlen(name) + strlen(file);
	if (interpreters->code_bytes > CODE_BYTES_KEPT)
		notices_add(
			interpreters->notices, NOTICE_WARNING,
			"the target has run over %d MiB of distinct interpreted code: any more goes without its name",
			CODE_BYTES_KEPT >> 20);
}

Interpreters *interpreters_new(Programs *programs, Store *store, Notices *notices)
{
	Interpreters *interpreters = g_new(Interpreters, 1);

	*interpreters = (Interpreters){
		.programs = programs,
		.store = store,
		.notices = notices,
		.by_image = g_hash_table_new_full(NULL, NULL, NULL, interpreter_free),
		.codes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.roles = g_hash_table_new(NULL, NULL),
	};
	programs_on_record(programs, RECORD_CODE, on_code, interpreters);
	return interpreters;
}

void interpreters_free(Interpreters *interpreters)
{
	if (!interpreters)
		return;
	g_hash_table_unref(interpreters->by_image);
	g_hash_table_unref(interpreters->codes);
	g_hash_table_unref(interpreters->roles);
	g_free(interpreters);
}

bool interpreters_recognise(Interpreters *interpreters, const Image *image)
{
	const char *file = module_facts(image->module)->name;

	for (size_t i = 0; i < G_N_ELEMENTS(RUNTIMES) && module_facts(image->module)->native; i++) {
		g_autoptr(GError) error = NULL;
		Interpreter found = {RUNTIMES[i], RUNTIMES[i]->open(interpreters->programs, image, &error), file};

		if (error)
			notices_add(interpreters->notices, NOTICE_WARNING, "stacks in %s have native frames only: %s",
			            file, error->message);
		if (!found.state)
			continue;
		g_hash_table_insert(interpreters->by_image, GSIZE_TO_POINTER(image->id),
		                    g_memdup2(&found, sizeof found));
		place_in_target(interpreters->programs, image);
		programs_settings(interpreters->programs)->has_interpreters = true;
		return true;
	}
	return false;
}

void interpreters_place(const Interpreters *interpreters, uint64_t program, const Image *image, uint64_t bias)
{
	if (interpreter_in(interpreters, image->id))
		place_in_program(interpreters->programs, program, image, bias);
}

NativeRole interpreters_role(Interpreters *interpreters, uint64_t word)
{
	const Interpreter *interpreter = interpreter_in(interpreters, word >> FRAME_IMAGE_SHIFT);
	guint known = interpreter
	                  ? GPOINTER_TO_UINT(g_hash_table_lookup(interpreters->roles, GSIZE_TO_POINTER(word)))
	                  : NATIVE_FOREIGN + 1;

	if (!known) {
		known = interpreter->runtime->role(interpreter->state, word & FRAME_ADDRESS_MASK) + 1;
		g_hash_table_insert(interpreters->roles, GSIZE_TO_POINTER(word), GUINT_TO_POINTER(known));
	}
	return known - 1;
}

const Frame *interpreters_lock_frame(const Interpreters *interpreters, uint64_t word)
{
	const Interpreter *interpreter = interpreter_in(interpreters, word >> FRAME_IMAGE_SHIFT);

	return store_frame(interpreters->store,
	                   &(Frame){interpreter->runtime->lock_frame, .module = interpreter->file});
}

const Frame *interpreters_frame(Interpreters *interpreters, uint64_t word)
{
	uint64_t hash = word & INTERPRETED_CODE_MASK;
	const Code *code = g_hash_table_lookup(interpreters->codes, GSIZE_TO_POINTER(hash));

	if (hash < CODE_FIRST)
		return NULL;
	if (!code)
		return store_frame(interpreters->store, &(Frame){"[interpreted]", .module = "[interpreted]"});

	const Interpreter *interpreter = code->interpreter;
	g_autofree char *spec = interpreted_spec(interpreter->runtime->language, code->code.file,
	                                         code->code.first_line, code->code.name);
	Frame frame = {code->code.name, code->module, code->code.file, spec,
	               .language = interpreter->runtime->language};

	return interpreter->runtime->locate(interpreter->state, &code->code,
	                                    (word >> INTERPRETED_CODE_BITS) % INTERPRETED_POSITIONS, &frame.line)
	           ? store_frame(interpreters->store, &frame)
	           : NULL;
}

const char *interpreters_caller(Interpreters *interpreters, const Image *image, uint64_t address,
                                uint64_t word)
{
	const Code *code =
		g_hash_table_lookup(interpreters->codes, GSIZE_TO_POINTER(word & INTERPRETED_CODE_MASK));

	if (!code)
		return NULL;
	for (const char *const *mark = code->interpreter->runtime->extension_marks; *mark; mark++)
		if (strstr(module_facts(image->module)->name, *mark))
			return code->code.name;
	return interpreters_role(interpreters, image_frame_word(image, address)) != NATIVE_FOREIGN
	           ? code->code.name
	           : NULL;
}

bool module_is_interpreter(Module *module)
{
	for (size_t i = 0; i < G_N_ELEMENTS(RUNTIMES); i++)
		if (exports_find(module, RUNTIMES[i]->signature))
			return true;
	return false;
}
