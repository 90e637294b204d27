/* Any bytes serve as a line table, a string, a stack and an interpreter's file. */
#include "engine/interpreters/code_text.h"
#include "engine/interpreters/python_layout.h"
#include "engine/interpreters/python_lines.h"
#include "engine/interpreters/weaving.h"
#include "tests/fuzz/elf.h"

static void read_lines(const uint8_t *data, size_t size)
{
	InterpretedCode code = {.first_line = size % 2 ? UINT32_MAX : 1, .lines = data, .lines_length = size};

	for (unsigned minor = 9; minor <= 11; minor++)
		for (int32_t instruction = 0; instruction < INTERPRETED_POSITIONS; instruction = instruction * 8 + 1)
			python_line_at(minor, &code, instruction);
}

static void read_text(const uint8_t *data, size_t size)
{
	struct code_text text = {};

	memcpy(&text, data, MIN(size, sizeof text));
	text.width %= 8;

	g_autofree char *shown = code_text_read(&text);

	check_displayable(shown);
}

/* A byte describes each frame. None may be lost or moved among its own kind, but the interpreter's own. */
static void weave(const uint8_t *data, size_t size, bool keeps_native)
{
	struct stack_record stack = {
		.depth = MIN(size, FRAMES_MAX), .end = data[0] % 2, .is_sample = data[0] & 2};
	uint32_t native_depth = MIN(data[size - 1], stack.depth), next_native = 0,
			 next_interpreted = native_depth;
	NativeRole roles[FRAMES_MAX] = {};
	g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	for (uint32_t i = 0; i < stack.depth; i++) {
		roles[i] = data[i] % (NATIVE_AWAITS_LOCK + 1);
		stack.frames[i] =
			i < native_depth ? i : INTERPRETED_TAG | (data[i] & 1) * INTERPRETED_ENDS_RUN | data[i] >> 1;
	}
	weave_by_roles(roles, &stack, 0, keeps_native, words);
	for (guint i = 0; i < words->len; i++) {
		uint64_t word = g_array_index(words, uint64_t, i);

		if (IS_INTERPRETED(word) ? word != stack.frames[next_interpreted++] : word < next_native)
			abort();
		next_native = IS_INTERPRETED(word) ? next_native : (uint32_t)word + 1;
	}
	if (next_interpreted != stack.depth || (keeps_native && words->len != stack.depth))
		abort();
}

/* Of a layout that is accepted, each field lies in what the kernel side reads of its object. */
static void read_layout(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	int fd = memfd_create("python", MFD_CLOEXEC);
	struct python_layout layout;
	unsigned minor;

	if (write(fd, data, size) != (ssize_t)size)
		abort();

	g_autoptr(Module) module = module_open_fd(fd, "/nowhere/python", NULL, &error);

	if (!module || !python_read_layout(module, &layout, &minor, &error))
		check_displayable(error->message);
	else if (layout.frame_bytes > PYTHON_OBJECT_BYTES || layout.code_bytes > PYTHON_OBJECT_BYTES ||
	         layout.frame_code >= layout.frame_bytes || layout.frame_previous >= layout.frame_bytes ||
	         layout.code_name >= layout.code_bytes || layout.code_lines >= layout.code_bytes)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0)
		return 0;
	read_lines(data, size);
	read_text(data, size);
	weave(data, size, size % 2);
	read_layout(data, size);
	return 0;
}
