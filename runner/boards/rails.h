/* Chooses which of a board's power sensors to add up, so that nothing is counted twice. */
#ifndef PERFGATE_RUNNER_BOARDS_RAILS_H
#define PERFGATE_RUNNER_BOARDS_RAILS_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"

/* A part of hardware_script. It reads no sensor, so that a failed read cannot change the choice. */
#define RAILS_SCRIPT                                                                  \
    "for chip in " HWMON "; do cd -P \"$chip/device\" 2>/dev/null &&\n"               \
    " tell \"$chip/device\" \"${PWD##*/}\"\n"                                         \
    " show $chip/name $chip/update_interval $chip/samples $chip/*_label\n"            \
    " for file in $chip/energy*_input $chip/power*_input $chip/curr[123]_input; do\n" \
    "  [ ! -r \"$file\" ] || tell \"$file\" readable; done; done\n"

struct rails {
    struct buffer names;  /* "A + B"; empty if the board has no sensor */
    struct buffer orders; /* the settings of runner/probe/power.h */
};

/*
 * From the board's files and its target's entry. Fails, with the remedy, if the choice is not
 * clear. Release them even then.
 */
bool rails_choose(struct rails *rails, const json_t *survey, const json_t *entry,
                  struct error *error);
void rails_release(struct rails *rails);

#endif
