#include "engine/system/cause.h"

#include <errno.h>
#include <glib.h>

const char *cause_describe(int number)
{
	if (number == EMFILE)
		return "probetop has run out of file descriptors; raise the hard limit (ulimit -Hn)";
	if (number == ENFILE)
		return "the machine has run out of file descriptors; raise the sysctl fs.file-max";
	return g_strerror(number);
}
