#include "base/log_trouble.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "base/secrets.h"

#include <stdlib.h>

#define SIGNALS                                                                              \
    "(?i:segmentation fault|abort(?:ed| trap)?|bus error|illegal (?:hardware )?instruction|" \
    "floating point exception|trace/breakpoint trap|bad system call)"
/* As bash, dash, mksh and zsh tell of a program that a signal ended. */
#define ENDED_BY(signals)                                                                  \
    "^(?:(?:.*: line \\d+: +\\d+|\\[\\d+\\][-+ ]+\\d*|zsh:) +" signals "(?: .*)?|" signals \
    "(?:: \\d+)?(?: \\(core dumped\\))? *)$"
#define DELEGATE "(?:the |a )?+\\b(?![Tt]he |a |any )(\\w+) [Dd]elegate"

enum { LONGEST_QUOTE = 240, LINES_OF_A_REPORT = 80, MOST_PROCESSES = 100000 };

enum sign {
    SIGN_ANDROID_CRASH,
    SIGN_CRASH,
    SIGN_GIVING_UP,
    SIGN_FAILED_INFERENCE,
    SIGN_FAILED_START,
    SIGN_ABSENCE,
    SIGN_SETTING,
    SIGN_DELEGATION,
    SIGN_NEW_TRY,
    SIGN_HARMLESS_TRACEBACK,
    SIGN_REPORTED_PID,
    SIGN_REPORTED_CAUSE,
    SIGN_RUNTIME_IN_REPORT,
    SIGN_SYSTEM_PROCESS,
    SIGN_COUNT
};

/* Sound runs log other failures, such as that to load OpenCL, so each wording is listed. */
static const char *const signs[SIGN_COUNT] = {
    [SIGN_ANDROID_CRASH] = "FATAL EXCEPTION|Fatal signal \\d|^\\s*\\*\\*\\* \\*\\*\\* \\*\\*\\*",
    [SIGN_CRASH] = ENDED_BY(
        SIGNALS) "|^terminate called |^libc\\+\\+abi[.\\w]*: terminating|"
                 "^Fatal Python error|^F\\d{4} [\\d:.]+ |^\\*\\*\\* stack smashing|"
                 "^(?:double free or corruption|(?:free|malloc)\\(\\): )|Assertion `.*' failed|"
                 "^==\\d+==ERROR: AddressSanitizer|^Exception in thread \"main\"|"
                 "^thread 'main' .*panicked|^INSTRUMENTATION_RESULT: shortMsg=Process crashed",
    [SIGN_GIVING_UP] = "Benchmarking failed|Disallowed CPU fallback|Unconsumed cmdline flags|"
                       "Failed to parse flag",
    [SIGN_FAILED_INFERENCE] = "[Ff]ailed to invoke|Invoke called on model that is not ready|"
                              "Non-zero status code returned while running|"
                              "Execution of method \\S+ failed",
    [SIGN_FAILED_START] =
        "Failed to (?:apply .*delegate|allocate tensors|(?:initialize the|construct) interpreter|"
        "(?:load|mmap) model)|Encountered unresolved custom op|Didn't find op for builtin opcode|"
        "Node number \\d+ .*failed to prepare|^Traceback \\(most recent call last\\)|" ENDED_BY(
            "[Kk]illed"),
    [SIGN_ABSENCE] = "(?|(?:Could not|Couldn't|Failed to|Unable to|Cannot) (?:create|load|"
                     "initiali[sz]e) " DELEGATE "|(\\w+) acceleration is unsupported|" DELEGATE
                     " (?:isn't|is not) (?:supported|available)|"
                     "The (GPU) delegate compile options are only supported)",
    [SIGN_SETTING] = "(?i)(?|\\bUse (\\w+) ?: \\[1\\]|(External) delegate path ?: \\[[^]])",
    [SIGN_DELEGATION] = "(?|node\\(s\\) with delegate \\((.*?)\\)|[Aa]pplied (\\w+) delegate|"
                        "(\\w+) delegate: [1-9]\\d* nodes delegated|(\\w+) delegate created)",
    [SIGN_NEW_TRY] = "Restored original execution plan|(?:Created|Initialized) TensorFlow Lite|"
                     "(?i:fall(?:ing|s)? ?back (?:to|on)|retrying)",
    [SIGN_HARMLESS_TRACEBACK] = "^Exception ignored |^Error in atexit",
    [SIGN_REPORTED_PID] = "(?:\\bPID:|\\bpid:?) (\\d+)",
    [SIGN_REPORTED_CAUSE] = "^\\s*((?:[\\w$]+\\.)+\\w*(?:Exception|Error)\\b.*|Abort message: .*|"
                            "signal \\d+ \\(SIG.*)",
    [SIGN_RUNTIME_IN_REPORT] = "(?i)tflite|tensorflow|litert|onnxruntime|executorch|"
                               "benchmark_model|apply delegate",
    [SIGN_SYSTEM_PROCESS] = "(?:Process: |>>> |pid \\d+ \\()(?:com\\.(?:google\\.)?android\\.|"
                            "android\\.|system_server|/(?:system|vendor)/)|IN SYSTEM PROCESS",
};

/* Android reports a crash over several lines, and says only after the first whose it is. */
struct report {
    int lines_left;
    int64_t pid, writer;
    bool has_cause, names_runtime, names_system;
    struct buffer words;
};

struct log_trouble {
    struct pattern *patterns[SIGN_COUNT];
    struct map processes; /* the workload's, as a set */
    bool has_logged;      /* the workload has, with a pid or without */
    struct report report;
    bool skips_traceback;

    struct buffer crash, failure, absence, absent_delegate, set_delegates;
    enum sign failure_sign;
};

struct log_trouble *log_trouble_new(void)
{
    struct log_trouble *trouble = xcalloc(1, sizeof *trouble);
    for (size_t i = 0; i < SIGN_COUNT; i++)
        trouble->patterns[i] = pattern_builtin(signs[i]);
    return trouble;
}

void log_trouble_next_run(struct log_trouble *trouble)
{
    buffer_release(&trouble->report.words);
    trouble->report = (struct report){0};
    buffer_release(&trouble->crash);
    buffer_release(&trouble->failure);
    buffer_release(&trouble->absence);
    buffer_release(&trouble->absent_delegate);
    buffer_release(&trouble->set_delegates);
}

void log_trouble_free(struct log_trouble *trouble)
{
    if (!trouble)
        return;
    log_trouble_next_run(trouble);
    for (size_t i = 0; i < SIGN_COUNT; i++)
        pattern_free(trouble->patterns[i]);
    map_release(&trouble->processes);
    free(trouble);
}

void log_trouble_expect(struct log_trouble *trouble, const char *delegate)
{
    if (trouble->set_delegates.length < KIB)
        buffer_printf(&trouble->set_delegates, "%s ", delegate);
}

static bool shows(const struct log_trouble *trouble, enum sign sign, struct span message)
{
    return pattern_find(trouble->patterns[sign], message);
}

static struct span named_by(const struct log_trouble *trouble, enum sign sign)
{
    return pattern_group(trouble->patterns[sign], 1);
}

/* Redacted before it is shortened, so that no half of a secret stays. */
static void add_quote(struct buffer *out, struct span words)
{
    struct buffer quote = {0};
    words = span_trim(words);
    buffer_add(&quote, words.data, words.length);
    secrets_redact(&quote);
    buffer_separate(out, "\n");
    buffer_add(out, quote.data, MIN(quote.length, LONGEST_QUOTE));
    buffer_release(&quote);
}

static bool is_workloads_process(const struct log_trouble *trouble, int64_t pid)
{
    return map_get(&trouble->processes, (uint64_t)pid) != MAP_MISSING;
}

/* Without process ids, a crash after the workload began is its own unless it is Android's. */
static bool is_workloads_report(const struct log_trouble *trouble)
{
    const struct report *report = &trouble->report;
    if (report->words.length == 0)
        return false;
    if (trouble->processes.count > 0 && report->pid != 0)
        return is_workloads_process(trouble, report->pid);
    return !report->names_system && (report->names_runtime || trouble->has_logged);
}

static void close_report(struct log_trouble *trouble)
{
    if (trouble->crash.length == 0 && is_workloads_report(trouble))
        buffer_add_text(&trouble->crash, trouble->report.words.data);
    buffer_release(&trouble->report.words);
    trouble->report = (struct report){0};
}

static void follow_report(struct log_trouble *trouble, const struct log_line *line)
{
    struct report *report = &trouble->report;
    if (shows(trouble, SIGN_ANDROID_CRASH, line->message)) {
        close_report(trouble);
        *report =
            (struct report){.lines_left = LINES_OF_A_REPORT, .pid = line->pid, .writer = line->pid};
        add_quote(&report->words, span_contains(line->message, "*** ***")
                                      ? span_of("a native crash")
                                      : line->message);
    }
    if (report->lines_left == 0)
        return;
    bool is_logged_by_runtime = line->in_logcat && line->is_runtimes;
    if (--report->lines_left == 0 || is_logged_by_runtime) {
        close_report(trouble);
        return;
    }
    if (line->pid != 0 && line->pid != report->writer)
        return;
    /* Another process writes a tombstone. */
    if (!report->has_cause && shows(trouble, SIGN_REPORTED_PID, line->message)) {
        struct span pid = named_by(trouble, SIGN_REPORTED_PID);
        span_take_integer(&pid, &report->pid);
    }
    report->names_runtime |= shows(trouble, SIGN_RUNTIME_IN_REPORT, line->message);
    report->names_system |= shows(trouble, SIGN_SYSTEM_PROCESS, line->message);
    if (!report->has_cause && shows(trouble, SIGN_REPORTED_CAUSE, line->message)) {
        report->has_cause = true;
        add_quote(&report->words, line->message);
    }
}

static bool is_set(const struct log_trouble *trouble)
{
    /* An external delegate has any name. */
    const char *set = buffer_text(&trouble->set_delegates);
    return trouble->absence.length > 0 &&
           (strcasestr(set, trouble->absent_delegate.data) || strcasestr(set, "external"));
}

/* An app that names no delegate may try several, and any but the CPU's will do. */
static void follow_delegates(struct log_trouble *trouble, struct span message)
{
    if (shows(trouble, SIGN_SETTING, message)) {
        char *name = span_copy(named_by(trouble, SIGN_SETTING));
        log_trouble_expect(trouble, name);
        free(name);
    } else if (shows(trouble, SIGN_ABSENCE, message) && !is_set(trouble)) {
        buffer_set_length(&trouble->absence, 0);
        buffer_set_length(&trouble->absent_delegate, 0);
        add_quote(&trouble->absence, message);
        buffer_printf(&trouble->absent_delegate, "%.*s",
                      SPAN_ARGS(named_by(trouble, SIGN_ABSENCE)));
    } else if (trouble->absence.length > 0 && shows(trouble, SIGN_DELEGATION, message)) {
        char *name = span_copy(named_by(trouble, SIGN_DELEGATION));
        if (strcasestr(name, trouble->absent_delegate.data) ||
            (!is_set(trouble) && !strcasestr(name, "xnnpack") && !strcasestr(name, "flex")))
            buffer_set_length(&trouble->absence, 0);
        free(name);
    }
}

/* A failed inference has a time too, so only a new start makes up for one. */
static void follow_failures(struct log_trouble *trouble, struct span message, bool gave_time)
{
    bool skips = trouble->skips_traceback;
    trouble->skips_traceback = shows(trouble, SIGN_HARMLESS_TRACEBACK, message);
    for (enum sign sign = SIGN_GIVING_UP; sign <= SIGN_FAILED_START && !skips; sign++) {
        if (!shows(trouble, sign, message))
            continue;
        /* The first is the cause, and the gravest says what would make it good. */
        if (trouble->failure.length == 0) {
            add_quote(&trouble->failure, message);
            trouble->failure_sign = sign;
        }
        trouble->failure_sign = MIN(trouble->failure_sign, sign);
        gave_time = false;
        break;
    }
    if (trouble->failure.length == 0 || trouble->failure_sign == SIGN_GIVING_UP)
        return;
    if ((gave_time && trouble->failure_sign == SIGN_FAILED_START) ||
        shows(trouble, SIGN_NEW_TRY, message) || shows(trouble, SIGN_DELEGATION, message))
        buffer_set_length(&trouble->failure, 0);
}

void log_trouble_read(struct log_trouble *trouble, const struct log_line *line, bool gave_time)
{
    follow_report(trouble, line);
    bool is_workloads = line->is_runtimes || gave_time;
    if (is_workloads && line->pid != 0 && trouble->processes.count < MOST_PROCESSES)
        map_put(&trouble->processes, (uint64_t)line->pid, 0);
    trouble->has_logged |= is_workloads && (line->in_logcat || gave_time);
    if (!is_workloads && !is_workloads_process(trouble, line->pid))
        return;
    if (trouble->crash.length == 0 && !line->in_logcat && shows(trouble, SIGN_CRASH, line->message))
        add_quote(&trouble->crash, line->message);
    follow_delegates(trouble, line->message);
    follow_failures(trouble, line->message, gave_time);
}

struct troubles log_trouble_so_far(const struct log_trouble *trouble)
{
    bool is_reported = trouble->crash.length == 0 && is_workloads_report(trouble);
    return (struct troubles){
        .crash = buffer_text(is_reported ? &trouble->report.words : &trouble->crash),
        .failure = buffer_text(&trouble->failure),
        .absence = buffer_text(&trouble->absence),
        .absent_delegate = buffer_text(&trouble->absent_delegate),
        .absent_delegate_was_set = is_set(trouble),
    };
}
