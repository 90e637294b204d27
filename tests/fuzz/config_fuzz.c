#include "tui/config.h"
#include "tui/core/reference.h"
#include "tui/wiring.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Console) console = console_new(&(EngineSettings){0});
	config_apply(console, (const char *)data, size, "config");
	g_array_unref(reference_list(console));
	return 0;
}
