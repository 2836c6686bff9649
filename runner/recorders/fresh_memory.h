/* What memory costs the first time that it is touched, which differs tenfold between machines. */
#ifndef PERFGATE_RUNNER_RECORDERS_FRESH_MEMORY_H
#define PERFGATE_RUNNER_RECORDERS_FRESH_MEMORY_H

/* The CPU time to map, touch and give back a mebibyte here. 0 if none can be had. */
double fresh_mebibyte_ns(void);

#endif
