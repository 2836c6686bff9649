#include "analyzers/traces/kernel.h"

void kernel_set_version(struct kernel_events *kernel, struct span release)
{
    int64_t major, minor;
    if (!span_take_integer(&release, &major) || !span_take(&release, ".") ||
        !span_take_integer(&release, &minor))
        return;
    if (major > 4 || (major == 4 && minor >= 14))
        kernel->preempted_bit = PREEMPTED_FROM_4_14;
    else
        kernel->preempted_bit =
            major == 4 && minor >= 8 ? PREEMPTED_FROM_4_8 : PREEMPTED_BEFORE_4_8;
}

void kernel_note_changed_thread(struct kernel_events *kernel, uint32_t tid, uint32_t pid,
                                struct span name)
{
    if (tid == 0)
        return;
    size_t slot = tid % KNOWN_THREAD_SLOTS;
    uint64_t key = name.length ? kernel_name_key(name) : kernel->known[slot].name_key;
    bool same_thread = kernel->known[slot].tid == tid;

    kernel->known[slot].name_key = key;
    kernel->known[slot].pid = pid || !same_thread ? pid : kernel->known[slot].pid;
    kernel->known[slot].has_claimed_process &= same_thread;
    kernel->known[slot].tid = tid;
    emit(kernel->reading->sink, (struct event){.kind = EVENT_THREAD,
                                               .subject = tid,
                                               .other = pid,
                                               .name = names_add(kernel->reading->names, name)});
}

static struct span without_last_field(struct span text, struct span *last)
{
    const char *bar = text.length ? memrchr(text.data, '|', text.length) : NULL;
    *last = text;
    if (!bar)
        return (struct span){0};
    span_skip(last, (size_t)(bar - text.data) + 1);
    return (struct span){text.data, (size_t)(bar - text.data)};
}

/*
 * atrace's async markers: S and F match by name and cookie; G and H by track and cookie, and only G
 * need have the name.
 */
static void emit_async(struct kernel_events *kernel, struct event event, char phase,
                       struct span fields)
{
    struct span cookie, name = without_last_field(fields, &cookie), matched = name;
    if (phase == 'G' || phase == 'H')
        span_take_field(&name, '|', &matched);
    event.kind = phase == 'S' || phase == 'G' ? EVENT_ASYNC_BEGIN : EVENT_ASYNC_END;
    event.value = (int64_t)(hash_bytes(matched) ^ hash_bytes(cookie) * 3 ^ event.other);
    if (event.kind == EVENT_ASYNC_BEGIN)
        event.name = names_add(kernel->reading->names, name);
    emit(kernel->reading->sink, event);
}

/*
 * An untimed event skips the sorter, so the thread's earlier running also counts for its process.
 */
static void claim_process(struct kernel_events *kernel, uint32_t tid, uint32_t pid)
{
    size_t slot = tid % KNOWN_THREAD_SLOTS;
    if (kernel->known[slot].tid == tid && kernel->known[slot].has_claimed_process)
        return;
    kernel->known[slot].has_claimed_process = kernel->known[slot].tid == tid;
    emit(
        kernel->reading->sink,
        (struct event){.kind = EVENT_THREAD, .subject = tid, .other = pid, .detail = ONLY_CLAIMED});
}

void kernel_marker(struct kernel_events *kernel, int64_t time_ns, uint32_t tid, struct span text)
{
    while (text.length > 0 &&
           (text.data[text.length - 1] == '\n' || text.data[text.length - 1] == '\0'))
        text.length--;
    if (text.length == 0 || (text.length > 1 && text.data[1] != '|'))
        return;
    char phase = text.data[0];
    span_skip(&text, text.length > 1 ? 2 : 1);
    int64_t pid = 0;
    bool has_fields = span_take_integer(&text, &pid) && span_take(&text, "|");

    struct event event = {
        .time_ns = time_ns, .subject = tid, .other = (uint32_t)pid, .from_kernel = true};
    if (phase == 'E') {
        event.kind = EVENT_END;
        emit(kernel->reading->sink, event);
    } else if (phase == 'B' && has_fields) {
        claim_process(kernel, tid, event.other);
        event.kind = EVENT_BEGIN;
        event.name = names_add(kernel->reading->names, text);
        emit(kernel->reading->sink, event);
    } else if (has_fields && (phase == 'S' || phase == 'F' || phase == 'G' || phase == 'H')) {
        emit_async(kernel, event, phase, text);
    }
}

/* A driver may put any process id in its event, so that id is ignored. */
void kernel_driver_marker(struct kernel_events *kernel, int64_t time_ns, uint32_t tid, int phase,
                          struct span name)
{
    if (phase == 'B' || phase == 'E')
        emit(kernel->reading->sink,
             (struct event){.kind = phase == 'B' ? EVENT_BEGIN : EVENT_END,
                            .time_ns = time_ns,
                            .subject = tid,
                            .name =
                                phase == 'B' ? names_add(kernel->reading->names, name) : NAME_NONE,
                            .from_kernel = true});
}

void kernel_new_task(struct kernel_events *kernel, int64_t time_ns, uint32_t creator, uint32_t tid,
                     bool is_thread, struct span name)
{
    kernel_note_thread(kernel, tid, 0, name);
    emit(kernel->reading->sink, (struct event){.kind = EVENT_THREAD_START,
                                               .time_ns = time_ns,
                                               .subject = tid,
                                               .other = creator,
                                               .detail = is_thread,
                                               .from_kernel = true});
}

/*
 * Both ends of the gap are marked, since an inference that is open at either may have lost marks.
 */
void kernel_loss(struct kernel_events *kernel, uint16_t cpu, int64_t next_ns, int64_t count)
{
    struct event loss = {.kind = EVENT_LOSS,
                         .cpu = cpu,
                         .detail = LOSS_KERNEL_BUFFER,
                         .time_ns = kernel->last_event_ns[cpu]};
    if (loss.time_ns != 0)
        emit(kernel->reading->sink, loss);
    loss.kind = next_ns == INT64_MAX ? EVENT_LOSS_SOMEWHERE : EVENT_LOSS;
    loss.time_ns = next_ns == INT64_MAX ? 0 : wrapping_difference(next_ns, 1);
    loss.value = count;
    emit(kernel->reading->sink, loss);
}

void kernel_rss(struct kernel_events *kernel, int64_t time_ns, uint32_t tid,
                struct rss_change change)
{
    /* The kernel numbers its members as memory_kind does. */
    if (change.member < MEMORY_FILE || change.member > MEMORY_SHARED || change.size_bytes < 0)
        return;
    emit(kernel->reading->sink,
         (struct event){.kind = EVENT_THREAD_MEMORY,
                        .time_ns = time_ns,
                        .subject = change.of_another_process ? SUBJECT_IMPLIED : tid,
                        .other = change.address_space,
                        .detail = (uint8_t)change.member,
                        .value = change.size_bytes,
                        .from_kernel = true});
}

void kernel_frequency(struct kernel_events *kernel, int64_t time_ns, uint64_t cpu, int64_t khz)
{
    if (cpu < MOST_CPUS)
        emit(kernel->reading->sink,
             (struct event){
                 .kind = EVENT_FREQUENCY, .time_ns = time_ns, .cpu = (uint16_t)cpu, .value = khz});
}
