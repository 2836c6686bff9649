#include "reports/report.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdlib.h>
#include <unistd.h>

static const struct reporter json_reporter = {.file_name = "result.json",
                                              .render = json_add_document};

static const struct reporter *const reporters[] = {&json_reporter, &junit_reporter,
                                                   &markdown_reporter, &html_reporter};

bool reports_write(const char *folder, const json_t *result, struct error *error)
{
    bool written = folder_create(folder, error);
    for (size_t i = 0; i < COUNT_OF(reporters); i++) {
        struct buffer text = {0};
        reporters[i]->render(&text, result);
        char *path = path_join(folder, reporters[i]->file_name);
        written &= file_write(path, (struct span){text.data, text.length}, error);
        free(path);
        buffer_release(&text);
    }
    return written;
}

void reports_remove(const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(reporters); i++) {
        char *path = path_join(folder, reporters[i]->file_name);
        unlink(path);
        free(path);
    }
}
