#include "records/run_folder.h"

char *side_file_path(const char *case_folder, enum side side, enum side_file file)
{
    static const char *const endings[] = {[FILE_LOG] = "log",
                                          [FILE_TRACED_LOG] = "traced.log",
                                          [FILE_TRACE] = "pftrace",
                                          [FILE_PLACEMENT_TRACE] = "placement.pftrace",
                                          [FILE_OUTPUTS] = "outputs.json",
                                          [FILE_GRAPH] = "graph.json"};
    return xprintf("%s/%s.%s", case_folder, side_name(side), endings[file]);
}

bool case_folder_is_evidence(const char *name)
{
    return strcmp(name, SAMPLES_FILE) == 0 || span_starts_with(span_of(name), "new.") ||
           span_starts_with(span_of(name), "old.");
}
