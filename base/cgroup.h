/*
 * What this process's control groups allow it, as a container's do: version 1 or 2, parents
 * included. Each gives INFINITY for no limit. `root` is put before /proc and /sys; pass "" for the
 * real ones.
 */
#ifndef PERFGATE_BASE_CGROUP_H
#define PERFGATE_BASE_CGROUP_H

/* The quota of CPU time, in CPUs. */
double cgroup_cpus(const char *root);

/* How much more memory it may take. Cached files count as free, since the kernel drops them. */
double cgroup_free_bytes(const char *root);

#endif
