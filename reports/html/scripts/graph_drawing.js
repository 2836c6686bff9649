// The marks of the graph: boxes, edges, and the strip that shows the whole model at a glance.
import { box, label, stroke } from "./chart.js";
import { svg } from "./dom.js";
import {
  counted,
  cycles,
  duration,
  grouped,
  highest,
  share,
  shortened,
  signed,
} from "./formats.js";

export const costFormat = (model) => (model.unit === "cycles" ? cycles : duration);

/** [name, count] of the operators in a region, the most frequent first. */
export function contentsOf(region) {
  const operators = region.members.filter((node) => !node.isEnd);
  const known = region.raw.nodes?.length || operators.length > 1 || !region.raw.backend;
  const counts = known
    ? [...grouped(operators, (node) => node.name)].map(([name, all]) => [name, all.length])
    : Object.entries(region.raw.operators ?? {});
  return counts.sort((a, b) => b[1] - a[1]);
}

export function titleOf(item) {
  if (!item.isRegion) return item.name;
  const count = contentsOf(item).reduce((total, [, each]) => total + each, 0);
  return count ? `${item.name} \u00b7 ${counted(count, "operator")}` : item.name;
}

/** What colours the graph: "cost" or "change", against the greatest of the items that show. */
export function colouring(model, measure, items) {
  const most = highest(items, (item) => Math.abs(item[measure] ?? 0));
  const format = costFormat(model);
  return {
    measure,
    level: (item) => (most ? Math.sqrt(Math.abs(item[measure] ?? 0) / most) : 0),
    style: (item) => (measure === "change" ? (item.change > 0 ? "slower" : "faster") : ""),
    text(item) {
      if (item[measure] === undefined) return "";
      if (measure === "cost")
        return `${format(item.cost)}${model.total ? ` \u00b7 ${share(item.cost / model.total)}` : ""}`;
      return `${item.change > 0 ? "\u25b2" : item.change < 0 ? "\u25bc" : ""} ${signed(format, item.change)}`;
    },
  };
}

function rounded(style, width, height, shift = 0) {
  const [x, y] = [shift - width / 2, shift - height / 2];
  return svg("rect", { class: style, x, y, width, height, rx: 7 });
}

function linesOf(item, colours) {
  const fit = (text, width) => shortened(text ?? "", width);
  if (item.isRegion) {
    const contents = contentsOf(item).map(([name, count]) => `${count} ${name}`);
    return [fit(titleOf(item), 32), fit(contents.join(", "), 33), colours.text(item)];
  }
  if (item.isEnd) return [fit(item.name, 18)];
  const bare = item.name.length > 22 ? item.name.replace(/^.*::/, "") : item.name;
  return [fit(bare, 22), colours.text(item) || fit(item.raw.outputs, 28)];
}

function tagOf(text, width, height) {
  const right = width / 2 - 8;
  const length = 10 + text.length * 6.2;
  return [
    svg("rect", {
      class: "tag",
      x: right - length,
      y: -height / 2 - 9,
      width: length,
      height: 13,
      rx: 4,
    }),
    label(right - length / 2, -height / 2 + 1, "middle", text),
  ];
}

export function drawBox({ item, x, y, width, height }, colours, { selected, matched }) {
  const lines = linesOf(item, colours).filter(Boolean);
  const styles = {
    region: item.isRegion,
    delegated: item.isRegion || item.region,
    fallback: item.fallback,
    end: item.isEnd,
    untimed: item[colours.measure] === undefined,
    selected,
  };
  const classes = Object.keys(styles).filter((name) => styles[name]);
  return svg(
    "g",
    {
      class: `node ${classes.join(" ")} ${colours.style(item)}`,
      transform: `translate(${x} ${y})`,
      style: `--level:${(70 * colours.level(item)).toFixed(0)}%`,
    },
    (selected || matched) && rounded(selected ? "ring" : "ring match", width + 12, height + 12),
    item.isRegion && rounded("sheet", width, height, 3),
    rounded("box", width, height),
    lines.map((text, i) =>
      label(0, 4 + 16 * (i - (lines.length - 1) / 2), "middle", text, i ? undefined : "name"),
    ),
    (item.fallback || item.added) && tagOf(item.fallback ? "FALLBACK" : "ADDED", width, height),
  );
}

function edgePath({ from, to }) {
  const [top, bottom] = [from.y + from.height / 2, to.y - to.height / 2];
  const middle = (top + bottom) / 2;
  const ending = to.item ? "m-3.5 -5l3.5 5l3.5 -5" : `v${to.height}`;
  return `M${from.x} ${top}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${bottom}${ending}`;
}

export function drawEdges(edges, selected) {
  const isNear = (edge) => edge.source === selected || edge.to === selected;
  return [
    stroke("edge", edges.map(edgePath).join("")),
    stroke("edge near", edges.filter(isNear).map(edgePath).join("")),
  ];
}

export const STRIP_STEPS = 200;

/** For a view box of 10 by STRIP_STEPS: cost as bars from the left, and fallback at the right. */
export function drawStrip(layout, colours) {
  const step = (y) => Math.floor((y / layout.height) * STRIP_STEPS);
  return [...grouped(layout.boxes.values(), (each) => step(each.y))].map(([at, members]) => {
    const { item, height } = members.reduce((a, b) =>
      colours.level(b.item) > colours.level(a.item) ? b : a,
    );
    const half = Math.max((height / layout.height) * STRIP_STEPS, 1) / 2;
    const [top, bottom] = [at + 0.5 - half, at + 0.5 + half];
    return [
      box(`level ${colours.style(item)}`, 0, top, 7 * colours.level(item), bottom),
      members.some((each) => each.item.fallback) && box("fallback", 7, top, 10, bottom),
    ];
  });
}
