#include "runner/runtimes/weights.h"

#include <stdlib.h>
#include <sys/stat.h>

bool weights_deliver(struct workload *workload, string_list *paths, struct error *error)
{
    const json_t *listed = json_at(workload->side, "model.weights");
    if (json_array_size(listed) == 0)
        return true;
    json_t *model = json_object_get(workload->description, "model");
    string_list files = {0};
    for (size_t i = 0; i < json_array_size(listed); i++) {
        struct stat status;
        strings_add(&files, json_text_at(listed, i));
        if (stat(files.items[i], &status) == 0)
            json_set_whole(model, "size_bytes",
                           json_number(model, "size_bytes") + (double)status.st_size);
    }
    strings_add(&files, workload->model);
    bool delivered = workload_deliver(workload, &files, paths, error);
    if (delivered) {
        free(workload->model_there);
        workload->model_there = paths->items[--paths->count];
    }
    strings_release(&files);
    return delivered;
}
