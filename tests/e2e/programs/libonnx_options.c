/* Stands in for a build of ONNX Runtime that has XNNPACK: it prints its options, and then stops. */
#include <stdio.h>
#include <string.h>

enum { FUNCTIONS = 217 };
enum { ERROR_MESSAGE = 2, SET_THREADS = 24, ADD_ENTRY = 130, APPEND_PROVIDER = 216 };

typedef void (*function)(void);

static char said[512];

static void *succeed(void)
{
    return NULL;
}

static const char *error_message(void)
{
    return said;
}

static void *add_entry(void *options, const char *key, const char *value)
{
    (void)options;
    snprintf(said + strlen(said), sizeof said - strlen(said), "%s=%s ", key, value);
    return NULL;
}

static void *set_threads(void *options, int count)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%d", count);
    return add_entry(options, "threads", digits);
}

static void *append_provider(void *options, const char *name, const char *const *keys,
                             const char *const *values, size_t count)
{
    (void)name;
    for (size_t i = 0; i < count; i++)
        add_entry(options, keys[i], values[i]);
    return said;
}

static function *get_api(unsigned version)
{
    static function table[FUNCTIONS];
    (void)version;
    for (int i = 0; i < FUNCTIONS; i++)
        table[i] = (function)succeed;
    table[ERROR_MESSAGE] = (function)error_message;
    table[SET_THREADS] = (function)set_threads;
    table[ADD_ENTRY] = (function)add_entry;
    table[APPEND_PROVIDER] = (function)append_provider;
    return table;
}

static const char *version_string(void)
{
    return "1.32.0";
}

const void *OrtGetApiBase(void);

const void *OrtGetApiBase(void)
{
    static const function base[] = {(function)get_api, (function)version_string};
    return base;
}
