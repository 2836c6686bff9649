// Tokens a second against each length or count that was swept. The values come from the table.
import { chartCard } from "./case_plots.js";
import { bottomAxis, dot, leftAxis, lineKey, padded, route, scale, stroke } from "./chart.js";
import { html } from "./dom.js";
import { counted, extent, formatsFor, grouped, highest } from "./formats.js";

const RATE_AXES = {
  depth: { title: "depth", name: (tokens) => `depth ${tokens}` },
  threads: { title: "threads", name: (count) => counted(count, "thread") },
  prompt: { title: "prompt length", name: (tokens) => `prompt ${tokens}` },
};
const MOST_RATE_LINES = 4;
const MOST_RATE_PLOTS = 24;

function ratePointOf(cell) {
  const row = cell.parentNode.dataset;
  const others = row.settings
    .split(",")
    .filter((each) => !Object.hasOwn(RATE_AXES, each.split("=")[0]));
  const [rate, subject] = [cell.dataset.rate, [row.place, ...others].join(", ")];
  const numbers = { ...row, ...cell.dataset };
  const point = { rate, subject };
  for (const key of [...Object.keys(RATE_AXES), "new", "old"])
    if (key in numbers) point[key] = Number(numbers[key]);
  return point;
}

const variesIn = (points, axis) => points.some((point) => point[axis] !== points[0][axis]);

const settingsText = (point, axes) =>
  axes
    .filter((axis) => axis in point)
    .map((axis) => RATE_AXES[axis].name(point[axis]))
    .join(", ");

/** The swept values, without those whose labels would touch. */
function spacedSteps(x, values) {
  const steps = [];
  for (const value of [...new Set(values)].sort((a, b) => a - b))
    if (!steps.length || x(value) - x(steps.at(-1)) > 36) steps.push(value);
  return steps;
}

function ratePlot(axis, lines, fixed) {
  const all = lines.flatMap(([, points]) => points);
  const sides = all.some((point) => "old" in point) ? ["old", "new"] : ["new"];
  const draw = (width, bottom) => {
    const values = all.map((point) => point[axis]);
    const x = scale(padded(extent(values), 0.05), [46, width - 12]);
    const top = highest(all, (point) => Math.max(point.new, point.old ?? 0));
    const y = scale([0, top * 1.1 || 1], [bottom, 6]);
    const marksOf = (side, [, points], i) => {
      const places = points
        .filter((each) => side in each)
        .map((each) => [x(each[axis]), y(each[side])]);
      const style = `${side} series-${i}`;
      return [
        stroke(`line ${style}`, route(places)),
        places.map(([across, down]) => dot(style, across, down, side === "old" ? 4.5 : 3)),
      ];
    };
    return [
      leftAxis(x, y, formatsFor("tokens/s").onAxis),
      sides.map((side) => lines.map((line, i) => marksOf(side, line, i))),
      bottomAxis(x, bottom, String, spacedSteps(x, values)),
    ];
  };
  const sideKey = (side, text) => [
    text,
    [stroke(`line ${side} plain`, "M0 5H22"), dot(`${side} plain`, 11, 5, side === "old" ? 4 : 3)],
  ];
  const keyEntries = [
    ...lines.map(([name], i) => name !== "" && lineKey(`series-${i}`, name)),
    ...(sides.length > 1 ? [sideKey("new", "new"), sideKey("old", "old")] : []),
  ];
  return chartCard(
    `${all[0].rate} against ${RATE_AXES[axis].title}`,
    `${[all[0].subject, fixed].filter(Boolean).join(", ")}. In tokens/s. Higher is better.`,
    draw,
    keyEntries,
  );
}

/** A function for each plot. A line joins only cases that differ in nothing but the axis. */
function plotsAgainst(axis, points) {
  const others = Object.keys(RATE_AXES).filter((each) => each !== axis);
  const swept = others.filter((each) => variesIn(points, each));
  const fixed = others.filter((each) => !swept.includes(each));
  const sorted = points.filter((point) => axis in point).sort((a, b) => a[axis] - b[axis]);
  const lines = [...grouped(sorted, (point) => settingsText(point, swept))].filter(([, members]) =>
    variesIn(members, axis),
  );
  const plots = [];
  for (let first = 0; first < lines.length; first += MOST_RATE_LINES) {
    const some = lines.slice(first, first + MOST_RATE_LINES);
    plots.push(() => ratePlot(axis, some, settingsText(points[0], fixed)));
  }
  return plots;
}

export function ratePlots(table) {
  const points = [...table.querySelectorAll("[data-rate]")].map(ratePointOf);
  const plots = [...grouped(points, (point) => point.subject).values()].flatMap((subject) =>
    Object.keys(RATE_AXES).flatMap((axis) =>
      [...grouped(subject, (point) => point.rate)]
        // An answer is timed from its depth, whatever the prompt's length.
        .filter(([rate]) => axis !== "prompt" || rate === "Prefill")
        .flatMap(([, members]) => plotsAgainst(axis, members)),
    ),
  );
  const left = plots.length - MOST_RATE_PLOTS;
  return html(
    "div",
    { class: "charts" },
    plots.slice(0, MOST_RATE_PLOTS).map((make) => make()),
    left > 0 &&
      html(
        "small",
        {},
        `${counted(left, "more plot")} left out; choose with 'perfgate report --filter'.`,
      ),
  );
}
