#include "base/log_line.h"

#include "base/memory.h"
#include "base/pattern.h"
#include "base/text.h"

#include <stdlib.h>

#define TIME "(?:\\d{4}-)?\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d+ +"

/* logcat's threadtime, time, brief and tag layouts, Android Studio's two, and one with no ids. */
static const char logcat_line[] =
    "^(?|" TIME "(?:\\S+ +)?(\\d+) +\\d+ [VDIWEFA] (.*?)() *: ?(.*)"
    "|(?:" TIME ")?(?:(\\d+)-\\d+/\\S+ )?[VDIWEFA]/(.*?) *(?:\\( *(\\d+)\\))?: ?(.*)"
    "|" TIME "(\\d+)-\\d+ +(\\S+)() +\\S+ +[VDIWEFA]  (.*)"
    "|" TIME "()[VDIWEFA] (\\S+)() *: ?(.*))";

enum { GROUP_PID = 1, GROUP_TAG, GROUP_PID_AFTER_TAG, GROUP_MESSAGE };

struct log_layouts {
    struct pattern *stamp, *logcat, *runtime_tag;
    struct buffer uncoloured;
};

struct log_layouts *log_layouts_new(void)
{
    struct log_layouts *layouts = xcalloc(1, sizeof *layouts);
    layouts->stamp = pattern_builtin("^(?:> ?)*+\\d{4}-\\S+Z |^(?:> ?)++");
    layouts->logcat = pattern_builtin(logcat_line);
    layouts->runtime_tag = pattern_builtin("(?i)tflite|litert|tensorflow|^native$");
    return layouts;
}

void log_layouts_free(struct log_layouts *layouts)
{
    if (!layouts)
        return;
    pattern_free(layouts->stamp);
    pattern_free(layouts->logcat);
    pattern_free(layouts->runtime_tag);
    buffer_release(&layouts->uncoloured);
    free(layouts);
}

struct log_line log_line_read(struct log_layouts *layouts, struct span text)
{
    if (span_contains(text, "\x1b")) {
        buffer_set_length(&layouts->uncoloured, 0);
        text_add_printable(&layouts->uncoloured, text);
        text = (struct span){buffer_text(&layouts->uncoloured), layouts->uncoloured.length};
    }
    if (pattern_find(layouts->stamp, text))
        span_skip(&text, pattern_group(layouts->stamp, 0).length);
    const struct pattern *match = layouts->logcat;
    if (!pattern_find(layouts->logcat, text))
        return (struct log_line){.message = text, .is_runtimes = true};
    struct log_line line = {
        .message = pattern_group(match, GROUP_MESSAGE),
        .in_logcat = true,
        .is_runtimes = pattern_find(layouts->runtime_tag, pattern_group(match, GROUP_TAG))};
    struct span pid = pattern_group(match, GROUP_PID);
    pid = pid.length ? pid : pattern_group(match, GROUP_PID_AFTER_TAG);
    span_take_integer(&pid, &line.pid);
    return line;
}
