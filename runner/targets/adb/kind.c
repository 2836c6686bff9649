/* What is particular to a phone among remote machines. */
#include "runner/targets/adb/phone.h"

#include <stdlib.h>

/* Reinstalling the user's own app is the slowest step. */
#define UNDOING_NS (120 * NS_PER_S)

static void add_arguments(const struct link *link, const char *const *words, string_list *arguments)
{
    if (link->serial) {
        strings_add(arguments, "-s");
        strings_add(arguments, link->serial);
    }
    for (; *words; words++)
        strings_add(arguments, *words);
}

static bool call_shell(struct link *link, const char *script, string_list *arguments,
                       struct buffer *input, struct error *error)
{
    (void)input, (void)error;
    add_arguments(link, CHOICES("shell", script), arguments);
    return true;
}

bool adb_command(struct link *link, const char *const *words, struct link_call *call,
                 struct error *error)
{
    string_list arguments = {0};
    add_arguments(link, words, &arguments);
    bool done = link_command(link, words[0], &arguments, call, error);
    strings_release(&arguments);
    return done;
}

static bool transfer(struct link *link, const char *const *words, int64_t size, struct error *error)
{
    struct link_call call = {.extra_ns = MAX(size, 0) * NS_FOR_EACH_BYTE};
    bool copied = adb_command(link, words, &call, error);
    buffer_release(&call.output);
    return copied;
}

static bool push(struct remote *remote, const char *from, const char *to, int64_t size,
                 const char *check, struct error *error)
{
    struct link_call call = {0};
    bool pushed = transfer(&remote->link, CHOICES("push", from, to), size, error) &&
                  (!check || (link_script(&remote->link, &call, error, "%s", check) &&
                              (call.status == 0 || remote_fail_as_cut(remote, error))));
    buffer_release(&call.output);
    return pushed;
}

static bool pull(struct remote *remote, const char *from, const char *to, int64_t size,
                 struct error *error)
{
    return transfer(&remote->link, CHOICES("pull", from, to), size, error);
}

/* The server looks for USB phones by itself, but may forget one on the network. */
static void reconnect(struct remote *remote)
{
    struct link server = remote->link;
    server.serial = NULL;
    if (strchr(remote->link.serial, ':'))
        transfer(&server, CHOICES("connect", remote->link.serial), 0, &(struct error){0});
}

static bool check_file(const struct remote *remote, const char *path, struct error *error)
{
    return phone_check_binary((const struct phone *)remote, path, error);
}

/* TFLite's own tracing, if someone left it on, would slow every timed launch. */
static bool set_up(struct remote *remote, struct error *error)
{
    struct buffer script = {0};
    /* An app must be able to read its model. */
    buffer_add_text(&script, "mkdir -p " PHONE_FOLDER "; chmod 755 " PHONE_FOLDER "\n");
    undo_add_property(&script, "debug.tflite.trace");
    buffer_add_text(&script,
                    "[ \"$(getprop debug.tflite.trace)\" != 1 ] || setprop debug.tflite.trace 0\n");
    bool set = link_do(&remote->link, "prepare the phone", NULL, error, "%s", script.data);
    buffer_release(&script);
    return set && phone_fix_clocks((struct phone *)remote, error);
}

static bool put_back(struct remote *remote, bool with_files, struct error *error)
{
    struct phone *phone = (struct phone *)remote;
    struct buffer undoing = {0};
    phone->screen = (struct screen){0};
    undo_run(&undoing, "*");
    bool ended =
        remote_tidy(remote, undoing.data, json_object_size(phone->installed) > 0 ? UNDOING_NS : 0,
                    with_files, error);
    if (ended)
        json_object_clear(phone->installed);
    buffer_release(&undoing);
    return ended;
}

static const struct link_kind adb_link = {
    .name = "adb",
    .remedy = "install Android's platform tools (on Debian: apt install adb), and put adb on the "
              "PATH or name it under adb: in the target",
    .call_shell = call_shell,
};

static const struct remote_kind phone_kind = {
    .noun = "phone",
    .link = &adb_link,
    .lock_folder = PHONE_FOLDER,
    .steadier_link = "try another USB cable or port",
    .check_file = check_file,
    .push = push,
    .pull = pull,
    .set_up = set_up,
    .put_back = put_back,
    .reconnect = reconnect,
};

struct phone *phone_new(const char *serial, const json_t *entry)
{
    struct phone *phone = xcalloc(1, sizeof *phone);
    remote_init(&phone->remote, &phone_kind, serial, entry);
    remote_set_folder(&phone->remote, PHONE_FOLDER);
    phone->installed = json_object();
    return phone;
}

void phone_free(void *state)
{
    struct phone *phone = state;
    remote_free_members(&phone->remote);
    json_decref(phone->installed);
    record_release(&conditions_record, &phone->surveyed);
    record_release(&conditions_record, &phone->latest);
    free(phone->usual_cap_khz.items);
    free(phone);
}
