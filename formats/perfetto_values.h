/* What the recorder that writes Perfetto traces and the reader of them must agree on. */
#ifndef PERFGATE_FORMATS_PERFETTO_VALUES_H
#define PERFGATE_FORMATS_PERFETTO_VALUES_H

enum { PERFETTO_SLICE_BEGIN = 1, PERFETTO_SLICE_END = 2, PERFETTO_COUNTER = 4 };
enum { PERFETTO_STATE_CLEARED = 1, PERFETTO_NEEDS_STATE = 2 };
enum { PERFETTO_UNIT_NS = 1 };

/* A thread's state as it leaves a CPU. These three mean the same in every kernel. */
enum { KERNEL_STATE_RUNNABLE = 0, KERNEL_STATE_SLEEPING = 1, KERNEL_STATE_DEAD = 0x10 };

/* The high half of the UUID of every excerpt. */
#define EXCERPT_UUID_HALF 0x7065726667617465

/* The kernel's number for a thread that nobody has reniced. A viewer takes 0 for real time. */
enum { KERNEL_USUAL_PRIORITY = 120 };

/* Names in the traces that perfgate records on a host. */
#define HOST_INFERENCE_SLICE "perfgate::inference"
#define HOST_LOADING_SLICE "perfgate::load"
#define HOST_RUNNING_COUNTER "schedstat.running_ns"
#define HOST_WAITING_COUNTER "schedstat.waiting_ns"

/*
 * Stands for whichever thread displaced ours, which is unknown without root. No real thread has
 * this id.
 */
enum { HOST_UNKNOWN_TID = 1 << 22 };
/* All the processes of other jobs and users, which a trace does not name. */
enum { HOST_OTHERS_PID = HOST_UNKNOWN_TID + 1 };

#endif
