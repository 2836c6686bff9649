#include "base/error.h"

#include "base/secrets.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void record(struct error *error, enum error_kind kind, const char *format, va_list arguments)
{
    if (error->kind != ERROR_NONE)
        return;
    error->kind = kind;
    int cause = errno;
    /* Before the cut, which could leave half of a secret. */
    struct buffer message = {0};
    buffer_vprintf(&message, format, arguments);
    secrets_redact(&message);
    snprintf(error->message, sizeof error->message, "%s", buffer_text(&message));
    buffer_release(&message);
    errno = cause;
}

bool fail_input(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(error, ERROR_INPUT, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_system(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(error, ERROR_SYSTEM, format, arguments);
    va_end(arguments);
    return false;
}

bool error_add_place(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message / 2, format, arguments);
    va_end(arguments);

    size_t used = strlen(error->message);
    int room = (int)(sizeof error->message - used);
    snprintf(error->message + used, (size_t)room, ": %.*s", room - 3, cause.message);
    return false;
}
