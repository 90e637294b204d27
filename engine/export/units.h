/* Figures as people read them: three significant digits and a unit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `units_count(n).text` can be an argument of printf. */
typedef struct {
	char text[24];
} Figure;

/* Every digit. */
Figure units_exact(uint64_t count);
/* 999, 1.00k, 48.2k, 212M: at most 5 columns. */
Figure units_count(uint64_t count);
/* A count over a time, as so many a second: 0, 0.50, 12.5, 48.2k. At most 5 columns; 0 over no time. */
Figure units_rate(uint64_t count, uint64_t elapsed_ns);
/* 850ns, 1.10µs, 212ms, 4.00s, 12m05s, 3h07m: at most 6 columns. Spells "us" outside a UTF-8 locale. */
Figure units_duration(uint64_t ns);
/* 512B, 1.50KiB, 212MiB: at most 7 columns. */
Figure units_bytes(uint64_t bytes);
/* 0%, <0.1%, 6.3%, 63.0%, 99.9%, 100%: at most 5 columns. Only the whole is 100%, and only nothing is 0%. */
Figure units_share(uint64_t part, uint64_t whole);
/* +12%, -3.4%, x25, 0%, "new" from nothing, "gone" to nothing: at most 6 columns. */
Figure units_change(double before, double after);
/* 0.42%, 18.0%, 140%: a share that is no ratio of counts, such as a probe's cost. */
Figure units_percent(double share);
/* 2026-03-01 14:05:09, in the local time zone, from nanoseconds since 1970. */
Figure units_date_and_time(uint64_t unix_ns);
/* With a ~ before it if it is an estimate. */
Figure units_marked(Figure figure, bool is_estimate);
/* The same as units_exact() and units_duration(), for a number that may be negative. */
Figure units_signed(int64_t number);
Figure units_signed_duration(int64_t ns);
