/* The commands and settings that belong to no one view. Each list ends with one that has no name. */
#pragma once

#include "tui/core/command.h"

extern const Command probing_commands[];
extern const Command value_commands[];
extern const Command target_commands[];
extern const Command result_commands[];
extern const Command history_commands[];
extern const Command file_commands[];
extern const Command navigation_commands[];
extern const Command setting_commands[];

extern const Setting common_settings[];
