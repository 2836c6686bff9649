#include "runner/runtimes/runtime.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/runtimes/elf_file.h"
#include "runner/sources/model_folder.h"

#include <stdlib.h>
#include <strings.h>

/* Each line stands for the constant NAME_runtime. */
#define RUNTIMES(X)    \
    X(litert)          \
    X(tflite)          \
    X(executorch)      \
    X(onnxruntime)     \
    X(llama_cpp)       \
    X(genai)           \
    X(benchmark_model) \
    X(android_app)     \
    X(command)         \
    X(static)

#define DECLARE(name) extern const struct runtime name##_runtime;
#define ADDRESS(name) &name##_runtime,

RUNTIMES(DECLARE)

const struct runtime *const runtimes[] = {RUNTIMES(ADDRESS) NULL};

static struct span words_of(const char *words)
{
    return span_of(words ? words : "");
}

static bool is_among(const char *wanted, const char *words)
{
    for (struct span rest = words_of(words), word; span_take_word(&rest, &word);) {
        if (span_is(word, wanted))
            return true;
    }
    return false;
}

bool runtime_takes(const struct runtime *runtime, const char *key)
{
    return is_among(key, runtime->keys);
}

bool runtime_has_delegate(const struct runtime *runtime, const char *delegate)
{
    return is_among(delegate, runtime->delegates);
}

void runtimes_list_names(string_list *names)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        strings_add(names, (*runtime)->name);
}

void runtimes_list_delegates(string_list *names)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        for (struct span rest = words_of((*runtime)->delegates), name;
             span_take_word(&rest, &name);)
            strings_add_once(names, format_text("%.*s", SPAN_ARGS(name)).text);
    }
}

const struct runtime *runtime_named(const char *name)
{
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        if (text_same_word((*runtime)->name, name))
            return *runtime;
    }
    return NULL;
}

const struct runtime *runtime_for_file(const char *name)
{
    if (model_is_folder(name))
        return &genai_runtime;
    const char *dot = strrchr(name, '.');
    for (const struct runtime *const *runtime = runtimes; dot && *runtime; runtime++) {
        for (struct span rest = words_of((*runtime)->model_suffixes), suffix;
             span_take_word(&rest, &suffix);) {
            if (strlen(dot) == suffix.length && strncasecmp(dot, suffix.data, suffix.length) == 0)
                return *runtime;
        }
    }
    return runtimes[0];
}

const struct runtime *runtime_for_library(const struct runtime *usual, const json_t *keys)
{
    const char *library = json_text(keys, "library");
    if (usual != &litert_runtime && usual != &tflite_runtime)
        return usual;
    if (!*library)
        return json_has(keys, "runtime_version") ? &litert_runtime : usual;
    /* A device's own file cannot be read before the device is asked. */
    if (!file_exists(library))
        return strstr(path_name(library), "tensorflow") || strstr(path_name(library), "tflite")
                   ? &tflite_runtime
                   : usual;
    struct elf_file elf;
    elf_file_read(&elf, library, &(struct error){0});
    bool is_classic = elf_file_names(&elf, "TfLiteInterpreterCreate"),
         is_litert = elf_file_names(&elf, "LiteRtCreateCompiledModel");
    elf_file_release(&elf);
    return is_classic == is_litert ? usual : is_classic ? &tflite_runtime : &litert_runtime;
}

static const struct runtime *runtime_of_model(const json_t *model)
{
    const char *url = json_text(model, "url");
    char *name = *url ? xstrndup(url, strcspn(url, "?#")) : xstrdup(json_text(model, "path"));
    const struct runtime *runtime = runtime_for_file(name);
    free(name);
    return runtime;
}

static const struct runtime *named_or_implied(const json_t *benchmark)
{
    const struct runtime *named = runtime_named(json_text(benchmark, "runtime"));
    if (named)
        return named;
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        const char *key = (*runtime)->required_key;
        if (strcmp(key, "model") != 0 && json_has(benchmark, key))
            return *runtime;
    }
    const json_t *model = json_object_get(benchmark, "model");
    return runtime_for_library(
        runtime_of_model(json_is_array(model) ? json_array_get(model, 0) : model), benchmark);
}

const struct runtime *runtime_of(const json_t *benchmark)
{
    const struct runtime *runtime = named_or_implied(benchmark);
    return runtime->given_program && json_has(benchmark, "program") ? runtime->given_program
                                                                    : runtime;
}
