/* Compilers other than this machine's, for the programs in tests/matrix/. */
#pragma once

/*
 * The path of a command of a toolchain that tests/matrix/toolchain knows: toolchain_command("go-newest",
 * "go"). The first use downloads it. If it cannot be downloaded, the test is skipped.
 */
const char *toolchain_command(const char *toolchain, const char *command);
/* The same for any such script of the checkout: the folder that it prints for a name. */
const char *downloaded_folder(const char *script, const char *name);
