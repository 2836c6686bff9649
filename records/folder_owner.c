#include "records/folder_owner.h"

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>

char *folder_owner_read(const char *folder)
{
    char *path = path_join(folder, OWNER_FILE);
    json_t *owner = json_read_file(path, &(struct error){0});
    char *command = json_has(owner, "command") ? xstrdup(json_text(owner, "command")) : NULL;
    json_decref(owner);
    free(path);
    return command;
}

bool folder_owner_write(const char *folder, const char *command, struct error *error)
{
    char *path = path_join(folder, OWNER_FILE);
    json_t *owner = json_pack("{s:s}", "command", command);
    bool written = json_write_file(path, owner, error);
    json_decref(owner);
    free(path);
    return written;
}
