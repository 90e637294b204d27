/* What each finding means, and how the user is told. */
#include "engine/links/inspection.h"

bool finding_is_temporary(Finding finding)
{
	return finding >= FINDING_LOADING && finding <= FINDING_FILE_OPEN_FOR_WRITING;
}

bool finding_bars_link(Finding finding)
{
	return finding >= FINDING_LOADING && finding <= FINDING_FILE_OVERWRITTEN;
}

char *finding_describe(Finding finding, uint32_t pid)
{
	/* The texts that name the process follow "process PID". */
	static const struct {
		bool names_process;
		const char *text;
	} texts[FINDINGS] = {
		[FINDING_NO_BREAKPOINT] = {true,
	                               "got no breakpoint, so its calls are not seen: it runs another copy of "
	                               "the file, as after a change on an overlay. Restart it"},
		[FINDING_SEMAPHORE_DOWN] = {true,
	                                "has not had the marker's semaphore raised, so it skips the marker"},
		[FINDING_WRITABLE] = {true, "keeps this code writable, and the kernel puts no breakpoint there"},
		[FINDING_SHARED] = {true,
	                        "runs this code from shared memory, and the kernel puts no breakpoint there"},
		[FINDING_MOVED] = {true, "has moved this code to anonymous or huge pages, where it cannot be probed"},
		[FINDING_LOADING] =
			{false, "a process gets it only after loading its file, so the first hits may be missing"},
		[FINDING_MAY_COPY] = {true,
	                          "may copy its own code as it starts, which a breakpoint would make fatal, so "
	                          "calls in its first five seconds are not counted"},
		[FINDING_FILE_OPEN_FOR_WRITING] = {false, "the probe was out while its file was open for writing"},
		[FINDING_NEEDS_PROCESS] = {false, "the linker's layout lets its semaphore be raised only in a known "
	                                      "process: give one with -p, or a command"},
		[FINDING_MAY_COPY_ANY_TIME] = {false,
	                                   "its program may copy its own code as it starts, which a "
	                                   "breakpoint would make fatal: give a process with -p, or a command"},
		[FINDING_SHADOW_STACK] = {true,
	                              "has a shadow stack, and before Linux 7.2 a probe on a call would kill it"},
		[FINDING_FOREIGN_BREAKPOINT] = {true, "has a breakpoint of a debugger's, or of its own, on this "
	                                          "instruction, which a probe would take away"},
		[FINDING_PATCHED] = {true,
	                         "has other code here than its file has, such as a hook or a live patch, so it "
	                         "is not probed there"},
		[FINDING_FILE_OVERWRITTEN] = {false,
	                                  "its file has been overwritten, and the old build is not probed"},
		[FINDING_BREAKPOINT_LOST] = {true,
	                                 "lost the breakpoint when its code was reloaded or rewritten; it is "
	                                 "back, but calls in between are missing"},
		[FINDING_MADE_WRITABLE] = {true, "made this code writable, so it may have overwritten the probe"},
		[FINDING_LINK_REFUSED] = {true, "could not be given the probe"},
	};

	if (texts[finding].names_process)
		return g_strdup_printf("process %u %s", pid, texts[finding].text);
	return g_strdup(texts[finding].text);
}
