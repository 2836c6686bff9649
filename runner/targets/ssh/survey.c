/* The boards of an entry of `targets`: what each is, asked in one call, and what to call it. */
#include "runner/targets/ssh/board.h"

#include "base/interrupt.h"
#include "base/parallel.h"

#include <stdlib.h>

enum { TRIES = 3 };

/* It takes the folders to try for our files. /tmp comes last, since it is often in memory. */
static const char survey_script[] =
    "echo \"system=$(uname -srm)\"; echo \"machine=$(uname -m)\"\n"
    "echo \"library_path=$LD_LIBRARY_PATH\"\n"
    "grep -qsx dropbear /proc/[0-9]*/comm && echo dropbear=runs\n"
    "for file in /sys/firmware/devicetree/base/model /sys/class/dmi/id/product_name; do model=\n"
    " read -r model <$file; [ -z \"$model\" ] || echo \"model=$model\"; done 2>/dev/null\n"
    "for base in %w %s; do (cd \"$base\" && [ -w . ] && echo \"folder=$PWD/perfgate-$(id -u)\");"
    " done 2>/dev/null\n%s%s";

static void read_survey(struct board *board, struct span output, struct error *error)
{
    struct remote *remote = &board->remote;
    json_t *answers = answers_parse(output);
    for (const char *const *key =
             CHOICES("system", "machine", "library_path", "model", "folder", "dropbear");
         *key; key++)
        json_set_text(remote->facts, *key, answer_to(answers, *key));
    json_decref(answers);
    cores_parse(output, remote);
    hardware_learn(&board->hardware, output);
    const char *folder = json_text(remote->facts, "folder"),
               *asked = json_text(remote->entry, "folder");
    remote_set_folder(remote, folder);
    if (*folder != '/')
        fail_system(error,
                    "the board has no folder %s that your ssh user may write; set the target's "
                    "folder to an existing one that this user may write",
                    *asked ? asked : "/var/tmp or /tmp");
    else if (strpbrk(folder, ":;="))
        fail_input(
            error,
            "no library can be loaded from %s; give the target a folder with no ':', ';' or '='",
            folder);
}

/* False if another try may work. */
static bool survey(struct board *board, struct error *error)
{
    struct link *link = &board->remote.link;
    struct span asked = span_of(json_text(board->remote.entry, "folder"));
    /* A login starts in the home folder. */
    bool is_in_home = span_take(&asked, "~") || (asked.length > 0 && *asked.data != '/');
    char *folder = xprintf("%s%s", is_in_home ? "./" : "", asked.data);
    struct buffer output = {0};
    bool answered = link_do(link, "identify the board", &output, error, survey_script,
                            *folder ? folder : "/var/tmp", *folder ? "" : "/tmp", cores_script,
                            hardware_script);
    if (answered) {
        link->broken = false;
        read_survey(board, buffer_span(&output), error);
    }
    buffer_release(&output);
    free(folder);
    return !link->broken || link->is_refused || interrupted();
}

static void survey_one(void *context, size_t index)
{
    struct device *device = (struct device *)context + index;
    struct error error = {0};
    for (int i = 0; i < TRIES && !device->problem; i++) {
        error = (struct error){0};
        if (survey(board_of(device), &error))
            break;
    }
    if (error.kind)
        device->problem = xstrdup(error.message);
}

/* pi@bench-1 gives bench-1. */
static const char *without_user(const char *host)
{
    struct span rest = span_of(host);
    span_take(&rest, "ssh://");
    while (span_take_through(&rest, "@"))
        continue;
    return rest.data;
}

static char *label_of(const json_t *hosts, const char *host)
{
    size_t namesakes = 0;
    for (size_t i = 0; i < json_array_size(hosts); i++)
        namesakes += strcmp(without_user(json_text_at(hosts, i)), without_user(host)) == 0;
    struct span name = span_of(namesakes > 1 ? host : without_user(host));
    span_take(&name, "ssh://");
    char *label = xstrdup(name.data);
    for (char *at = label; (at = strpbrk(at, "@:/%[]"));)
        *at = '-';
    return label;
}

void boards_discover(struct device seed, device_list *devices)
{
    const json_t *hosts = json_object_get(seed.entry, "host");
    size_t first = devices->count;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        struct error error = {0};
        seed.serial = xstrdup(json_text_at(hosts, i));
        seed.label = label_of(hosts, seed.serial);
        seed.state = board_new(seed.serial, seed.entry);
        /* From this thread, which outlives those that wait for the connections. */
        seed.problem = board_connect(seed.state, &error) ? NULL : xstrdup(error.message);
        *vector_push(devices) = seed;
    }
    parallel_for(devices->count - first, survey_one, devices->items + first);
}
