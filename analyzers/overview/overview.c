#include "analyzers/overview/overview.h"

#include "analyzers/overview/advice.h"
#include "analyzers/overview/groups.h"

void overview_finish(struct result *result)
{
    result_count(result);
    records_release(&group_record, &result->groups);
    records_release(&advice_record, &result->advice);
    groups_add(result);
    advice_add(result);
}
