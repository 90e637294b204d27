#include "engine/kernel/causes.h"

#include <errno.h>
#include <glib.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "engine/system/procfs.h"

static bool file_has(const char *path, const char *part)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, part);
}

/* False too where the configuration cannot be read. */
static bool is_built_without(const char *release, const char *option)
{
	g_autofree char *installed = g_strconcat("/boot/config-", release, NULL);
	g_autofree char *wanted = g_strdup_printf("CONFIG_%s=y\n", option);
	gzFile configuration = gzopen("/proc/config.gz", "re") ?: gzopen(installed, "re");
	char line[256];
	bool found = false;

	if (!configuration)
		return false;
	while (!found && gzgets(configuration, line, sizeof(line)))
		found = g_str_equal(line, wanted);
	gzclose(configuration);
	return !found;
}

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static const char *lack_of_privilege(void)
{
	if (!has_capability(CAP_SYS_ADMIN) && geteuid() != 0)
		return "this user lacks the privileges: run probetop with sudo";
	if (!has_capability(CAP_SYS_ADMIN))
		return "root lacks CAP_SYS_ADMIN here: start the container with --privileged or --cap-add SYS_ADMIN";
	if (access("/proc/self/uid_map", F_OK) == 0 && !file_has("/proc/self/uid_map", " 4294967295"))
		return "root in a user namespace may not trace: run probetop on the host, or in a container that is "
			   "not rootless";
	return NULL;
}

static const char *cause_of_refusal(void)
{
	if (lack_of_privilege())
		return lack_of_privilege();
	if (prctl(PR_GET_SECCOMP) > 0)
		return "a seccomp filter may forbid it: start the container with --security-opt seccomp=unconfined";
	return "the kernel forbids it even to root, by a security module or a policy of its own: ask whoever "
		   "runs this machine";
}

char *cause_of_age(const Needs *needs)
{
	struct utsname system = {0};

	uname(&system);
	if (strverscmp(system.release, needs->since) >= 0)
		return NULL;
	return g_strdup_printf("Linux %s is too old: use %s or later", system.release, needs->since);
}

char *cause_of(int failure, const Needs *needs)
{
	char *age = cause_of_age(needs);
	struct utsname system = {0};

	if (age)
		return age;
	uname(&system);
	for (const char *const *option = needs->options; *option; option++)
		if (is_built_without(system.release, *option))
			return g_strdup_printf("this kernel was built without CONFIG_%s: use one that has it", *option);
	if (file_has("/sys/kernel/security/lockdown", "[confidentiality]"))
		return g_strdup("the kernel is locked down for confidentiality: boot it with lockdown=integrity");
	if (failure == EPERM || failure == EACCES)
		return g_strdup(cause_of_refusal());
	if (needs->needs_ftrace && procfs_read_setting("/proc/sys/kernel/ftrace_enabled") == 0)
		return g_strdup("ftrace is switched off: run sysctl kernel.ftrace_enabled=1");

	g_autofree char *options = g_strjoinv(" and CONFIG_", (char **)needs->options);

	return g_strdup_printf("this kernel does not support it: use one with CONFIG_%s", options);
}

char *cause_of_hidden_addresses(void)
{
	if (access("/proc/kallsyms", F_OK) != 0)
		return g_strdup("this kernel was built without CONFIG_KALLSYMS: use one that has it");
	if (procfs_read_setting("/proc/sys/kernel/kptr_restrict") >= 2)
		return g_strdup("kernel addresses are hidden from everyone: run sysctl kernel.kptr_restrict=1");
	if (geteuid() == 0 && !has_capability(CAP_SYSLOG))
		return g_strdup(
			"root lacks CAP_SYSLOG here: start the container with --privileged or --cap-add SYSLOG");
	return g_strdup(cause_of_refusal());
}
