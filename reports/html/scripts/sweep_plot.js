// A metric against threads, with a line for each delegate. The values come from the sweep's table.
import {
  bottomAxis,
  dot,
  label,
  leftAxis,
  legend,
  lineKey,
  plot,
  route,
  scale,
  stroke,
} from "./chart.js";
import { html } from "./dom.js";
import { axisNote, counted, formatsFor, grouped, highest } from "./formats.js";

function optionOf(row) {
  const [value, low, high] = row.dataset.values.split(" ").map(Number);
  const [delegate, threads] = [row.cells[0].textContent, Number(row.cells[1].textContent)];
  return { value, low, high, delegate, threads, best: "best" in row.dataset };
}

export function sweepPlot(sweep) {
  const metric = sweep.dataset;
  const { rows } = sweep.querySelector("tbody");
  const options = [...rows].map(optionOf).sort((a, b) => a.threads - b.threads);
  const byThreads = options.some((option) => option.threads !== options[0].threads);
  const stepOf = (option) => (byThreads ? counted(option.threads, "thread") : option.delegate);
  const steps = [...grouped(options, stepOf).keys()];
  const lines = [...grouped(options, (option) => (byThreads ? option.delegate : ""))];
  const styleOf = (i) => `series-${i % 4}`;
  const draw = (width) => {
    const x = scale([-0.4, steps.length - 0.6], [58, width - 8]);
    const y = scale([0, highest(options, (option) => option.high) * 1.12 || 1], [178, 6]);
    const across = (option) => x(steps.indexOf(stepOf(option)));
    const marks = lines.map(([, members], i) => [
      byThreads &&
        stroke(`line ${styleOf(i)}`, route(members.map((each) => [across(each), y(each.value)]))),
      members.map((each) => [
        stroke(`interval ${styleOf(i)}`, `M${across(each)} ${y(each.low)}V${y(each.high)}`),
        dot(styleOf(i), across(each), y(each.value), 4.5),
        each.best && label(across(each), y(each.high) - 10, "middle", "\u2605 best", "strong"),
      ]),
    ]);
    const isTight = byThreads && width / steps.length < 80;
    return [
      leftAxis(x, y, formatsFor(metric.unit).onAxis),
      marks,
      bottomAxis(x, 178, String, []),
      steps.map((step, i) => label(x(i), 194, "middle", isTight ? step.split(" ")[0] : step)),
    ];
  };
  return html(
    "div",
    {},
    plot(`${metric.title} of each option, with its interval`, 200, draw),
    axisNote(metric) !== "" && html("small", { class: "quiet" }, axisNote(metric)),
    byThreads && legend(lines.map(([name], i) => lineKey(styleOf(i), name))),
  );
}
