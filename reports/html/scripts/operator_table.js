// The tables of operators: all that ran, and those that differ most from the old version.
import { button, compare, html, matcher, replace, searchBox, sortable } from "./dom.js";
import { counted, cycles, duration, highest, share, signed } from "./formats.js";

const ROWS_AT_ONCE = 15;
const CHANGES_HINT =
  "Times come from each version's profile, scaled to add up to its latency. Ignore a change that is not several times the Noise column. The hollow bar is the old version.";
const MEANS_HINT = "Means for one inference in the trace. A delegate call includes its kernels.";
const FITTED_HINT =
  "Usual times in one inference, scaled to the untraced latency. A delegate call includes its kernels.";
const KIND_NAMES = { operator: "CPU", kernel: "in the delegate", partition: "delegate call" };
const STATE_NAMES = { added: "added", removed: "removed", left_delegate: "left the delegate" };

function operatorRows(compares, { costs, changes }) {
  if (!compares)
    return costs.parts.map((part) => ({
      ...part,
      name: part.type ?? part.name,
      // A kernel's own number counts within its delegate, and would mislead.
      node: part.kind === "kernel" ? part.at?.[1] : part.node,
      new: part.cost,
    }));
  return changes.map((entry) => ({
    ...entry,
    noise: entry.noise_ns,
    new: entry.state === "removed" ? undefined : entry.new_ns,
    old: entry.state === "added" ? undefined : entry.old_ns,
    change: (entry.new_ns ?? 0) - (entry.old_ns ?? 0),
  }));
}

// Each column is [heading, its value in a row, and the format of that value if it is a number].
function operatorColumns(compares, costs, hasLabels) {
  const format = !compares && costs.unit === "cycles" ? cycles : duration;
  const timings = compares
    ? [
        ["Old", (row) => row.old, format],
        ["New", (row) => row.new, format],
        ["Change", (row) => row.change, (value) => signed(format, value)],
        ["Noise", (row) => row.noise, (value) => `±${format(value)}`],
        ["State", (row) => STATE_NAMES[row.state]],
      ]
    : [
        ["Cost", (row) => row.new, format],
        ["Share", (row) => (costs.total ? row.new / costs.total : undefined), share],
      ];
  return [
    ["Operator", (row) => row.name],
    ...(hasLabels ? [["Name", (row) => row.label]] : []),
    ["Where", (row) => KIND_NAMES[row.kind]],
    ["Node", (row) => row.node, String],
    ...timings,
  ];
}

function operatorRow(row, columns, longest) {
  const cells = columns.map(([, valueIn, format], column) => {
    const value = valueIn(row);
    if (value === undefined || !format) return html(column === 0 ? "th" : "td", {}, value);
    return html("td", { "data-value": value }, format(value));
  });
  const bars = ["new", "old"]
    .filter((side) => row[side] > 0)
    .map((side) => html("i", { class: side, style: `width:${(100 * row[side]) / longest}%` }));
  return html("tr", {}, cells, html("td", { class: "bar" }, bars));
}

function operatorTable(compares, data) {
  const rows = operatorRows(compares, data);
  const hasLabels = rows.some((row) => row.label);
  const columns = operatorColumns(compares, data.costs, hasLabels);
  const costsHint = data.costs?.is_fitted ? FITTED_HINT : MEANS_HINT;
  rows.sort((a, b) => (compares ? Math.abs(b.change) - Math.abs(a.change) : b.new - a.new));
  const body = html("tbody");
  const status = html("span", { class: "count", role: "status" });
  let query = "";
  let most = ROWS_AT_ONCE;
  const more = button("Show more", () => {
    most *= 8;
    show();
  });
  const show = () => {
    const matches = matcher(query);
    const fitting = rows.filter((row) => matches(columns.map(([, text]) => text(row)).join(" ")));
    const longest = highest(fitting, (row) => Math.max(row.new ?? 0, row.old ?? 0));
    replace(
      body,
      fitting.slice(0, most).map((row) => operatorRow(row, columns, longest)),
    );
    status.textContent = counted(fitting.length, "row");
    more.hidden = fitting.length <= most;
  };
  const headings = [...columns.map(([name]) => html("th", {}, name)), html("td")];
  const table = html(
    "table",
    { class: "operators" },
    html("thead", {}, html("tr", {}, headings)),
    body,
  );
  sortable(
    table,
    (column) => Boolean(columns[column][2]),
    (column, sign) => {
      rows.sort((a, b) => compare(columns[column][1](a), columns[column][1](b), sign));
      show();
    },
  );
  show();
  const search = searchBox("Filter operators", (event) => {
    query = event.target.value;
    show();
  });
  return html(
    "section",
    { class: compares ? "changed-operators" : "all-operators" },
    html(
      "div",
      { class: "tools" },
      html("h3", {}, compares ? "Operators that changed most" : "All operators"),
      status,
      search,
    ),
    html("div", { class: "wide" }, table),
    more,
    html("p", { class: "hint" }, compares ? CHANGES_HINT : costsHint),
  );
}

export function operatorTables(data) {
  return [
    data.changes?.length > 0 && operatorTable(true, data),
    data.costs?.parts.length > 0 && operatorTable(false, data),
  ].filter(Boolean);
}
