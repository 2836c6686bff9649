/* The scripts that put a phone back, kept on the phone itself. */
#include "runner/targets/adb/phone.h"

#define UNDO_FOLDER PHONE_FOLDER "/undo"

/* Written beside and renamed, so that half a script is never run. */
static void add_writing(struct buffer *script, const char *name, const char *printing)
{
    script_add(script,
               "mkdir -p " UNDO_FOLDER " && { [ -e " UNDO_FOLDER "/%w ] || { %s >" PHONE_FOLDER
               "/next && mv " PHONE_FOLDER "/next " UNDO_FOLDER "/%w; }; } || exit\n",
               name, printing, name);
}

void undo_add(struct buffer *script, const char *name, const char *undoing)
{
    struct buffer printing = {0};
    script_add(&printing, "print -r -- %w", undoing);
    add_writing(script, name, printing.data);
    buffer_release(&printing);
}

void undo_add_property(struct buffer *script, const char *property)
{
    struct buffer printing = {0}, name = {0};
    buffer_printf(&name, "5-%s", property);
    script_add(&printing, "{ old=$(getprop %w); print -r -- setprop %w \"${old@Q}\"; }", property,
               property);
    add_writing(script, name.data, printing.data);
    buffer_release(&printing);
    buffer_release(&name);
}

void undo_run(struct buffer *script, const char *name)
{
    script_add(script,
               "for step in " UNDO_FOLDER
               "/%s; do [ ! -e \"$step\" ] || { sh \"$step\"; rm \"$step\"; }; done\n",
               name);
}
