// What the timeline shows of one inference, from top to bottom. A row is one of
//   {heading}, {label, spans: [{start, end, style, text, describe()}]}, {label, height, draw(x, top)}
import { label, route, scale, stroke } from "./chart.js";
import { counted, duration, extent, grouped, highest, share, size } from "./formats.js";
import {
  countOverTime,
  displacers,
  lanesOf,
  lengthOf,
  threadName,
  workerCpus,
} from "./timeline_data.js";

const MOST_LANES = 8;
const MOST_THREAD_ROWS = 64;
const MOST_CPU_ROWS = 64;
const CURVE_HEIGHT = 64;

const timing = ({ start, end }) => `${duration(end - start)}, from ${duration(start)}`;

function blame(entries) {
  return entries
    .slice(0, 3)
    .map(([name, time]) => `${name} (${duration(time)})`)
    .join(", ");
}

function operatorLanes(clip, hasDelegate) {
  const places = { operator: "on the CPU", kernel: "in the delegate", partition: "delegate call" };
  return lanesOf(clip.operators, MOST_LANES).map((lane, depth) => ({
    label: depth === 0 ? "top level" : "inside",
    spans: lane.map((span) => {
      const { name, label: own, kind, node } = span.owner;
      const number = node === undefined || kind !== "operator" ? "" : ` (node ${node})`;
      return {
        ...span,
        style: kind === "operator" && hasDelegate ? "off-delegate" : kind,
        text: name,
        describe: () => `${name}${own ? ` ${own}` : ""}${number}, ${places[kind]}: ${timing(span)}`,
      };
    }),
  }));
}

function describeWait(clip, wait) {
  const who = `${threadName(wait.owner)} ${wait.owner.id} waited for a CPU: ${wait.estimated ? "an estimated " : ""}${timing(wait)}.`;
  const own = clip.running.filter(
    (run) => run.owner.is_worker && run.start < wait.end && run.end > wait.start,
  );
  const siblings = new Set(own.map((run) => run.owner)).size;
  const others = blame(displacers(clip, [wait]));
  const holders = [others, siblings && `${counted(siblings, "other thread")} of the workload`];
  return others || siblings
    ? `${who} Meanwhile these ran: ${holders.filter(Boolean).join("; ")}.`
    : who;
}

function runSpan(span, text) {
  const { owner, cpu } = span;
  return {
    ...span,
    style: owner.is_worker ? "running" : "foreign",
    text,
    describe: () => `${threadName(owner)} ${owner.id ?? ""} ran on CPU ${cpu}: ${timing(span)}`,
  };
}

function threadRows(clip) {
  const spans = [
    ...clip.running
      .filter((run) => run.owner.is_worker)
      .map((run) => runSpan(run, `CPU ${run.cpu}`)),
    ...clip.waiting.map((wait) => ({
      ...wait,
      style: wait.estimated ? "waiting estimated" : "waiting",
      text: "",
      describe: () => describeWait(clip, wait),
    })),
  ].sort((a, b) => a.start - b.start);
  return [...grouped(spans, (span) => span.owner)]
    .sort(([a], [b]) => a.id - b.id)
    .map(([owner, own]) => ({ label: owner.name || "thread", suffix: owner.id, spans: own }));
}

function cpuRows(clip) {
  const used = workerCpus(clip);
  return [...grouped(clip.running, (span) => span.cpu)]
    .filter(([cpu]) => used.has(cpu))
    .sort(([a], [b]) => a - b)
    .map(([cpu, spans]) => ({
      label: `CPU ${cpu}`,
      spans: spans.map((span) =>
        runSpan(span, span.owner.is_worker ? String(span.owner.id) : threadName(span.owner)),
      ),
    }));
}

// Points far out of sight are pulled in, since a browser draws huge coordinates badly.
function stairs(points, x, y) {
  const across = (at) => Math.min(Math.max(x(at), x.from - 5), x.to + 5);
  return route(
    points.flatMap(([at, value], i) => [
      [across(at), y(value)],
      [across(points[i + 1]?.[0] ?? x.high), y(value)],
    ]),
  );
}

function demandRow(clip) {
  const running = clip.running.filter((span) => span.owner.is_worker);
  const curves = {
    waiting: countOverTime([...running, ...clip.waiting]),
    running: countOverTime(running),
  };
  const most = highest(curves.waiting, ([, count]) => count);
  if (most < 2) return [];
  const draw = (x, top) => {
    const y = scale([0, most], [top + CURVE_HEIGHT - 3, top + 6]);
    return Object.entries(curves).map(([style, points]) =>
      stroke(style, `${stairs(points, x, y)}V${y(0)}H${x.from - 5}Z`),
    );
  };
  return [{ label: "wanting a CPU", range: [String(most), "0"], height: CURVE_HEIGHT, draw }];
}

function memoryRow(clip) {
  if (!clip.memory.length) return [];
  const [low, sampled] = extent(clip.memory.map(([, bytes]) => bytes));
  const peak = Math.max(sampled, clip.peak_bytes ?? 0);
  if (peak - low < 2 ** 20) {
    const draw = (x, top) => label(x.from + 4, top + 15, "start", `steady at ${size(low)}`);
    return [{ label: "in use", height: 22, draw }];
  }
  // A small rise must not be stretched until it looks like a spike.
  const high = Math.max(peak, low + 16 * 2 ** 20);
  const draw = (x, top) => {
    const y = scale([low, high], [top + CURVE_HEIGHT - 8, top + 8]);
    const path = stairs(clip.memory, x, y);
    return [
      stroke(
        "area",
        `${path}V${top + CURVE_HEIGHT}H${Math.max(x(clip.memory[0][0]), x.from - 5)}Z`,
      ),
      stroke("line", path),
      peak - sampled > 2 ** 20 && [
        stroke("limit", `M${x.from} ${y(peak)}H${x.to}`),
        label(x.from + 6, y(peak) + 13, "start", "peak between samples"),
      ],
    ];
  };
  return [{ label: "in use", range: [size(high), size(low)], height: CURVE_HEIGHT, draw }];
}

export function rowsOf(clip, hasDelegate) {
  const part = (heading, rows, most = rows.length) => {
    const cut = rows.length > most ? `: the first ${most} of ${rows.length}` : "";
    return rows.length ? [{ heading: heading + cut }, ...rows.slice(0, most)] : [];
  };
  return [
    ...part("Operators", operatorLanes(clip, hasDelegate)),
    ...part("Memory", memoryRow(clip)),
    ...part("Threads", [...demandRow(clip), ...threadRows(clip)], MOST_THREAD_ROWS),
    ...part("Cores", cpuRows(clip), MOST_CPU_ROWS),
  ];
}

/** The same in sentences. */
export function digestOf(clip) {
  const running = clip.running.filter((span) => span.owner.is_worker);
  const [ran, waited] = [lengthOf(running), lengthOf(clip.waiting)];
  const threads = new Set([...running, ...clip.waiting].map((span) => span.owner)).size;
  const cpus = new Set(running.map((span) => span.cpu)).size;
  const others = blame(
    displacers(clip, clip.waiting).filter(([, time]) => time > clip.span_ns / 200),
  );
  const longest = clip.operators
    .filter((span) => span.owner.kind === "operator")
    .sort((a, b) => b.end - b.start - (a.end - a.start))[0];
  const waiting = waited
    ? `waited for ${duration(waited)} (${share(waited / (ran + waited))})`
    : "was not seen waiting";
  return [
    clip.whole_trace
      ? "No inference is marked, so this is all that the trace has of the process."
      : `Inference ${clip.inference} took ${duration(clip.duration_ns)}.`,
    longest &&
      lengthOf([longest]) > clip.span_ns / 10 &&
      `${longest.owner.name} took ${duration(lengthOf([longest]))} of that.`,
    threads > 0 &&
      `The workload ran for ${duration(ran)} with ${counted(threads, "thread")} on ${counted(cpus, "CPU")}, and ${waiting}.`,
    clip.waiting.some((wait) => wait.estimated) &&
      "The paler waits are estimated from each thread's total.",
    others && `Displaced by ${others}.`,
    clip.rise_bytes >= 2 ** 20 && `Memory rose by ${size(clip.rise_bytes)}.`,
    clip.complete_for_ns !== undefined &&
      `This inference has too many events to keep, so the picture is complete only for the first ${duration(clip.complete_for_ns)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
