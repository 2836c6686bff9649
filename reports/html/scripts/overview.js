// Filtering, sorting and arrow keys for the grid and the list of cases.
import {
  choices,
  compare,
  html,
  keys,
  matcher,
  onWidth,
  replace,
  searchBox,
  sortable,
} from "./dom.js";
import { counted } from "./formats.js";
import { ratePlots } from "./rate_plots.js";
import { sweepPlot } from "./sweep_plot.js";
import { tradePlot } from "./trade_plot.js";

const TONES = { all: "All", attention: "Need attention", fail: "Failed" };

// A phone shows no headings above a row, so each number carries its own.
function labelNumbers(table) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("th ~ td[data-value]"))
    cell.dataset.label = headings[cell.cellIndex];
}

function prepareSorting(table) {
  const body = table.tBodies[0];
  const isNumeric = (column) =>
    Boolean(body.querySelector(`[data-value]:nth-child(${column + 1})`));
  sortable(table, isNumeric, (column, sign) => {
    const numeric = isNumeric(column);
    const keyed = [...body.rows].map((row) => {
      const { dataset, textContent } = row.cells[column];
      return { row, key: numeric ? dataset.value && Number(dataset.value) : textContent };
    });
    keyed.sort((a, b) => compare(a.key, b.key, sign));
    replace(
      body,
      keyed.map(({ row }) => row),
    );
  });
}

// The grid and the list each have the same controls, which stay in step.
function prepareFilter(list, grid) {
  const cells = new Map([...(grid?.querySelectorAll(".cell") ?? [])].map((a) => [a.hash, a]));
  const rows = [...list.tBodies[0].rows];
  const status = html("span", { class: "count", role: "status" });
  const boxes = [];
  let tone = "all";
  const apply = (query) => {
    const matches = matcher(query);
    for (const box of boxes) if (box.value !== query) box.value = query;
    for (const row of rows) {
      const own = row.dataset.tone;
      const fits = tone === "all" || (tone === "attention" ? own !== "pass" : own === tone);
      row.hidden = !(fits && matches(row.textContent));
      cells.get(row.querySelector("a").hash)?.classList.toggle("dimmed", row.hidden);
    }
    const shown = rows.filter((row) => !row.hidden).length;
    status.textContent = `${shown < rows.length ? `${shown} of ` : ""}${counted(rows.length, "case")}`;
  };
  const addTools = (table, ...extra) => {
    const section = table.closest("section");
    boxes.push(searchBox("Filter cases", (event) => apply(event.target.value)));
    section.prepend(html("div", { class: "tools" }, section.firstChild, extra, boxes.at(-1)));
  };
  if (cells.size > 12) addTools(grid);
  const picker = choices("Show", Object.entries(TONES), tone, (chosen) => {
    tone = chosen;
    apply(boxes[0].value);
  });
  addTools(list, status, picker);
  apply("");
}

// The grid is one stop for the Tab key, and arrows move within it.
function prepareArrows(grid) {
  const links = [...grid.querySelectorAll(".cell")];
  const makeStop = (stop) => {
    for (const link of links) link.tabIndex = link === stop ? 0 : -1;
  };
  const move = (down, right) => (event) => {
    const cell = event.target.closest("td");
    let [row, column] = [cell.parentNode.rowIndex, cell.cellIndex];
    let next;
    do {
      row += down;
      column += right;
      next = grid.rows[row]?.cells[column];
    } while (next && !next.querySelector(".cell"));
    next?.firstChild.focus();
  };
  makeStop(links[0]);
  grid.addEventListener("focusin", (event) => makeStop(event.target));
  grid.addEventListener(
    "keydown",
    keys({
      ArrowUp: move(-1, 0),
      ArrowDown: move(1, 0),
      ArrowLeft: move(0, -1),
      ArrowRight: move(0, 1),
    }),
  );
}

export function prepareOverview() {
  const list = document.getElementById("list");
  const grid = document.getElementById("grid");
  labelNumbers(list);
  prepareSorting(list);
  prepareFilter(list, grid);
  if (grid) prepareArrows(grid);
  for (const wide of document.querySelectorAll("#overview .wide:not(:has(#list))"))
    onWidth(wide, (width) => wide.classList.toggle("scrolls", wide.scrollWidth > width));
  const rates = document.querySelector("#rates .wide");
  rates?.before(ratePlots(rates));
  for (const sweep of document.querySelectorAll(".sweep")) sweep.prepend(sweepPlot(sweep));
  for (const trade of document.querySelectorAll(".trade")) trade.prepend(tradePlot(trade));
}
