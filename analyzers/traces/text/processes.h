/* systrace's PROCESS DUMP: the output of ps, once for processes and once for threads. */
#ifndef PERFGATE_ANALYZERS_TRACES_TEXT_PROCESSES_H
#define PERFGATE_ANALYZERS_TRACES_TEXT_PROCESSES_H

#include "analyzers/traces/kernel.h"

enum process_table { TABLE_NONE, TABLE_PROCESSES, TABLE_THREADS };

/* Read a line of it; `table` says which of the two has begun. False if it is no such line. */
bool ftrace_read_process_table(struct kernel_events *kernel, enum process_table *table,
                               struct span line);

#endif
