/* What the cases of a sweep gain in speed and lose in their answers, against one reference. */
#ifndef PERFGATE_RECORDS_TRADE_H
#define PERFGATE_RECORDS_TRADE_H

#include "records/record.h"

struct trade_option {
    struct as_stored stored;
    char *id;   /* NULL for a reference that is no case of its own */
    char *name; /* by what sets it apart from the others */
    double latency_ns;
    struct optional low_ns, high_ns; /* as its latency check bounds that */
    double cosine;
    struct optional kl_divergence, size_bytes;
    bool is_reference;
    bool fails;       /* its outputs check does, so it is no choice however fast */
    bool is_unbeaten; /* no other is clearly better in one way, and as good in the other */
};

struct trade {
    struct as_stored stored;
    char *benchmark, *target, *settings; /* the last are those that its cases share, or NULL */
    char *message;
    bool of_tokens;                      /* latency is a token's time, and KL the measure */
    VECTOR(struct trade_option) options; /* fastest first */
};

extern const struct record_type trade_record;

#endif
