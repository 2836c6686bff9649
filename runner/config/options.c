#include "runner/config/options.h"

#include "base/span.h"
#include "base/text.h"

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FIELDS(...) ((const struct option[]){__VA_ARGS__, {0}})

/* clang-format off */
static const struct option gate_options[] = {
    {.key = "latency", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The steady time of one inference.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE, .fallback = "3%",
         .help = "Fail when the whole interval of the change lies above this."},
        {.key = "budget", .type = OPTION_DURATION,
         .help = "Fail when the median is above this."})},
    {.key = "peak_memory", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The most resident memory in a launch.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE, .fallback = "5%",
         .help = "Fail when the whole interval of the change lies above this."},
        {.key = "budget", .type = OPTION_SIZE,
         .help = "Fail when the median is above this."})},
    {.key = "delegate_fallback", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Operators that run off the delegate. A new one fails, and known ones warn.",
     .fields = FIELDS(
        {.key = "allow", .type = OPTION_TEXT, .flags = OPTION_LIST,
         .help = "Operator types that may fall back. Any other fails."},
        {.key = "max_time_share", .type = OPTION_SHARE,
         .help = "Fail when they take more of an inference than this."})},
    {.key = "thread_oversubscription", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Time that the workload's threads wait for a CPU.",
     .fields = FIELDS(
        {.key = "max_wait_share", .type = OPTION_SHARE, .fallback = "warn above 20%",
         .help = "Fail when they wait for each other more than this."})},
    {.key = "allocation_spike", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "Memory that rises after warm-up.",
     .fields = FIELDS(
        {.key = "max_spike", .type = OPTION_SIZE, .fallback = "warn above 16MiB",
         .help = "Fail when it rises by more than this, for a moment or for good."})},
    {.key = "partitions", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The pieces of the graph that the delegate runs. A rise warns.",
     .fields = FIELDS(
        {.key = "max", .type = OPTION_INTEGER, .most = 1e6,
         .help = "Fail when there are more than this."},
        {.key = "max_increase", .type = OPTION_INTEGER, .most = 1e6,
         .help = "Fail when their number rises by more than this."})},
    {.key = "model_size", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The size of the model's file.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE,
         .help = "Fail when it grows by more than this."},
        {.key = "budget", .type = OPTION_SIZE, .help = "Fail when it is above this."})},
    {.key = "planned_memory", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "The memory that the model's file plans for. No supported runtime gives it.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE,
         .help = "Fail when it grows by more than this."},
        {.key = "budget", .type = OPTION_SIZE, .help = "Fail when it is above this."})},
    {.key = "estimated_cycles", .type = OPTION_SECTION, .flags = OPTION_CAN_BE_OFF,
     .help = "A compiler's estimate of one inference. No supported runtime gives one.",
     .fields = FIELDS(
        {.key = "max_regression", .type = OPTION_SHARE,
         .help = "Fail when it grows by more than this."},
        {.key = "budget", .type = OPTION_INTEGER, .most = 1e15,
         .help = "Fail when it is above this."})},
    {0},
};

static const struct option sampling_options[] = {
    {.key = "max_time", .type = OPTION_DURATION, .least = 1e6,
     .fallback = "30s, stretched to fit ten pairs",
     .help = "Start no more timed launches for a case once they would end after this."},
    {0},
};

static const struct option target_options[] = {
    {.key = "type", .type = OPTION_CHOICE, .choices = CHOICES("local", "adb"), .fallback = "local",
     .help = "Where launches run. The keys after cpus are for adb."},
    {.key = "cpus", .type = OPTION_CPUS, .fallback = "all",
     .help = "Pin the workload to these CPUs; on a phone also little, big or fastest."},
    {.key = "serial", .type = OPTION_TEXT, .flags = OPTION_LIST,
     .fallback = "ANDROID_SERIAL, else all", .help = "These phones. One that is missing is an error."},
    {.key = "match", .type = OPTION_PATTERN,
     .help = "The phones in whose model or serial this is found."},
    {.key = "probe", .type = OPTION_PATH, .flags = OPTION_NAMED,
     .help = "For each ABI, such as arm64-v8a, a perfgate-probe built with the NDK."},
    {.key = "allow", .type = OPTION_CHOICE, .flags = OPTION_LIST,
     .choices = CHOICES("emulator", "eng_build", "low_battery"),
     .help = "Use phones that would be refused for this."},
    {.key = "fixed_performance", .type = OPTION_BOOLEAN, .fallback = "false",
     .help = "Hold the clocks at a level that the phone can sustain, from API level 30."},
    {.key = "cool_down", .type = OPTION_DURATION, .fallback = "5min",
     .help = "How long to wait for a throttled phone before a launch."},
    {.key = "keep_files", .type = OPTION_BOOLEAN, .fallback = "false",
     .help = "Leave pushed files on the phone, so that the next run need not push them."},
    {.key = "lock_timeout", .type = OPTION_DURATION, .fallback = "10min",
     .help = "How long to wait for a phone that another perfgate is using."},
    {.key = "reconnects", .type = OPTION_INTEGER, .most = 1000, .fallback = "3",
     .help = "How often in a run a phone may drop and be taken up again."},
    {.key = "reconnect_timeout", .type = OPTION_DURATION, .fallback = "30s",
     .help = "How long to wait for a phone that dropped."},
    {.key = "call_timeout", .type = OPTION_DURATION, .least = 1e8, .fallback = "30s",
     .help = "The deadline of one call to adb, beyond the time that its work should take."},
    {.key = "adb", .type = OPTION_PATH, .fallback = "the one in PATH", .help = "The adb program."},
    {0},
};

static const struct option model_options[] = {
    {.key = "path", .type = OPTION_PATH, .help = "A local file."},
    {.key = "url", .type = OPTION_URL, .help = "Download it from here, once. Needs sha256."},
    {.key = "sha256", .type = OPTION_SHA256, .help = "Refuse a file with any other hash."},
    {0},
};

static const struct option input_options[] = {
    {.key = "file", .type = OPTION_PATH, .fallback = "seeded values",
     .help = "Raw little-endian values, or a .npy array, which also gives the shape."},
    {.key = "shape", .type = OPTION_INTEGER, .flags = OPTION_LIST, .least = 1, .most = 2147483647,
     .fallback = "the model's", .help = "The size of each dimension."},
    {.key = "range", .type = OPTION_NUMBER, .flags = OPTION_LIST, .least = -1e15, .most = 1e15,
     .fallback = "a byte's for 8- and 16-bit integers, else [0, 1]",
     .help = "The lowest and the highest value to generate."},
    {0},
};

static const struct option timing_options[] = {
    {.key = "pattern", .type = OPTION_PATTERN,
     .help = "Each match in a line of output is one inference, and its first group is the time."},
    {.key = "unit", .type = OPTION_CHOICE, .choices = CHOICES("ns", "us", "ms", "s"),
     .help = "The unit of that time."},
    {.key = "section", .type = OPTION_PATTERN,
     .help = "For an app, in place of a pattern: each of its own trace sections that matches."},
    {0},
};

static const struct option slice_options[] = {
    {.key = "inference", .type = OPTION_PATTERN, .fallback = "TFLite's and NNAPI's",
     .help = "Each slice whose name holds this is one inference."},
    {.key = "operator", .type = OPTION_PATTERN,
     .help = "These are operators on the CPU. A first group is the type, and a second the node."},
    {.key = "delegate", .type = OPTION_PATTERN,
     .help = "These are calls of a delegate. A first group is its name."},
    {0},
};

const struct option benchmark_options[] = {
    {.key = "name", .type = OPTION_TEXT, .flags = OPTION_REQUIRED | OPTION_BOTH_SIDES,
     .help = "Starts the id of each case."},
    {.key = "runtime", .type = OPTION_CHOICE, .choices = CHOICES("litert", "benchmark-model", "android-app", "command"),
     .fallback = "by whether there is a command or a package, else litert",
     .help = "What runs the workload."},
    {.key = "model", .type = OPTION_SECTION, .flags = OPTION_SWEEP | OPTION_SHORTHAND,
     .fields = model_options, .help = "The model: a path, or the keys below."},
    {.key = "library", .type = OPTION_PATH, .flags = OPTION_SWEEP, .runtime = "litert",
     .help = "The runtime's shared library, in place of runtime_version."},
    {.key = "runtime_version", .type = OPTION_TEXT, .flags = OPTION_SWEEP, .runtime = "litert",
     .fallback = "the newest", .help = "One of those added with 'perfgate runtimes add'."},
    {.key = "delegate", .type = OPTION_CHOICE, .flags = OPTION_SWEEP,
     .runtime = "litert, benchmark-model", .fallback = "xnnpack",
     .choices = CHOICES("xnnpack", "gpu", "none", "nnapi", "hexagon", "external"),
     .help = "What should run the operators. The last three need benchmark-model."},
    {.key = "threads", .type = OPTION_INTEGER, .flags = OPTION_SWEEP, .least = 1, .most = 256,
     .fallback = "1", .help = "Threads to ask for."},
    {.key = "signature", .type = OPTION_TEXT, .runtime = "litert", .fallback = "the first",
     .help = "The entry point of the model to run."},
    {.key = "inputs", .type = OPTION_SECTION, .flags = OPTION_NAMED | OPTION_SHORTHAND,
     .runtime = "litert", .fields = input_options,
     .help = "Inputs by name, or by position from 0: a file, or the keys below."},
    {.key = "seed", .type = OPTION_INTEGER, .most = 4294967295, .runtime = "litert",
     .fallback = "0", .help = "Seeds the generated inputs."},
    {.key = "command", .type = OPTION_TEXT, .flags = OPTION_LIST, .runtime = "command",
     .help = "A program and its arguments, run in the config's folder with no shell. "
             "{model} and {threads} stand for those keys."},
    {.key = "program", .type = OPTION_PATH, .runtime = "benchmark-model",
     .help = "TFLite's benchmark_model program."},
    {.key = "flags", .type = OPTION_TEXT, .flags = OPTION_LIST, .runtime = "benchmark-model",
     .help = "More flags for it, each as --name=value."},
    {.key = "delegate_library", .type = OPTION_PATH, .runtime = "benchmark-model",
     .help = "The library of delegate: external."},
    {.key = "apk", .type = OPTION_PATH, .runtime = "benchmark-model, android-app",
     .fallback = "for an app, the one installed",
     .help = "The app to install; for benchmark-model, TFLite's, in place of program."},
    {.key = "package", .type = OPTION_TEXT, .runtime = "android-app", .help = "The app's package."},
    {.key = "activity", .type = OPTION_TEXT, .runtime = "android-app",
     .help = "The activity to start, such as .MainActivity."},
    {.key = "instrumentation", .type = OPTION_TEXT, .runtime = "android-app",
     .help = "Or the instrumentation to run, as PACKAGE/RUNNER."},
    {.key = "test_apk", .type = OPTION_PATH, .runtime = "android-app",
     .help = "The APK that holds the instrumentation."},
    {.key = "extras", .type = OPTION_TEXT, .flags = OPTION_NAMED, .runtime = "android-app",
     .help = "Strings to hand to either, with {model} and {threads} filled in."},
    {.key = "duration", .type = OPTION_DURATION, .least = 1e6, .runtime = "android-app",
     .fallback = "3s", .help = "How long an activity runs in each launch."},
    {.key = "until", .type = OPTION_PATTERN, .runtime = "android-app",
     .help = "Or let it run until this is found in its logcat."},
    {.key = "compilation", .type = OPTION_CHOICE, .runtime = "android-app", .fallback = "speed",
     .choices = CHOICES("speed", "speed-profile", "verify"),
     .help = "How each APK is compiled after it is installed."},
    {.key = "timing", .type = OPTION_SECTION, .runtime = "command, android-app",
     .fields = timing_options, .fallback = "a command's whole launch; an app's TFLite slices",
     .help = "Take times from a command's output, or from an app's logcat or sections."},
    {.key = "files", .type = OPTION_PATH, .flags = OPTION_LIST,
     .runtime = "benchmark-model, command",
     .help = "More files for a phone. They share a folder, where the program runs and finds libraries."},
    {.key = "env", .type = OPTION_TEXT, .flags = OPTION_NAMED,
     .help = "Environment variables for the workload."},
    {.key = "timeout", .type = OPTION_DURATION, .least = 1e6, .fallback = "60s",
     .help = "One launch that takes longer is stopped, and its case is an error."},
    {.key = "against", .type = OPTION_SECTION, .flags = OPTION_OTHER_SIDE | OPTION_BOTH_SIDES,
     .fields = benchmark_options,
     .help = "The other side, to take turns with: any of the keys above but name, overridden."},
    {.key = "rate", .type = OPTION_NUMBER, .flags = OPTION_BOTH_SIDES, .least = 0.1, .most = 1e5,
     .runtime = "litert, benchmark-model", .fallback = "back to back",
     .help = "Start this many inferences a second, as a camera or a microphone would."},
    {.key = "sustain", .type = OPTION_DURATION, .flags = OPTION_BOTH_SIDES, .least = 1e8,
     .help = "Also run each side for this long, and report early and late latency apart."},
    {.key = "targets", .type = OPTION_TEXT, .flags = OPTION_LIST | OPTION_BOTH_SIDES,
     .fallback = "all", .help = "The targets to run on."},
    {.key = "trace", .type = OPTION_BOOLEAN, .flags = OPTION_BOTH_SIDES, .fallback = "true",
     .help = "Make the traced launches that the detectors need."},
    {.key = "gates", .type = OPTION_SECTION, .flags = OPTION_BOTH_SIDES | OPTION_OVERRIDE,
     .fields = gate_options, .help = "Overrides the top-level gates, key by key."},
    {.key = "sampling", .type = OPTION_SECTION, .flags = OPTION_BOTH_SIDES | OPTION_OVERRIDE,
     .fields = sampling_options, .help = "Overrides the top-level sampling."},
    {0},
};

const struct option config_root = {
    .key = "the config", .type = OPTION_SECTION, .help = "A perfgate config.",
    .fields = FIELDS(
        {.key = "benchmarks", .type = OPTION_SECTION, .flags = OPTION_LIST,
         .fields = benchmark_options, .help = "What to measure. Only 'perfgate run' needs any."},
        {.key = "targets", .type = OPTION_SECTION, .flags = OPTION_NAMED, .fields = target_options,
         .fallback = "one local target, host", .help = "Where to measure, by name."},
        {.key = "sampling", .type = OPTION_SECTION, .fields = sampling_options,
         .help = "How long to measure."},
        {.key = "gates", .type = OPTION_SECTION, .fields = gate_options,
         .help = "Limits. A gate that is set here and finds no evidence makes its case an error."},
        {.key = "slices", .type = OPTION_SECTION, .fields = slice_options,
         .help = "What your own or a vendor's slices in a trace mean."},
        {.key = "baseline", .type = OPTION_PATH,
         .help = "The file written by 'perfgate accept', for cases with no other side."},
        {.key = "fail_on_inconclusive", .type = OPTION_BOOLEAN, .fallback = "false",
         .help = "Exit with status 4 when a case is inconclusive."}),
};
/* clang-format on */

const struct option *option_find(const struct option *fields, const char *key)
{
    for (const struct option *field = fields; field->key; field++) {
        if (text_same_word(field->key, key))
            return field;
    }
    return NULL;
}

bool option_is_for(const struct option *option, const char *runtime)
{
    struct span names = span_of(option->runtime ? option->runtime : runtime), name;
    while (span_take_field(&names, ',', &name)) {
        if (span_is(span_trim(name), runtime))
            return true;
    }
    return false;
}

bool option_allowed_in(const struct option *field, const struct option *section)
{
    return !(section->flags & OPTION_OTHER_SIDE) || !(field->flags & OPTION_BOTH_SIDES);
}
