/* The scripts that put a phone back, kept on the phone itself. */
#include "runner/targets/adb/phone.h"

#include "base/units.h"

#include <stdlib.h>

#define UNDO_FOLDER PHONE_FOLDER "/undo"

/* Written beside and renamed, so that half a script is never run. Takes over `printing`. */
static void add_writing(struct buffer *script, const char *name, char *printing)
{
    script_add(script,
               "mkdir -p " UNDO_FOLDER " && { [ -e " UNDO_FOLDER "/%w ] || { %s >" PHONE_FOLDER
               "/next && mv " PHONE_FOLDER "/next " UNDO_FOLDER "/%w; }; } || exit\n",
               name, printing, name);
    free(printing);
}

void undo_add(struct buffer *script, const char *name, const char *undoing)
{
    add_writing(script, name, script_of("print -r -- %w", undoing));
}

void undo_add_property(struct buffer *script, const char *property)
{
    add_writing(script, format_text("5-%s", property).text,
                script_of("{ old=$(getprop %w); print -r -- setprop %w \"${old@Q}\"; }", property,
                          property));
}

void undo_run(struct buffer *script, const char *name)
{
    script_add(script,
               "for step in " UNDO_FOLDER
               "/%s; do [ ! -e \"$step\" ] || { sh \"$step\"; rm \"$step\"; }; done\n",
               name);
}
