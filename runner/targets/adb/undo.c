/* The scripts that put a phone back, kept on the phone itself. */
#include "runner/targets/adb/phone.h"

#define UNDO_FOLDER PHONE_FOLDER "/undo"

/* The shell reads for itself, since Android's tr never gives up on a file that it cannot read. */
#define END_MARKED(marks, unless)                                                              \
    "for process in /proc/[0-9]*; do [ -O $process ] && while IFS= read -r -d '' variable; do" \
    " case $variable in " marks ") " unless "kill -KILL ${process#/proc/}; break;; esac;"      \
    " done <$process/environ; done 2>/dev/null; true\n"

const char end_workloads_script[] = END_MARKED(WORKLOAD_MARK, "");

/* Perfetto has an undo step of its own, which lets it end its session. */
const char end_everything_script[] =
    END_MARKED(WORKLOAD_MARK "|" SCRIPT_MARK, "grep -qx perfetto $process/comm || ");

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
