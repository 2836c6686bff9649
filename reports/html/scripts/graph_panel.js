// Beside the graph: what deserves a look, or all that is known of the chosen node or region.
import { button, html } from "./dom.js";
import { counted, grouped, share, signed, size } from "./formats.js";
import { contentsOf, costFormat, titleOf } from "./graph_drawing.js";

const LISTED_ENTRIES = 8;
const LISTED_FALLBACKS = 30;

function numbered(item) {
  if (item.number) return `${item.name} (region ${item.number})`;
  if (item.index === undefined) return titleOf(item);
  return `${[item.name, item.raw.label].filter(Boolean).join(" ")} (node ${item.index})`;
}

// Each entry is [text, value, what a click does if anything].
function entryList(heading, entries, most = LISTED_ENTRIES) {
  if (!entries.length) return null;
  const row = ([text, value, click]) => {
    const cells = [html("span", {}, text), html("span", {}, value)];
    return html(
      "li",
      {},
      click ? button(cells, click, { class: "entry" }) : html("div", { class: "entry" }, cells),
    );
  };
  return [
    html("h4", {}, heading),
    html("ul", {}, entries.slice(0, most).map(row)),
    entries.length > most && html("p", { class: "hint" }, `and ${entries.length - most} more`),
  ];
}

export function overviewPanel(model, colours, select) {
  const nodes = model.subgraphs.flatMap((subgraph) => subgraph.nodes);
  const regions = model.subgraphs.flatMap((subgraph) => subgraph.regions);
  const weight = (item) => Math.abs(item[colours.measure] ?? 0);
  const entries = (items) =>
    items
      .toSorted((a, b) => weight(b) - weight(a))
      .map((item) => [numbered(item), colours.text(item), () => select(item)]);
  const real = nodes.filter((node) => !node.isEnd);
  const types = [...grouped(real, (node) => node.name)].sort((a, b) => b[1].length - a[1].length);
  const operators = counted(real.length, "operator");
  const fallbacks = nodes.filter((node) => node.fallback);
  return [
    html(
      "h3",
      {},
      regions.length ? `${operators}, ${counted(regions.length, "region")}` : operators,
    ),
    html("p", { class: "hint" }, "Choose a node for its shapes and source."),
    entryList("Not taken by the delegate", entries(fallbacks), LISTED_FALLBACKS),
    entryList(
      colours.measure === "change" ? "Changed most" : "Costliest",
      entries([...nodes, ...regions].filter(weight)),
    ),
    entryList(
      "Most frequent",
      types.map(([name, all]) => [name, String(all.length), () => select(all[0])]),
    ),
  ];
}

function placeOf(item) {
  if (item.region) return item.region.name;
  if (!item.fallback) return item.part?.kind === "operator" ? "the CPU" : undefined;
  const ranOn = item.finding?.ran_on ?? "cpu";
  const between = item.raw.between_regions || item.finding?.splits_region;
  return `${ranOn === "cpu" ? "the CPU" : ranOn}, not in the delegate${between ? ", between two regions" : ""}`;
}

function factsOf(item, model) {
  const { raw, cost, finding } = item;
  const format = costFormat(model);
  const known = (value, text) => (value === undefined ? undefined : text(value));
  const shapes = (text) => text?.replaceAll("], ", "]\n");
  return {
    "Runs on": placeOf(item),
    Why: finding?.cause && [finding.cause, finding.reason].filter(Boolean).join(": "),
    Cost: known(
      cost,
      () => format(cost) + (model.total ? `, ${share(cost / model.total)} of the whole` : ""),
    ),
    Change: known(item.change, (value) => signed(format, value)),
    Kernel: item.part?.kind === "kernel" && item.part.name,
    Name: raw.label,
    Inputs: shapes(raw.inputs),
    [item.isEnd ? "Shapes" : "Outputs"]: shapes(raw.outputs),
    Tensor: raw.output,
    Module: [raw.module, raw.module_class].filter(Boolean).join(": "),
    Source: raw.source,
    Line: raw.source_text && html("code", {}, raw.source_text),
    Target: raw.target,
    Payload: known(raw.payload_bytes, size),
    Weights: known(raw.weight_bytes, size),
    Scratch: known(raw.scratch_bytes, size),
  };
}

export function itemPanel(item, model, { select, toggle }) {
  const facts = Object.entries(factsOf(item, model)).filter(([, value]) => value);
  const region = item.isRegion ? item : item.region;
  const format = costFormat(model);
  const kernels = (region?.kernels ?? []).toSorted((a, b) => b.cost - a.cost);
  const isUntimed = item.region?.cost !== undefined && item.cost === undefined;
  return [
    html("h3", {}, numbered(item)),
    html(
      "dl",
      { class: "story" },
      facts.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
    ),
    html(
      "div",
      { class: "choices" },
      region?.members.length > 1 &&
        button(region.open ? "Fold its region" : "Unfold", () => toggle(region)),
      button("Back to the list", () => select(null)),
    ),
    item.note && html("p", { class: "hint" }, item.note),
    isUntimed &&
      html(
        "p",
        { class: "hint" },
        `It has no time of its own. Its region takes ${format(region.cost)}.`,
      ),
    item.isRegion &&
      entryList(
        "Inside",
        contentsOf(item).map(([name, count]) => [name, String(count)]),
      ),
    item.isRegion &&
      entryList(
        "Slowest kernels",
        kernels.map((kernel) => [kernel.name, format(kernel.cost)]),
      ),
  ];
}
