/* Packets about the whole system: processes, their memory, CPUs, and the counts of lost data. */
#include "analyzers/traces/perfetto/state.h"

enum { STATS_AT_START = 1, STATS_AT_END = 2 };

static void read_tree(struct perfetto *perfetto, const Pf__ProcessTree *tree)
{
    perfetto_note_namespaces(perfetto, tree);
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Pf__ProcessTree__Process *process = tree->processes[i];
        emit(perfetto->reading->sink,
             (struct event){
                 .kind = EVENT_PROCESS,
                 .subject = (uint32_t)process->pid,
                 .other = (uint32_t)process->ppid,
                 .name = perfetto_name(perfetto, process->n_cmdline ? process->cmdline[0] : NULL)});
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Pf__ProcessTree__Thread *thread = tree->threads[i];
        emit(perfetto->reading->sink,
             (struct event){.kind = EVENT_THREAD,
                            .subject = (uint32_t)thread->tid,
                            .other = (uint32_t)thread->tgid,
                            .name = perfetto_name(perfetto, thread->name)});
    }
}

static void read_process_stats(struct perfetto *perfetto, const Pf__ProcessStats__Process *process,
                               int64_t time_ns)
{
    /* The peak was reached before this level, and is judged against this much of mapped files. */
    const struct {
        enum memory_kind kind;
        bool present;
        uint64_t kib;
    } levels[] = {
        {MEMORY_FILE, process->has_rss_file_kb, process->rss_file_kb},
        {process->is_peak_rss_resettable ? MEMORY_RECENT_PEAK : MEMORY_LIFETIME_PEAK,
         process->has_vm_hwm_kb, process->vm_hwm_kb},
        {MEMORY_ANONYMOUS, process->has_rss_anon_kb, process->rss_anon_kb},
        {MEMORY_SHARED, process->has_rss_shmem_kb, process->rss_shmem_kb},
        {MEMORY_SWAPPED, process->has_vm_swap_kb, process->vm_swap_kb},
        {MEMORY_RESIDENT, process->has_vm_rss_kb, process->vm_rss_kb},
    };
    struct event event = {
        .kind = EVENT_MEMORY, .time_ns = time_ns, .subject = (uint32_t)process->pid};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        event.detail = (uint8_t)levels[i].kind;
        event.value = (int64_t)(levels[i].kib * KIB);
        if (levels[i].present)
            emit(perfetto->reading->sink, event);
    }
    event.kind = EVENT_CPU_TIME;
    event.value = (int64_t)(process->runtime_user_mode + process->runtime_kernel_mode);
    if (process->has_runtime_user_mode)
        emit(perfetto->reading->sink, event);
}

static void read_cpus(struct perfetto *perfetto, const Pf__CpuInfo *info)
{
    for (size_t i = 0; i < MIN(info->n_cpus, MOST_CPUS); i++) {
        struct event event = {
            .kind = EVENT_CPU_SPEED, .cpu = (uint16_t)i, .detail = SPEED_TOP_FREQUENCY};
        for (size_t j = 0; j < info->cpus[i]->n_frequencies; j++)
            event.value = MAX(event.value, info->cpus[i]->frequencies[j]);
        emit(perfetto->reading->sink, event);
        event.detail = SPEED_CAPACITY;
        event.value = info->cpus[i]->capacity;
        emit(perfetto->reading->sink, event);
    }
}

/* The kernel's counters run from boot, so only their rise belongs to this trace. */
static void read_kernel_losses(struct perfetto *perfetto, const Pf__FtraceStats *stats)
{
    int64_t total = 0;
    for (size_t i = 0; i < stats->n_cpu_stats; i++) {
        const Pf__FtraceStats__Cpu *cpu = stats->cpu_stats[i];
        accumulate(&total, (int64_t)(cpu->overrun + cpu->commit_overrun + cpu->dropped_events));
    }
    if (stats->phase == STATS_AT_END)
        reading_note_loss(perfetto->reading, LOSS_KERNEL_BUFFER,
                          wrapping_difference(total, perfetto->kernel_losses_at_start));
    if (stats->phase == STATS_AT_START || stats->phase == STATS_AT_END)
        perfetto->kernel_losses_at_start = total;
}

static void read_buffer_losses(struct perfetto *perfetto, const Pf__TraceStats *stats)
{
    int64_t total = 0;
    for (size_t i = 0; i < stats->n_buffer_stats; i++) {
        const Pf__TraceStats__Buffer *buffer = stats->buffer_stats[i];
        accumulate(&total, (int64_t)(buffer->chunks_overwritten + buffer->chunks_discarded +
                                     buffer->writer_packet_loss));
    }
    reading_note_loss(perfetto->reading, LOSS_TRACE_BUFFER,
                      wrapping_difference(total, perfetto->trace_buffer_losses));
    perfetto->trace_buffer_losses = total;
}

static void read_kernel_version(struct perfetto *perfetto, const char *release)
{
    enum { AMBIGUOUS_STATE = 0x100 };
    enum leaving_state assumed = kernel_leaving_state(&perfetto->kernel, AMBIGUOUS_STATE);
    kernel_set_version(&perfetto->kernel, span_of(release));
    perfetto->definitions->preempted_bit = perfetto->kernel.preempted_bit;
    perfetto->reading->wants_second_pass |=
        perfetto->saw_switches &&
        assumed != kernel_leaving_state(&perfetto->kernel, AMBIGUOUS_STATE);
}

void perfetto_read_system(struct perfetto *perfetto, const Pf__Packet *packet, int64_t time_ns)
{
    if (packet->process_tree)
        read_tree(perfetto, packet->process_tree);
    for (size_t i = 0; packet->process_stats && i < packet->process_stats->n_processes; i++)
        read_process_stats(perfetto, packet->process_stats->processes[i], time_ns);
    for (size_t i = 0; packet->sys_stats && i < packet->sys_stats->n_cpufreq_khz; i++)
        kernel_frequency(&perfetto->kernel, time_ns, i, packet->sys_stats->cpufreq_khz[i]);
    if (packet->trace_uuid)
        perfetto->is_excerpt |= packet->trace_uuid->msb == EXCERPT_UUID_HALF;
    if (packet->power_rails)
        perfetto_read_rails(perfetto, packet->power_rails, time_ns);
    if (packet->cpu_info)
        read_cpus(perfetto, packet->cpu_info);
    if (packet->ftrace_stats)
        read_kernel_losses(perfetto, packet->ftrace_stats);
    if (packet->trace_stats)
        read_buffer_losses(perfetto, packet->trace_stats);
    if (packet->system_info && packet->system_info->utsname &&
        packet->system_info->utsname->release)
        read_kernel_version(perfetto, packet->system_info->utsname->release);
    if (packet->service_event && packet->service_event->tracing_started)
        emit(perfetto->reading->sink,
             (struct event){.kind = EVENT_RECORDING_START, .value = time_ns});
}
