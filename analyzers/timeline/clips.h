/* Records all that happens in a few inferences, for the report's timeline. Which is typical and
 * which the slowest is known only at the end, so a bounded number of candidates is held until then.
 */
#ifndef PERFGATE_ANALYZERS_TIMELINE_CLIPS_H
#define PERFGATE_ANALYZERS_TIMELINE_CLIPS_H

#include "analyzers/timeline/state.h"

/* Of inferences that overlap, only the first is recorded. */
void clips_begin(struct timeline *timeline, const struct open_inference *inference);
/* `duration_ns` is negative for one that was abandoned. */
void clips_end(struct timeline *timeline, const struct open_inference *inference, int64_t now_ns,
               int64_t duration_ns);
/* Offer the last that ended to the candidates. */
void clips_settle(struct timeline *timeline);
void clips_release(struct clips *clips);

#endif
