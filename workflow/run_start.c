#include "workflow/run_start.h"

#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "records/run_folder.h"
#include "workflow/earlier_cases.h"
#include "workflow/resume.h"
#include "workflow/run_baseline.h"

#include <stdlib.h>

/* A filter must not cost the user the rest of a fuller run. */
static bool settle_earlier_run(const struct out_folder *out, struct manifest *manifest,
                               const struct manifest *earlier, const struct run_options *options,
                               struct error *error)
{
    if (options->filter)
        earlier_cases_spare(earlier, manifest);
    size_t others = manifest->other_cases.count;
    if (others > 0)
        progress_note("%s keeps %zu case%s of an earlier run that --filter does not match; add "
                      "--resume to report %s too",
                      out->path, others, plural(others), others == 1 ? "it" : "them");
    bool is_fuller = earlier->other_cases.count == 0;
    return (others == 0 ? out_folder_drop_fuller(out, error)
                        : !is_fuller || out_folder_keep_fuller(out, error)) &&
           earlier_cases_remove(out->path, earlier, manifest, options->resumes, error);
}

bool run_start(struct out_folder *out, struct manifest *manifest, const struct baseline *baseline,
               const struct plan *plan, const struct run_options *options, struct error *error)
{
    if (!out_folder_create(out, error))
        return false;
    char *cases = path_join(out->path, CASES_FOLDER);
    struct manifest earlier = {0};
    bool has_earlier = manifest_read(out->path, &earlier, &(struct error){0});
    if (!has_earlier)
        manifest_release(&earlier);
    set_text(&manifest->command, out->command);
    out_folder_name(out, &manifest->run);
    run_baseline_note(manifest, baseline);
    /* In this order, a stop at any point leaves no file that run.json does not own. */
    bool started = run_baseline_check_copy(out->path, &earlier, error) &&
                   (!options->resumes || !has_earlier ||
                    resume_take_up(manifest, &earlier, plan, options, out->path, error)) &&
                   settle_earlier_run(out, manifest, &earlier, options, error) &&
                   (manifest->baseline_kept || run_baseline_keep(out->path, NULL, error)) &&
                   manifest_write(out->path, manifest, error) && folder_create(cases, error) &&
                   run_baseline_keep(out->path, baseline, error);
    manifest_release(&earlier);
    free(cases);
    return started;
}
