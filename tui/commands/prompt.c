#include "tui/commands/prompt.h"

#include "tui/commands/prompt_history.h"
#include "tui/views/views.h"

#include <curses.h>
#include <readline/history.h>
#include <readline/readline.h>
#include <stdlib.h>

#define CANDIDATE_LINES 6
#define LINE_BYTES_MAX 4096

struct Prompt {
	Console *console;
	PromptKind kind;
	FILE *nowhere;
	const char *queue; /* the bytes that readline is yet to take */
	bool finished;
	char *line; /* once finished; NULL if the prompt was abandoned */

	Completion completion; /* of the last Tab, until another key is pressed */
	bool is_repeating;     /* that Tab, now that the engine has answered */
	int word_start;
	int candidate; /* that Tab has cycled to, or -1 */
};

/* The prompt that was opened last. Readline's hooks take no argument. */
static Prompt *the_prompt;

static int give_byte(G_GNUC_UNUSED FILE *stream)
{
	return *the_prompt->queue ? (unsigned char)*the_prompt->queue++ : EOF;
}

static int has_bytes(void)
{
	return *the_prompt->queue != '\0';
}

static void skip_redisplay(void)
{
}

static void take_line(char *line)
{
	the_prompt->finished = true;
	the_prompt->line = line;
	rl_callback_handler_remove();
}

Prompt *prompt_new(Console *console)
{
	Prompt *prompt = g_new0(Prompt, 1);
	prompt->console = console;
	prompt->queue = "";
	return prompt;
}

/* Put off until the first prompt, so that the first screen need not wait for it. */
static void start_readline(Prompt *prompt)
{
	prompt->nowhere = fopen("/dev/null", "r+e");
	rl_instream = rl_outstream = prompt->nowhere;
	rl_readline_name = "probetop";
	rl_catch_signals = rl_catch_sigwinch = rl_change_environment = 0;
	rl_prep_term_function = NULL;
	rl_deprep_term_function = NULL;
	rl_getc_function = give_byte;
	rl_input_available_hook = has_bytes;
	rl_redisplay_function = skip_redisplay;
	rl_inhibit_completion = true;
	rl_initialize();
	rl_bind_keyseq("\\e[3~", rl_delete);
}

static void close_prompt(Prompt *prompt)
{
	if (prompt->kind != PROMPT_CLOSED && !prompt->finished) {
		rl_callback_sigcleanup();
		rl_free_undo_list();
		rl_callback_handler_remove();
	}
	completion_clear(&prompt->completion);
	prompt->kind = PROMPT_CLOSED;
}

void prompt_free(Prompt *prompt)
{
	close_prompt(prompt);
	g_clear_pointer(&prompt->nowhere, fclose);
	g_free(prompt);
}

void prompt_open(Prompt *prompt, PromptKind kind, const char *text)
{
	the_prompt = prompt;
	if (!prompt->nowhere)
		start_readline(prompt);
	close_prompt(prompt);
	prompt->kind = kind;
	prompt->finished = false;
	rl_callback_handler_install(kind == PROMPT_SEARCH ? "/" : ":", take_line);
	using_history();
	rl_insert_text(text);
}

PromptKind prompt_kind(const Prompt *prompt)
{
	return prompt->kind;
}

static void replace_word(const Prompt *prompt, const char *text)
{
	rl_delete_text(prompt->word_start, rl_point);
	rl_point = prompt->word_start;
	rl_insert_text(text);
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void complete(Prompt *prompt, bool backwards);

/* Unless the user has typed on meanwhile. */
static void complete_again(Console *console, void *typed)
{
	Prompt *prompt = console->prompt;
	if (prompt->kind != PROMPT_COMMAND || !prompt->completion.awaited ||
	    !g_str_has_prefix(rl_line_buffer, typed))
		return;
	prompt->is_repeating = true;
	complete(prompt, false);
	prompt->is_repeating = false;
}

/* The first Tab adds what all candidates share and lists them; later ones go through them. */
static void complete(Prompt *prompt, bool backwards)
{
	Completion *completion = &prompt->completion;
	if (completion->count > 1 && !completion->awaited) {
		int count = (int)completion->candidates->len;
		prompt->candidate =
			backwards ? (MAX(prompt->candidate, 0) + count - 1) % count : (prompt->candidate + 1) % count;
		replace_word(prompt, completion->candidates->pdata[prompt->candidate]);
		return;
	}
	g_autofree char *typed = g_strndup(rl_line_buffer, rl_point);
	completion_clear(completion);
	completion_init(completion, typed);
	command_complete(prompt->console, completion);
	prompt->word_start = (int)(completion->word - typed);
	prompt->candidate = -1;
	completion->word = NULL;
	g_ptr_array_sort(completion->candidates, compare_texts);
	if (completion->awaited && !prompt->is_repeating)
		console_after(prompt->console,
		              (TicketCallback){completion->awaited, complete_again, g_strdup(typed), g_free});
	else if (completion->count > 0)
		replace_word(prompt, completion->common->str);
}

static const char *special_key_bytes(Key key)
{
	static const struct {
		int code;
		const char *bytes;
	} known[] = {{KEY_UP, "\033[A"},   {KEY_DOWN, "\033[B"}, {KEY_RIGHT, "\033[C"}, {KEY_LEFT, "\033[D"},
	             {KEY_HOME, "\033[H"}, {KEY_END, "\033[F"},  {KEY_DC, "\033[3~"}};
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		if (key == SPECIAL_KEY(known[i].code))
			return known[i].bytes;
	return "";
}

static void edit(Prompt *prompt, const Input *input)
{
	char bytes[8] = "\033";
	Key key = input->kind == INPUT_PASTED && g_unichar_iscntrl(input->key) ? ' ' : input->key;
	if (key_is_special(key)) {
		prompt->queue = special_key_bytes(key);
	} else if ((key < 0x80 || MB_CUR_MAX > 1) && (rl_end < LINE_BYTES_MAX || g_unichar_iscntrl(key))) {
		g_unichar_to_utf8(key, bytes + 1);
		prompt->queue = input->with_alt ? bytes : bytes + 1;
	}
	while (*prompt->queue && !prompt->finished)
		rl_callback_read_char();
	prompt->queue = "";
}

static bool move_while_searching(Prompt *prompt, Key key)
{
	static const struct {
		Key key;
		Motion motion;
	} keys[] = {{SPECIAL_KEY(KEY_UP), MOTION_UP},         {CONTROL_KEY('p'), MOTION_UP},
	            {SPECIAL_KEY(KEY_DOWN), MOTION_DOWN},     {CONTROL_KEY('n'), MOTION_DOWN},
	            {SPECIAL_KEY(KEY_PPAGE), MOTION_PAGE_UP}, {SPECIAL_KEY(KEY_NPAGE), MOTION_PAGE_DOWN}};
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (keys[i].key == key) {
			pane_move(console_active_pane(prompt->console), keys[i].motion);
			return true;
		}
	}
	return key == '\t';
}

static void conclude(Prompt *prompt)
{
	g_autofree char *line = g_steal_pointer(&prompt->line);
	PromptKind kind = prompt->kind;
	close_prompt(prompt);
	if (kind == PROMPT_SEARCH) {
		pane_search(pane_innermost(prompt->console->focus), line);
	} else if (line) {
		prompt_history_remember(g_strstrip(line));
		command_obey(prompt->console, line);
	}
}

static bool abandons(const Input *input)
{
	bool erases_nothing = input->key == BACKSPACE_KEY && rl_end == 0 && !RL_ISSTATE(RL_STATE_ISEARCH);
	return input->kind == INPUT_KEY && (input->key == ESCAPE_KEY || input->key == CONTROL_KEY('c') ||
	                                    input->key == CONTROL_KEY('g') || erases_nothing);
}

void prompt_feed(Prompt *prompt, const Input *input)
{
	bool typed = input->kind == INPUT_KEY;
	if (typed && prompt->kind == PROMPT_SEARCH && move_while_searching(prompt, input->key))
		return;
	if (typed && (input->key == '\t' || input->key == SPECIAL_KEY(KEY_BTAB))) {
		complete(prompt, input->key != '\t');
		return;
	}
	completion_clear(&prompt->completion);
	if (abandons(input)) {
		conclude(prompt);
		return;
	}
	edit(prompt, input);
	if (prompt->finished)
		conclude(prompt);
	else if (prompt->kind == PROMPT_SEARCH)
		pane_search(pane_innermost(prompt->console->focus), rl_line_buffer);
}

static void draw_candidates(const Prompt *prompt, Area above)
{
	const GPtrArray *candidates = prompt->completion.candidates;
	int width = 0;
	for (guint i = 0; i < candidates->len; i++)
		width = MAX(width, text_width(candidates->pdata[i]) + 2);
	width = MAX(MIN(width, above.width - 1), 1);
	int across = MAX((above.width - 1) / width, 1);
	int lines = MIN(((int)candidates->len + across - 1) / across, MIN(CANDIDATE_LINES, above.height - 1));
	int index = MAX(prompt->candidate, 0) / (across * lines) * (across * lines);
	Area area = {above.x, above.y + above.height - lines - 1, above.width, lines + 1};

	Pen rule = area_take_line(&area);
	pen_fill(&rule, STYLE_BORDER, "─");
	pen_skip(&rule, 1);
	pen_format(&rule, STYLE_DIM, " %zu completions ", prompt->completion.count);
	while (area.height > 0) {
		Pen line = area_take_line(&area);
		pen_fill(&line, STYLE_TEXT, " ");
		pen_skip(&line, 1);
		for (int i = 0; i < across && index < (int)candidates->len; i++, index++) {
			Pen cell = pen_take(&line, width);
			cell.backdrop = index == prompt->candidate ? STYLE_SELECTED : STYLE_TEXT;
			pen_write(&cell, STYLE_TEXT, candidates->pdata[index]);
		}
	}
}

static void draw_usage(const Console *console, Pen *line)
{
	const char *argument;
	const Command *command = command_find(console, rl_line_buffer, &argument, NULL);
	if (!command || *argument)
		return;
	pen_skip(line, g_str_has_suffix(rl_line_buffer, " ") ? 0 : 1);
	pen_format(line, STYLE_DIM, "%s  %s", command->arguments ?: "", command->help);
}

int prompt_draw(Prompt *prompt, Area area)
{
	area.height--;
	if (prompt->completion.count > 1 && !prompt->completion.awaited)
		draw_candidates(prompt, area);
	Pen line = {.x = area.x, .y = area.y + area.height, .end = area.x + area.width};
	pen_fill(&line, STYLE_TEXT, " ");
	pen_write(&line, STYLE_KEY, rl_display_prompt);

	g_autofree char *before_cursor = g_strndup(rl_line_buffer, rl_point);
	int hidden = MAX(text_width(before_cursor) - pen_room(&line) + 2, 0);
	int cursor = line.x + text_width(text_skip_columns(before_cursor, hidden));
	pen_write(&line, STYLE_TEXT, text_skip_columns(rl_line_buffer, hidden));
	if (prompt->kind == PROMPT_COMMAND)
		draw_usage(prompt->console, &line);
	return cursor;
}
