#include "analyzers/profiles/profile.h"

#define ADDRESS_OF(format) &(format),
static const struct profile_format *const formats[] = {PROFILE_FORMATS(ADDRESS_OF)};

const struct profile_format *profile_format_of(struct span start, enum certainty *certainty)
{
    const struct profile_format *best = NULL;
    *certainty = CERTAINLY_NOT;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        enum certainty claimed = formats[i]->recognise(start);
        if (claimed > *certainty) {
            best = formats[i];
            *certainty = claimed;
        }
    }
    return best;
}

json_t *profile_state(struct recording *run, const char *metric, double value)
{
    if (!(value > 0 && value < 0x1p62))
        return NULL;
    json_t *stated = json_member_object(json_member_object(run->figures, "metrics"), metric);
    json_set_whole(stated, "median", value);
    json_object_set_new(stated, "launches", json_pack("[O]", json_object_get(stated, "median")));
    return stated;
}

json_t *profile_state_mean_latency(struct recording *run, double mean_ns)
{
    json_t *latency = profile_state(run, "latency_ns", mean_ns);
    if (latency) {
        json_set_whole(latency, "mean", mean_ns);
        json_set_flag(latency, "is_mean", true);
    }
    return latency;
}

bool profile_check_heading(struct span heading, struct error *error)
{
    return !span_contains(heading, ";") || span_contains(heading, ",") ||
           fail_input(error, "semicolons part its columns, so a comma or a point could mark "
                             "decimals or thousands; give the file as the tool wrote it");
}
