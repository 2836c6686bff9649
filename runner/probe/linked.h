/*
 * Loads the setting `library` with its own build's libraries, whatever its RUNPATH and
 * LD_LIBRARY_PATH say. Both glibc and Bionic take a loaded library for any later need of its
 * soname.
 *
 *   linked PATH              what the library needs, each after its own needs
 *   linked_by_plug_in PATH   the same for its plug-ins
 *   plug_in_folder PATH      for the back end: each folder that holds plug-ins
 */
#ifndef PERFGATE_RUNNER_PROBE_LINKED_H
#define PERFGATE_RUNNER_PROBE_LINKED_H

#include "base/error.h"
#include "runner/probe/settings.h"

/* The library's handle, or NULL with the cause in dlerror(). Nothing is ever unloaded. */
void *linked_open(void);

/* Fails if a stranger has taken the name of one of those, as it can where the soname differs. */
bool linked_check(struct error *error);

#endif
