#include "engine/interpreters/python_layout.h"

#include <gelf.h>
#include <string.h>

#include "symbols/error.h"
#include "symbols/module/exports.h"

#define OLDEST 9
#define FIRST_SELF_DESCRIBED 13
#define NEWEST 14
#define WORD_BYTES 8
#define TYPE_BASIC_SIZE 32
/* Where `_Py_DebugOffsets` has these, in words. */
#define TABLE_VERSION 1
#define TABLE_FREE_THREADED 2
/* Beyond a string's header for ASCII: the length and address of its UTF-8 form. */
#define UTF8_FIELD_BYTES 16

#define FRAME_OBJECTS(instruction)                                                                           \
	{                                                                                                        \
		.frames = PYTHON_FRAME_OBJECTS, .first_interpreter = 32, .first_thread = 8, .next_thread = 8,        \
		.thread_id = 176, .thread_frame = 24, .frame_previous = 24, .frame_code = 32,                        \
		.frame_instruction = (instruction), .code_name = 112, .code_file = 104, .code_lines = 120,           \
		.code_first_line = 40, .code_instructions = 176, .ascii_characters = 48, .other_characters = 72      \
	}

/* `code_instructions` is also the size of a code object's fixed part, which its type confirms. */
static const struct python_layout KNOWN[FIRST_SELF_DESCRIBED - OLDEST] = {
	FRAME_OBJECTS(104),
	FRAME_OBJECTS(96),
	{.frames = PYTHON_MARKED_FRAMES,
     .first_interpreter = 40,
     .first_thread = 16,
     .next_thread = 8,
     .thread_id = 152,
     .thread_frame = 56,
     .frame_in_holder = 1 + 8,
     .frame_previous = 48,
     .frame_code = 32,
     .frame_instruction = 56,
     .frame_mark = 68,
     .code_name = 128,
     .code_file = 112,
     .code_lines = 136,
     .code_first_line = 72,
     .code_instructions = 184,
     .ascii_characters = 48,
     .other_characters = 72},
	{.frames = PYTHON_SHIM_FRAMES,
     .first_interpreter = 40,
     .first_thread = 72,
     .next_thread = 8,
     .thread_id = 136,
     .thread_frame = 56,
     .frame_in_holder = 1 + 0,
     .frame_previous = 8,
     .frame_code = 0,
     .frame_instruction = 56,
     .frame_mark = 70,
     .code_name = 128,
     .code_file = 112,
     .code_lines = 136,
     .code_first_line = 68,
     .code_instructions = 192,
     .ascii_characters = 40,
     .other_characters = 56},
};

/* Where `_Py_DebugOffsets` has each field, in words. Every minor version orders it anew. */
#define FIELD(name, ...)                                                                                     \
	{                                                                                                        \
		offsetof(struct python_layout, name),                                                                \
		{                                                                                                    \
			__VA_ARGS__                                                                                      \
		}                                                                                                    \
	}
static const struct {
	size_t offset;
	uint8_t word[NEWEST - FIRST_SELF_DESCRIBED + 1];
} DESCRIBED[] = {
	FIELD(first_interpreter, 5, 5),  FIELD(next_interpreter, 8, 8),  FIELD(first_thread, 9, 9),
	FIELD(next_thread, 21, 24),      FIELD(thread_frame, 23, 26),    FIELD(thread_id, 24, 27),
	FIELD(frame_previous, 29, 32),   FIELD(frame_code, 30, 33),      FIELD(frame_instruction, 31, 34),
	FIELD(frame_mark, 33, 36),       FIELD(code_file, 35, 40),       FIELD(code_name, 37, 42),
	FIELD(code_lines, 38, 43),       FIELD(code_first_line, 39, 44), FIELD(code_instructions, 43, 48),
	FIELD(ascii_characters, 70, 80),
};

const struct python_layout *python_known_layout(unsigned minor)
{
	return minor >= OLDEST && minor < FIRST_SELF_DESCRIBED ? &KNOWN[minor - OLDEST] : NULL;
}

/* 0 if the file has no such word. */
static uint64_t word_at(Module *module, uint64_t address)
{
	size_t available = 0;
	const uint8_t *bytes = module_bytes(module, address, &available);
	uint64_t word = 0;

	if (bytes && available >= sizeof word)
		memcpy(&word, bytes, sizeof word);
	return word;
}

/* As PY_VERSION_HEX has it. Before 3.11 only the functions that a version added tell it. */
static uint64_t read_version(Module *module)
{
	uint64_t address = exports_find(module, "Py_Version");

	if (address)
		return word_at(module, address);
	return exports_find(module, "Py_NewRef")         ? 0x030a0000
	       : exports_find(module, "PyFrame_GetCode") ? 0x03090000
	                                                 : 0;
}

static bool read_described(Module *module, uint64_t runtime, uint64_t version, struct python_layout *layout)
{
	unsigned column = (version >> 16 & 0xff) - FIRST_SELF_DESCRIBED;
	uint64_t cookie = word_at(module, runtime);

	*layout = (struct python_layout){.frames = PYTHON_SHIM_FRAMES};
	for (size_t i = 0; i < G_N_ELEMENTS(DESCRIBED); i++) {
		uint32_t value =
			(uint32_t)word_at(module, runtime + (uint64_t)DESCRIBED[i].word[column] * WORD_BYTES);

		memcpy((char *)layout + DESCRIBED[i].offset, &value, sizeof value);
	}
	layout->other_characters = layout->ascii_characters + UTF8_FIELD_BYTES;
	return memcmp(&cookie, "xdebugpy", sizeof cookie) == 0 &&
	       word_at(module, runtime + (uint64_t)TABLE_VERSION * WORD_BYTES) == version &&
	       !word_at(module, runtime + (uint64_t)TABLE_FREE_THREADED * WORD_BYTES);
}

/* More than PYTHON_OBJECT_BYTES for any offset beyond that, however large. */
static uint32_t bytes_covering(uint32_t one, uint32_t two, uint32_t three, uint32_t four)
{
	uint32_t first = MAX(one, two), second = MAX(three, four), last = MAX(first, second);

	return MIN(last, PYTHON_OBJECT_BYTES) / WORD_BYTES * WORD_BYTES + WORD_BYTES;
}

/* The sizes that the file's own types give are the second witness. */
static bool agrees_with_types(Module *module, const struct python_layout *layout)
{
	uint64_t text_type = exports_find(module, "PyUnicode_Type");

	return layout->runtime && layout->code_type && text_type &&
	       word_at(module, layout->code_type + TYPE_BASIC_SIZE) == layout->code_instructions &&
	       word_at(module, text_type + TYPE_BASIC_SIZE) == layout->other_characters + WORD_BYTES &&
	       MAX(layout->frame_bytes, layout->code_bytes) <= PYTHON_OBJECT_BYTES &&
	       layout->thread_id < PYTHON_OBJECT_BYTES &&
	       MAX(layout->next_thread, layout->thread_frame) < layout->thread_id;
}

static uint64_t first_code_address(Module *module)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(module_elf(module), i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			return segment.p_vaddr;
	return 0;
}

bool python_read_layout(Module *module, struct python_layout *layout, unsigned *minor, GError **error)
{
	uint64_t runtime = exports_find(module, "_PyRuntime"), version = read_version(module);
	bool is_described = true;

	*minor = version >> 16 & 0xff;
	if (version >> 24 != 3 || *minor < OLDEST || *minor > NEWEST)
		return refuse(error, ERROR_UNSUPPORTED, "it is no Python from 3.%d to 3.%d", OLDEST, NEWEST);
	if (python_known_layout(*minor))
		*layout = *python_known_layout(*minor);
	else
		is_described = read_described(module, runtime, version, layout);
	layout->runtime = runtime;
	layout->first_code = first_code_address(module);
	layout->code_type = exports_find(module, "PyCode_Type");
	layout->frame_bytes = bytes_covering(layout->frame_previous, layout->frame_code,
	                                     layout->frame_instruction, layout->frame_mark);
	layout->code_bytes =
		bytes_covering(layout->code_name, layout->code_file, layout->code_lines, layout->code_first_line);
	return (is_described && agrees_with_types(module, layout)) ||
	       refuse(error, ERROR_UNSUPPORTED,
	              "it is a build of Python 3.%u with another layout, such as a free-threaded one", *minor);
}
