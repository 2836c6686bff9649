/* One Linux board that the user's own ssh reaches. */
#ifndef PERFGATE_RUNNER_TARGETS_SSH_BOARD_H
#define PERFGATE_RUNNER_TARGETS_SSH_BOARD_H

#include "runner/boards/hardware.h"
#include "runner/remote/remote.h"

struct board {
    /* Its facts, from survey.c: model, system, machine, library_path, folder and dropbear. */
    struct remote remote;
    struct hardware hardware;
    struct child master; /* the connection that all calls share */
    char *socket;        /* by which they reach it, in a folder of its own */
    bool was_connected;  /* else a master that has ended still has to say why */
};

/* NULL for a device that stands for no host. */
static inline struct board *board_of(const struct device *device)
{
    return device->state;
}

/* connection.c */
extern const struct link_kind ssh_link;
/* Begin to connect, and do not wait. The connection lasts no longer than the calling thread. */
bool board_connect(struct board *board, struct error *error);
void board_disconnect(struct board *board);

/* kind.c. Borrows the host and the entry. */
struct board *board_new(const char *host, const json_t *entry);
void board_free(void *state);

/* survey.c */
void boards_discover(struct device seed, device_list *devices);

#endif
