/* The page of `inspect --html`: a model's graph, with no verdict. */
#ifndef PERFGATE_REPORTS_HTML_MODEL_PAGE_H
#define PERFGATE_REPORTS_HTML_MODEL_PAGE_H

#include "base/json.h"

/* `subject` has a `title`, the `text` that the terminal shows, and `views` as a case has them. */
bool model_page_write(const char *path, const json_t *subject, struct error *error);

#endif
