#include "runner/case_digest.h"

#include "base/file.h"
#include "runner/workload.h"

#include <stdlib.h>

struct sha256 case_digest(const struct plan_case *planned)
{
    struct buffer identity = {0};
    json_t *settings = json_pack("[OOO?]", planned->benchmark, planned->gates,
                                 json_object_get(planned->target, "cpus"));
    json_add_document(&identity, settings);
    json_decref(settings);
    for (enum side side = 0; side < planned->side_count; side++)
        workload_hash_files(planned, side, &identity);
    struct sha256 digest = sha256_of((struct span){identity.data, identity.length});
    buffer_release(&identity);
    return digest;
}

bool case_is_done(const struct plan_case *planned, const char *folder)
{
    char *path = path_join(folder, "case.json");
    json_t *record = json_read_file(path, &(struct error){0});
    bool is_done =
        !json_has(record, "error") && json_text_is(record, "digest", case_digest(planned).hex);
    json_decref(record);
    free(path);
    return is_done;
}
