#include "analyzers/traces/kernel.h"

enum { CLONE_AS_THREAD = 0x10000 };
enum { PREEMPTED_FROM_4_14 = 0x100, PREEMPTED_BEFORE_4_8 = 0x800, PREEMPTED_FROM_4_8 = 0x1000 };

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

enum leaving_state kernel_leaving_state(const struct kernel_events *kernel, int64_t state)
{
    /* Some 4.14 kernels keep the older bits, which mean nothing else there. */
    bool new_bit_counts =
        kernel->preempted_bit == 0 || kernel->preempted_bit == PREEMPTED_FROM_4_14;
    bool runnable = state == 0 || state == PREEMPTED_BEFORE_4_8 || state == PREEMPTED_FROM_4_8 ||
                    (state == PREEMPTED_FROM_4_14 && new_bit_counts);
    return runnable ? LEAVES_RUNNABLE : LEAVES_ASLEEP;
}

/* A kernel's thread names are under 16 bytes, so the two ends cover all of one. */
static inline uint64_t name_key(struct span name)
{
    if (name.length < 4 || name.length > 16)
        return hash_bytes(name);
    uint64_t head = 0, tail = 0;
    if (name.length >= 8) {
        memcpy(&head, name.data, 8);
        memcpy(&tail, name.data + name.length - 8, 8);
    } else {
        memcpy(&head, name.data, 4);
        memcpy(&tail, name.data + name.length - 4, 4);
    }
    return head * UINT64_C(0x9fb21c651e98df25) + tail + name.length;
}

void kernel_note_thread(struct kernel_events *kernel, uint32_t tid, uint32_t pid, struct span name)
{
    if (tid == 0)
        return;
    size_t slot = tid % KNOWN_THREAD_SLOTS;
    uint64_t key = name.length ? name_key(name) : kernel->known[slot].name_key;
    bool same_thread = kernel->known[slot].tid == tid;
    if (same_thread && kernel->known[slot].name_key == key &&
        (pid == 0 || kernel->known[slot].pid == pid))
        return;
    kernel->known[slot].name_key = key;
    kernel->known[slot].pid = pid || !same_thread ? pid : kernel->known[slot].pid;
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

/* S and F match by name and cookie; G and H by track and cookie, and only G need have the name. */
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
        event.kind = EVENT_BEGIN;
        event.name = names_add(kernel->reading->names, text);
        emit(kernel->reading->sink, event);
    } else if (has_fields && (phase == 'S' || phase == 'F' || phase == 'G' || phase == 'H')) {
        emit_async(kernel, event, phase, text);
    }
}

void kernel_new_task(struct kernel_events *kernel, int64_t time_ns, uint32_t creator, uint32_t tid,
                     uint64_t clone_flags, struct span name)
{
    kernel_note_thread(kernel, tid, 0, name);
    emit(kernel->reading->sink, (struct event){.kind = EVENT_THREAD_START,
                                               .time_ns = time_ns,
                                               .subject = tid,
                                               .other = creator,
                                               .detail = (clone_flags & CLONE_AS_THREAD) != 0,
                                               .from_kernel = true});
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
