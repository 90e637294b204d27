#include "tests/support/nginx.h"

#include "tests/support/files.h"
#include "tests/support/redis.h"

#define CONFIGURATION                                                                                        \
	"daemon off; worker_processes 1; pid nginx.pid; error_log stderr notice;\n"                              \
	"events {}\n"                                                                                            \
	"http {\n"                                                                                               \
	"  access_log off; gzip on; gzip_min_length 1;\n"                                                        \
	"  client_body_temp_path spool; proxy_temp_path spool; fastcgi_temp_path spool;\n"                       \
	"  uwsgi_temp_path spool; scgi_temp_path spool;\n"                                                       \
	"  server { listen 127.0.0.1:%s; root site; }\n"                                                         \
	"}\n"

Nginx nginx_start(void)
{
	const char *port = free_port();
	scratch_write("nginx/site/index.html", "<h1>A page</h1>\n");
	const char *configuration = scratch_write("nginx/nginx.conf", textf(CONFIGURATION, port));
	Nginx nginx = {.url = textf("http://127.0.0.1:%s/", port)};
	nginx.master = child_start(ARGV(private_copy_as("nginx", "nginx/nginx"), "-p", scratch_path("nginx"),
	                                "-c", configuration, "-e", "stderr"),
	                           NULL);
	nginx.worker =
		(pid_t)g_ascii_strtoll(child_wait_for_err(nginx.master, "start worker process (\\d+)\\n"), NULL, 10);
	return nginx;
}

Child *nginx_load(Nginx nginx, int seconds)
{
	return child_start(ARGV("wrk", "-t", "1", "-c", "4", "-d", textf("%d", seconds), "-H",
	                        "Accept-Encoding: gzip", nginx.url),
	                   NULL);
}
