// Unpacks the clips of a trace (see analyzers/timeline/summary.h), and sums up what they show.
//   span  {start, end, owner, cpu}, in nanoseconds from the start of its inference
import { grouped, sum } from "./formats.js";

function spansOf(columns, owners, tick) {
  let [row, end] = [0, 0];
  const spans = (columns?.length ?? []).map((length, i) => {
    row += columns.row_step[i];
    end += columns.gap[i] + length;
    return {
      start: (end - length) * tick,
      end: end * tick,
      owner: owners[row],
      cpu: columns.cpu?.[i],
    };
  });
  // A kernel that fills its whole partition still lies inside it.
  const depth = (span) => Number(span.owner.kind === "kernel");
  return spans.sort((a, b) => a.start - b.start || b.end - a.end || depth(a) - depth(b));
}

// Where a trace has no wake-ups, the known share of each gap before a run is put down to waiting.
function estimatedWaits(running, waiting) {
  const spans = [...running, ...waiting].filter((span) => span.owner.hidden_wait_share);
  spans.sort((a, b) => a.start - b.start);
  return [...grouped(spans, (span) => span.owner)].flatMap(([owner, own]) =>
    own
      .map(({ start: end, cpu }, i) => {
        const gap = end - (own[i - 1]?.end ?? 0);
        return { start: end - gap * owner.hidden_wait_share, end, owner, cpu, estimated: true };
      })
      .filter((wait) => wait.end > wait.start),
  );
}

/** The typical inference comes first. */
export function clipsOf({ clips, operators, threads, whole_trace }) {
  return clips.map((clip) => {
    const running = spansOf(clip.running, threads, clip.tick_ns);
    const seen = spansOf(clip.waiting, threads, clip.tick_ns);
    return {
      ...clip,
      whole_trace,
      operators: spansOf(clip.operators, operators, clip.tick_ns),
      running,
      waiting: [...seen, ...estimatedWaits(running, seen)].sort((a, b) => a.start - b.start),
      memory: clip.memory?.at.map((at, i) => [at * clip.tick_ns, clip.memory.bytes[i]]) ?? [],
    };
  });
}

export const lengthOf = (spans) => sum(spans, (span) => span.end - span.start);

export function threadName({ name, id, process }) {
  if (process && name && process !== name) return `${process}: ${name}`;
  return process || name || `thread ${id}`;
}

/** Rows of spans that do not overlap, with each span below those that hold it. */
export function lanesOf(spans, most) {
  const lanes = [];
  for (const span of spans) {
    const lane = lanes.find((each) => each.at(-1).end <= span.start);
    if (lane) lane.push(span);
    else if (lanes.length < most) lanes.push([span]);
  }
  return lanes;
}

/** [time, how many of the spans are open from then on]. */
export function countOverTime(spans) {
  const steps = spans.flatMap(({ start, end }) => [
    [start, 1],
    [end, -1],
  ]);
  const counts = new Map([[0, 0]]);
  let open = 0;
  for (const [at, step] of steps.sort((a, b) => a[0] - b[0])) {
    open += step;
    counts.set(at, open);
  }
  return [...counts];
}

export function workerCpus(clip) {
  const own = [...clip.running, ...clip.waiting].filter((span) => span.owner.is_worker);
  return new Set(own.map((span) => span.cpu));
}

/** [name, time] of the others who ran on the workload's CPUs during these waits, longest first. */
export function displacers(clip, waits) {
  const cpus = workerCpus(clip);
  const stretches = [];
  for (const { start, end } of waits) {
    const last = stretches.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else stretches.push({ start, end });
  }
  const overlap = (span) =>
    sum(stretches, ({ start, end }) =>
      Math.max(Math.min(end, span.end) - Math.max(start, span.start), 0),
    );
  const others = clip.running.filter((span) => !span.owner.is_worker && cpus.has(span.cpu));
  return [...grouped(others, ({ owner }) => owner.process || threadName(owner))]
    .map(([name, spans]) => [name, sum(spans, overlap)])
    .filter(([, time]) => time > 0)
    .sort((a, b) => b[1] - a[1]);
}
