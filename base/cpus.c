#include "base/cpus.h"

#include "base/span.h"

bool cpus_parse(const char *text, cpu_set_t *cpus, struct error *error)
{
    CPU_ZERO(cpus);
    struct span rest = span_of(text), range;
    bool valid = rest.length > 0;
    while (valid && span_take_field(&rest, ',', &range)) {
        int64_t first = 0;
        valid = span_take_integer(&range, &first);
        int64_t last = first;
        span_skip_spaces(&range);
        if (span_take(&range, "-"))
            valid = valid && span_take_integer(&range, &last);
        valid = valid && span_trim(range).length == 0 && first >= 0 && first <= last &&
                last < CPU_SETSIZE;
        for (int64_t cpu = first; valid && cpu <= last; cpu++)
            CPU_SET((size_t)cpu, cpus);
    }
    return valid || fail_input(error, "'%s' is not a list of CPUs; write it like 0-3,6", text);
}

void cpus_format(struct buffer *out, const cpu_set_t *cpus)
{
    const char *separator = "";
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        size_t first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, cpus))
            cpu++;
        buffer_printf(out, "%s%zu", separator, first);
        if (cpu > first)
            buffer_printf(out, "-%zu", cpu);
        separator = ",";
    }
}
