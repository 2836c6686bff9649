#include "analyzers/overview/overview.h"

#include "analyzers/overview/parts.h"

void overview_finish(struct result *result)
{
    result_count(result);
    records_release(&group_record, &result->groups);
    records_release(&advice_record, &result->advice);
    records_release(&trade_record, &result->trades);
    groups_add(result);
    advice_add(result);
    trades_add(result);
}
