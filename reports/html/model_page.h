/* The page of `inspect --html`: a model's graph, with no verdict. */
#ifndef PERFGATE_REPORTS_HTML_MODEL_PAGE_H
#define PERFGATE_REPORTS_HTML_MODEL_PAGE_H

#include "records/side.h"

/* `text` is what the terminal shows. Of the side, only its `views` are drawn. */
bool model_page_write(const char *path, const char *title, const char *text,
                      const struct side_result *side, struct error *error);

#endif
