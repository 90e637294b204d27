/* The names of units and containers, from the paths that systemd and each runtime make. */
#include "symbols/cgroups/names.h"
#include "tests/support/support.h"

#define ID "3f2a1b9c0d12e4f5a6b7c8d9e0f1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3"
#define POD_SLICE "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod12ab_34cd.slice"

static void each_manager_has_its_name(UNUSED_STATE)
{
	static const char *const cases[][2] = {
		{"/", "/"},
		{"/system.slice", "/system.slice"},
		{"/system.slice/nginx.service", "nginx.service"},
		{"/system.slice/system-postgresql.slice/postgresql@15-main.service", "postgresql@15-main.service"},
		{"/system.slice/systemd-udevd.service/udev", "systemd-udevd.service/udev"},
		{"/user.slice/user-1000.slice/user@1000.service/app.slice/dbus.service",
	     "user@1000.service/app.slice/dbus.service"},
		{"/system.slice/docker-" ID ".scope", "docker:3f2a1b9c0d12"},
		{"/docker/" ID, "docker:3f2a1b9c0d12"},
		{"/default/" ID, "container:3f2a1b9c0d12"},
		{POD_SLICE "/cri-containerd-" ID ".scope", "containerd:3f2a1b9c0d12"},
		{"/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:" ID,
	     "containerd:3f2a1b9c0d12"},
		{POD_SLICE "/crio-" ID ".scope/container", "crio:3f2a1b9c0d12/container"},
		{POD_SLICE "/crio-conmon-" ID ".scope", "crio-conmon-" ID ".scope"},
		{"/kubepods/burstable/pod12ab-34cd/" ID, "kubernetes:3f2a1b9c0d12"},
		{"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" ID ".scope",
	     "podman:3f2a1b9c0d12"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_string_equal(keep(cgroup_name(cases[i][0]), g_free), cases[i][1]);
}

static void the_whole_of_a_unit_is_its_own_folder(UNUSED_STATE)
{
	assert_string_equal(keep(cgroup_whole("/machine.slice/libpod-" ID ".scope/container"), g_free),
	                    "/machine.slice/libpod-" ID ".scope");
	assert_string_equal(keep(cgroup_whole("/batch/night"), g_free), "/batch/night");
}

static void a_folder_answers_to_what_people_type(UNUSED_STATE)
{
	const char *const typed[] = {"3f2a", ID, "containerd:3f2a1b9c0d12", ("containerd://" ID)};

	for (size_t i = 0; i < G_N_ELEMENTS(typed); i++)
		assert_true(cgroup_answers_to(POD_SLICE "/cri-containerd-" ID ".scope", typed[i]));
	assert_false(cgroup_answers_to("/docker/" ID, "3f"));
	assert_false(cgroup_answers_to("/docker/" ID, "3f2b"));
	assert_false(cgroup_answers_to("/docker/" ID "/inner", "3f2a"));
	assert_false(cgroup_answers_to(POD_SLICE "/crio-conmon-" ID ".scope", "3f2a"));
	assert_true(cgroup_answers_to("/system.slice/nginx.service", "nginx"));
	assert_false(cgroup_answers_to("/system.slice/nginx-debug.service", "nginx"));
	assert_true(cgroup_answers_to(POD_SLICE, "pod:12ab-34cd"));
	assert_true(cgroup_answers_to("/kubepods/burstable/pod12ab-34cd", "pod:12ab-34cd"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_manager_has_its_name),
		TEST(the_whole_of_a_unit_is_its_own_folder),
		TEST(a_folder_answers_to_what_people_type),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
