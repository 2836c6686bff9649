// The plots of one case. The old version is dashed or hollow as well as grey.
import {
  bottomAxis,
  box,
  boxKey,
  dot,
  label,
  leftAxis,
  legend,
  lineKey,
  logScale,
  padded,
  plot,
  route,
  scale,
  stroke,
  ticks,
} from "./chart.js";
import { html } from "./dom.js";
import {
  axisNote,
  change,
  clamp,
  duration,
  extent,
  formatsFor,
  grouped,
  highest,
  share,
  size,
} from "./formats.js";

const CHART_HEIGHT = 180;
const CHART_BOTTOM = CHART_HEIGHT - 22;
const SIDE_NAMES = { old: "old", new: "new" };

/** `draw(width, bottom)` gives the marks, above an axis at that height. */
export function chartCard(title, explanation, draw, keyEntries = []) {
  return html(
    "section",
    { class: "chart" },
    html("h3", {}, title),
    html("p", {}, explanation),
    plot(`${title}. ${explanation}`, CHART_HEIGHT, (width) => draw(width, CHART_BOTTOM)),
    legend(keyEntries),
  );
}

/** [side, values] for each side that has at least two. */
function sidesWith(plotted, valuesOf) {
  return Object.keys(SIDE_NAMES)
    .map((side) => [side, (plotted[side] && valuesOf(plotted[side])) ?? []])
    .filter(([, values]) => values.length > 1);
}

/** Pile dots on a baseline, upwards for a `direction` of -1. */
function piles(style, positions, baseline, direction, room) {
  const pitch = 8;
  const columns = grouped(positions, (position) => Math.round(position / pitch));
  const step = Math.min(pitch, room / highest([...columns.values()], (column) => column.length));
  return [...columns].map(([column, members]) =>
    members.map((_, i) => dot(style, column * pitch, baseline + direction * (5 + i * step), 3.2)),
  );
}

// A declared metric keeps its user's spelling.
const nameOf = ({ title, declared }) => (declared ? title : title.toLowerCase());

// With few pairs, the interval has only one end.
function intervalText(low, high) {
  if (low === undefined) return `at most ${change(high)}`;
  return high === undefined ? `at least ${change(low)}` : `${change(low)} to ${change(high)}`;
}

function intervalPlot(metric) {
  const { change: estimate, change_low: low, change_high: high } = metric.compared ?? {};
  if (estimate === undefined || (low ?? high) === undefined) return null;
  const { limit: allowed = 0, pair_changes: pairs = [] } = metric.compared;
  const fearsFall = metric.better === "higher";
  const limit = fearsFall ? -allowed : allowed;
  const draw = (width) => {
    const shown = extent([0, low ?? estimate, high ?? estimate, limit, ...pairs]);
    const x = scale(padded(shown, 0.1), [12, width - 12]);
    const middle = pairs.length ? 62 : 90;
    const summary = `${change(estimate)}  (${intervalText(low, high)})`;
    const [left, right] = fearsFall ? [x.from, x(limit)] : [x(limit), x.to];
    const [from, to] = [low === undefined ? x.from : x(low), high === undefined ? x.to : x(high)];
    return [
      box("beyond", left, 18, right, CHART_BOTTOM),
      stroke("axis", `M${x(0)} 18V${CHART_BOTTOM}`),
      stroke("limit", `M${x(limit)} 18V${CHART_BOTTOM}`),
      label(
        clamp(x(limit), 30, width - 30),
        12,
        "middle",
        `limit ${limit < 0 ? "-" : ""}${share(allowed)}`,
      ),
      piles("pair", pairs.map(x), CHART_BOTTOM, -1, 70),
      stroke("interval", `M${from} ${middle}H${to}`),
      dot("new", x(estimate), middle, 7),
      label(clamp(x(estimate), 90, width - 90), middle - 15, "middle", summary, "strong"),
      bottomAxis(x, CHART_BOTTOM, change),
    ];
  };
  const explanation = [
    "The large dot is the measured change, and the bar is where the true change very likely lies.",
    pairs.length > 0 && "Each small dot compares one launch of each version.",
    fearsFall && "A rise is good.",
  ];
  return chartCard(`Change in ${nameOf(metric)}`, explanation.filter(Boolean).join(" "), draw);
}

function distributionPlot(metric, isOnly) {
  const sides = sidesWith(metric, (side) => side.quantiles);
  const { format, onAxis } = formatsFor(metric.unit);
  if (!sides.length) return null;
  const [low, high] = extent(sides.flatMap(([, values]) => values));
  const isWide = low > 0 && high > 5 * low;
  const draw = (width) => {
    const x = isWide
      ? logScale([low / 1.15, high * 1.15], [12, width - 12])
      : scale(padded([low, high], 0.06), [12, width - 12]);
    const baseline = sides.length > 1 ? CHART_BOTTOM / 2 : CHART_BOTTOM;
    const marks = sides.map(([side, values]) => {
      const median = metric[side].median;
      const isBelow = side === "old";
      const onLeft = x(median) > width / 2;
      return [
        stroke(`line ${side}`, `M${x(median)} ${baseline}V${isBelow ? CHART_BOTTOM - 4 : 2}`),
        piles(side, values.map(x), baseline, isBelow ? 1 : -1, baseline - 22),
        label(
          x(median) + (onLeft ? -6 : 6),
          isBelow ? CHART_BOTTOM - 5 : 11,
          onLeft ? "end" : "start",
          // A check states the values of alternating runs, and no figure should have two.
          metric.compared?.change === undefined
            ? `${sides.length > 1 ? SIDE_NAMES[side] : "median"} ${format(median)}`
            : `${SIDE_NAMES[side]} median`,
          "strong",
        ),
      ];
    });
    return [
      stroke("grid", `M${x.from} ${baseline}H${x.to}`),
      marks,
      bottomAxis(x, CHART_BOTTOM, onAxis, x.steps),
    ];
  };
  const things = metric.declared ? "values" : "inferences";
  const logarithmic = isWide ? " The scale is logarithmic." : "";
  const alone = sides.length > 1 ? ". Here each version ran alone" : "";
  return chartCard(
    isOnly && !metric.declared ? "Distribution" : `Distribution of ${nameOf(metric)}`,
    `Each dot stands for the same number of ${things}${alone}.${logarithmic}${axisNote(metric)}`,
    draw,
  );
}

/** Lines of [x, y] points. The y axis starts at zero unless told, so that noise looks small. */
function linesCard(title, explanation, sides, { formatX, formatY, unit, range, under, over, key }) {
  if (!sides.length) return null;
  const all = sides.flatMap(([, points]) => points);
  const draw = (width) => {
    const x = scale(extent(all.map(([at]) => at)), [58, width - 20]);
    const top = highest(all, ([, value]) => value) * 1.1 || 1;
    const y = scale(range ?? [0, top], [CHART_BOTTOM, 6]);
    const lines = sides.map(([side, points]) => {
      const path = route(points.map(([at, value]) => [x(at), y(value)]));
      const area = `${path}V${CHART_BOTTOM}H${x(points[0][0])}Z`;
      return [side !== "old" && stroke(`area ${side}`, area), stroke(`line ${side}`, path)];
    });
    const steps = ticks(x, width / 90).filter(Number.isInteger);
    return [
      under?.(x, y),
      leftAxis(x, y, formatY, unit),
      lines,
      over?.(x, y),
      bottomAxis(x, CHART_BOTTOM, formatX, steps),
    ];
  };
  const names = sides.length > 1 ? sides.map(([side]) => lineKey(side, SIDE_NAMES[side])) : [];
  return chartCard(title, explanation, draw, [...names.reverse(), key]);
}

const countedOff = (values) => values?.map((value, i) => [i + 1, value]);

function launchesPlot(metric) {
  return linesCard(
    `${metric.title} by launch`,
    `What each launch gave, in the order in which they ran.${axisNote(metric)}`,
    sidesWith(metric, (side) => countedOff(side.launches)),
    { formatX: String, formatY: formatsFor(metric.unit).onAxis },
  );
}

function firstLaunchPlot(metric) {
  const warmup = metric.new?.first_launch_warmup ?? 0;
  return linesCard(
    `${metric.title} over time`,
    `Each ${metric.declared ? "value" : "inference"} from the start of the first launch.${axisNote(metric)}`,
    sidesWith(metric, (side) => countedOff(side.first_launch)),
    {
      formatX: String,
      formatY: formatsFor(metric.unit).onAxis,
      under: (x) =>
        warmup > 0 && box("shade", x.from, 6, Math.min(x(warmup + 0.5), x.to), CHART_BOTTOM),
      key: warmup > 0 && boxKey("shade", "warm-up"),
    },
  );
}

function sustainedPlot(plotted) {
  return linesCard(
    "Sustained latency",
    "One long launch, from a cool start.",
    sidesWith(plotted, (side) => side.sustained?.map((point) => [point.at_ns, point.latency_ns])),
    { formatX: duration, formatY: duration },
  );
}

function heatPlot(explanation, readings = []) {
  const known = readings.filter((reading) => reading.celsius !== undefined);
  const throttled = known.filter((reading) => reading.throttled);
  const [low, high] = extent(known.map((reading) => reading.celsius));
  return linesCard(
    "Temperature",
    explanation,
    known.length > 1 ? [["new", known.map((reading) => [reading.at_ns, reading.celsius])]] : [],
    {
      formatX: duration,
      formatY: (celsius) => `${celsius.toFixed(1)} \u00b0C`,
      range: [low - 3, high + 3],
      over: (x, y) => throttled.map((each) => dot("hot", x(each.at_ns), y(each.celsius), 4)),
      key: throttled.length > 0 && ["throttled", dot("hot", 11, 5, 4)],
    },
  );
}

function memoryPlot(plotted) {
  const pointsOf = (side) =>
    side.memory_bytes.map((bytes, i, all) => [(side.memory_span_ns * i) / (all.length - 1), bytes]);
  return linesCard(
    "Memory over time",
    "Memory allocated in the traced launch, from its first inference. It includes any profiler's, and leaves out mapped files such as weights.",
    sidesWith(plotted, pointsOf),
    { formatX: duration, formatY: size, unit: 2 ** 20 },
  );
}

export function casePlots(plotted) {
  const memory = memoryPlot(plotted);
  return [
    plotted.blames_memory && memory,
    ...plotted.metrics.flatMap((metric) => [
      intervalPlot(metric),
      distributionPlot(metric, plotted.metrics.length === 1),
      firstLaunchPlot(metric) ?? launchesPlot(metric),
    ]),
    !plotted.blames_memory && memory,
    sustainedPlot(plotted),
    heatPlot("During the long launch.", plotted.new.sustained),
    heatPlot("Before and after each round of launches.", plotted.conditions),
  ];
}
