// Scales, axes and marks for the plots. They are drawn in real pixels, so text keeps its size.
import { html, onWidth, replace, svg } from "./dom.js";

export function scale([low, high], [from, to]) {
  const place = (value) =>
    high > low ? from + ((to - from) * (value - low)) / (high - low) : (from + to) / 2;
  return Object.assign(place, { low, high, from, to });
}

/** It also has `steps`, the round values for its axis. */
export function logScale([low, high], [from, to]) {
  const linear = scale([Math.log10(low), Math.log10(high)], [from, to]);
  const decade = (to - from) / (linear.high - linear.low);
  const factors = decade > 200 ? [1, 2, 5] : decade > 110 ? [1, 3] : [1];
  const steps = Array.from({ length: 28 }, (_, i) => factors.map((each) => each * 10 ** (i - 9)))
    .flat()
    .filter((value) => value >= low && value <= high);
  return Object.assign((value) => linear(Math.log10(value)), { low, high, from, to, steps });
}

export function padded([low, high], fraction) {
  const margin = (high - low || Math.abs(high) || 1) * fraction;
  return [low - margin, high + margin];
}

/** About `count` round values within the scale. They are round in multiples of `unit`. */
export function ticks({ low, high }, count, unit = 1) {
  if (!(high > low && Number.isFinite(high - low))) return [];
  const rough = (high - low) / unit / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = unit * power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

export function label(x, y, anchor, text, style) {
  return svg("text", { x, y, "text-anchor": anchor, class: style }, text);
}

export const stroke = (style, d) => svg("path", { class: style, d });
export const dot = (style, cx, cy, r = 3) => svg("circle", { class: `dot ${style}`, cx, cy, r });

export function box(style, left, top, right, bottom) {
  const [width, height] = [Math.max(right - left, 0), Math.max(bottom - top, 0)];
  return svg("rect", { class: style, x: left, y: top, width, height });
}

export function route(points) {
  return points.map(([x, y], i) => `${i ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

// "2.00 ms" reads better on an axis as "2 ms".
export const tickText = (format, value) =>
  value === 0
    ? "0"
    : format(value)
        .replace(/(\.\d*?)0+\b/, "$1")
        .replace(/\.(?!\d)/, "");

export function bottomAxis(x, y, format, values = ticks(x, (x.to - x.from) / 80)) {
  const texts = values.map((value) => tickText(format, value));
  return [
    stroke("axis", `M${x.from} ${y}H${x.to}`),
    values.map(
      (value, i) =>
        texts[i] !== texts[i - 1] && [
          stroke("axis", `M${x(value)} ${y}v4`),
          label(x(value), y + 16, "middle", texts[i]),
        ],
    ),
  ];
}

export function leftAxis(x, y, format, unit) {
  return ticks(y, 5, unit).map((value) => [
    stroke("grid", `M${x.from} ${y(value)}H${x.to}`),
    label(x.from - 6, y(value) + 4, "end", tickText(format, value)),
  ]);
}

/** Each entry is [text, the marks that show it in 22 by 10 pixels]. */
export function legend(entries) {
  const key = ([text, marks]) =>
    html("span", {}, svg("svg", { width: 22, height: 10, "aria-hidden": true }, marks), text);
  return html("div", { class: "legend" }, entries.filter(Boolean).map(key));
}

export const lineKey = (style, text) => [text, stroke(`line ${style}`, "M0 5H22")];
export const boxKey = (style, text) => [text, box(style, 0, 0, 22, 10)];

/** `draw(width)` gives the marks, and is called again when the width changes. */
export function plot(description, height, draw) {
  const picture = svg("svg", { height, role: "img", "aria-label": description });
  const figure = html("figure", {}, picture);
  onWidth(figure, (width) => replace(picture, draw(width)));
  return figure;
}
