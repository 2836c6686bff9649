#include "runner/recorders/switches.h"

#include "base/clock.h"
#include "formats/perfetto_values.h"
#include "runner/recorders/trace_writer.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Within the 516 KiB for each CPU that any user may lock. */
#define RING_SIZE (256 * KIB)
/* One thread leaving and the next arriving are two records of one switch if they are this close. */
#define SAME_SWITCH_NS (20 * NS_PER_US)

struct ring {
    int descriptor, cpu;
    struct perf_event_mmap_page *page;
    pid_t running; /* as last written */
};

struct switch_recorder {
    struct family *family;
    size_t page_size;
    VECTOR(struct ring) rings;
    VECTOR(struct cpu_switch) batch;
};

/* With the sample type below, every record ends in this. */
struct record_trailer {
    uint32_t pid, tid;
    uint64_t time_ns;
};

static bool open_ring(struct switch_recorder *recorder, int cpu)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .context_switch = 1,
        .task = 1,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_BOOTTIME,
    };
    int descriptor = (int)syscall(SYS_perf_event_open, &attributes, recorder->family->root, cpu, -1,
                                  PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return errno == ENODEV; /* an offline CPU */
    void *page = mmap(NULL, recorder->page_size + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
                      descriptor, 0);
    if (page == MAP_FAILED) {
        close(descriptor);
        return false;
    }
    *vector_push(&recorder->rings) =
        (struct ring){.descriptor = descriptor, .cpu = cpu, .page = page};
    return true;
}

struct switch_recorder *switch_recorder_open(struct family *family)
{
    struct switch_recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->family = family;
    recorder->page_size = (size_t)sysconf(_SC_PAGESIZE);
    bool opened = true;
    for (int cpu = 0; opened && cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
        opened = open_ring(recorder, cpu);
    if (opened && recorder->rings.count > 0)
        return recorder;
    switch_recorder_free(recorder);
    return NULL;
}

void switch_recorder_free(struct switch_recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t i = 0; i < recorder->rings.count; i++) {
        munmap(recorder->rings.items[i].page, recorder->page_size + RING_SIZE);
        close(recorder->rings.items[i].descriptor);
    }
    free(recorder->rings.items);
    free(recorder->batch.items);
    free(recorder);
}

static void copy_from_ring(const char *data, uint64_t position, void *out, size_t size)
{
    size_t offset = position % RING_SIZE, before_wrap = MIN(size, RING_SIZE - offset);
    memcpy(out, data + offset, before_wrap);
    memcpy((char *)out + before_wrap, data, size - before_wrap);
}

static void note_arrival(struct switch_recorder *recorder, struct ring *ring, pid_t tid,
                         int64_t time_ns)
{
    struct cpu_switch *last =
        recorder->batch.count ? &recorder->batch.items[recorder->batch.count - 1] : NULL;
    if (last && time_ns - last->time_ns < SAME_SWITCH_NS && last->previous != tid &&
        (last->next == 0 || last->next == HOST_UNKNOWN_TID))
        last->next = tid;
    else
        *vector_push(&recorder->batch) =
            (struct cpu_switch){time_ns, ring->running, tid, KERNEL_STATE_SLEEPING};
    ring->running = tid;
}

static void note_record(struct switch_recorder *recorder, struct ring *ring,
                        struct perf_event_header header, struct record_trailer trailer)
{
    pid_t tid = (pid_t)trailer.tid;
    int64_t time_ns = (int64_t)trailer.time_ns;
    family_add(recorder->family, (pid_t)trailer.pid, (pid_t)trailer.pid);
    family_add(recorder->family, (pid_t)trailer.pid, tid);
    if (header.type == PERF_RECORD_SWITCH && !(header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        note_arrival(recorder, ring, tid, time_ns);
        return;
    }
    int state = KERNEL_STATE_DEAD;
    if (header.type == PERF_RECORD_SWITCH)
        state = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? KERNEL_STATE_RUNNABLE
                                                                  : KERNEL_STATE_SLEEPING;
    ring->running = state == KERNEL_STATE_RUNNABLE ? HOST_UNKNOWN_TID : 0;
    *vector_push(&recorder->batch) = (struct cpu_switch){time_ns, tid, ring->running, state};
}

static const char *name_of(void *family, pid_t tid)
{
    const struct family_thread *thread = family_find(family, tid);
    if (thread)
        return thread->name;
    return tid == 0 ? "swapper" : "(another process)";
}

static void drain_ring(struct switch_recorder *recorder, struct ring *ring, struct buffer *trace)
{
    const char *data = (const char *)ring->page + recorder->page_size;
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    struct perf_event_header header;
    bool lost = false;
    recorder->batch.count = 0;
    for (uint64_t at = ring->page->data_tail; at < head; at += header.size) {
        struct record_trailer trailer;
        copy_from_ring(data, at, &header, sizeof header);
        if (header.size < sizeof header + sizeof trailer)
            break;
        copy_from_ring(data, at + header.size - sizeof trailer, &trailer, sizeof trailer);
        lost |= header.type == PERF_RECORD_LOST;
        /* The last switch of an ending thread comes after its ids are gone. */
        if ((header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_EXIT) &&
            (pid_t)trailer.tid > 0)
            note_record(recorder, ring, header, trailer);
    }
    __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
    if (recorder->batch.count > 0 || lost)
        trace_write_switches(trace, ring->cpu, recorder->batch.items, recorder->batch.count, lost,
                             name_of, recorder->family);
}

void switch_recorder_drain(struct switch_recorder *recorder, struct buffer *trace)
{
    for (size_t i = 0; i < recorder->rings.count; i++)
        drain_ring(recorder, &recorder->rings.items[i], trace);
}
