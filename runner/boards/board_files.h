/* Small files of a board, such as those of /sys, as an object from each path to its first line. */
#ifndef PERFGATE_RUNNER_BOARDS_BOARD_FILES_H
#define PERFGATE_RUNNER_BOARDS_BOARD_FILES_H

#include "base/json.h"

#define HWMON "/sys/class/hwmon/hwmon*"
#define CPUFREQ "/sys/devices/system/cpu/cpufreq/policy*"

/* For a script: `tell NAME VALUE`, and `show FILE...`, which skips a file that fails twice. */
#define BOARD_FILES_FUNCTIONS                                                 \
    "tell() { [ -z \"$2\" ] || printf 'hardware-%s=%s\\n' \"$1\" \"$2\"; }\n" \
    "show() { for file; do line=; [ -e \"$file\" ] || continue\n"             \
    " { read -r line <\"$file\" || read -r line <\"$file\"; } 2>/dev/null\n"  \
    " tell \"$file\" \"$line\"; done; }\n"

/* From what those printed, in the same order. The caller releases it. */
json_t *board_files_parse(struct span output);

/* Of the file with that name in the folder of `path`; "" if there is none. */
const char *board_file_beside(const json_t *files, const char *path, const char *name);

bool board_file_matches(const char *path, const char *pattern);

#endif
