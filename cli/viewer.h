/* The two ways to get a trace into the Perfetto UI: served to it, or held by a trace processor. */
#ifndef PERFGATE_CLI_VIEWER_H
#define PERFGATE_CLI_VIEWER_H

#include "base/error.h"

#include <stdint.h>

#define PERFETTO_UI "https://ui.perfetto.dev"

/* The only port on this machine that the UI's content policy lets it reach. */
enum { PERFETTO_PORT = 9001 };

/* Holds the port from the start, so that a busy one is known before a long read. */
struct viewer {
    char *ui;     /* its address, with no slash at the end */
    char *origin; /* the scheme, host and port of that */
    uint16_t port;
    int listener;
    bool starts_browser;
};

/* Release it even on failure. */
bool viewer_init(struct viewer *viewer, const char *ui, uint16_t port, bool starts_browser,
                 struct error *error);
void viewer_release(struct viewer *viewer);

/* Returns once the browser has the file, or on Ctrl-C. */
bool viewer_serve(struct viewer *viewer, int file, const char *name, struct error *error);

/* Runs until Ctrl-C. */
bool viewer_run_processor(struct viewer *viewer, const char *program, const char *trace_path,
                          struct error *error);

#endif
