/* What the kernel says about a process, read without probetop's help. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The letter that ps shows; 'X' if there is no such process. */
char process_state(pid_t pid);
bool process_alive(pid_t pid);
/* 0 if it has none. */
pid_t process_first_child(pid_t pid);
/* The first number on a line of /proc/PID/status, such as "VmRSS" or "Threads". */
long process_status_number(pid_t pid, const char *key);
/* How many bytes of the executable's code differ from its file: more than none while it is probed. */
long process_patched_bytes(pid_t pid);
/* Whether it has a BPF program attached to a user probe, which on older kernels comes after the breakpoint.
 */
bool process_holds_probe_link(pid_t pid);
