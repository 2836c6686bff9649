#include "records/trade.h"

static const struct field option_fields[] = {
    {FIELD(trade_option, id)},
    {FIELD(trade_option, name), .presence = ALWAYS},
    {FIELD(trade_option, latency_ns), .presence = ALWAYS},
    {FIELD(trade_option, low_ns)},
    {FIELD(trade_option, high_ns)},
    {FIELD(trade_option, cosine), .presence = ALWAYS},
    {FIELD(trade_option, kl_divergence)},
    {FIELD(trade_option, size_bytes)},
    {FIELD(trade_option, is_reference)},
    {FIELD(trade_option, fails)},
    {FIELD(trade_option, is_unbeaten), .presence = ALWAYS},
    {0},
};
static const struct record_type option_record = {RECORD(trade_option, option_fields)};

static const struct field trade_fields[] = {
    {FIELD(trade, benchmark), .presence = ALWAYS},
    {FIELD(trade, target), .presence = ALWAYS},
    {FIELD(trade, settings)},
    {FIELD(trade, message), .presence = ALWAYS},
    {FIELD(trade, of_tokens)},
    {NESTED(trade, options, FIELD_LIST, option_record), .presence = ALWAYS},
    {0},
};
const struct record_type trade_record = {RECORD(trade, trade_fields)};
