// Turns a case's parts into tabs, and fills each when it is first shown.
import { casePlots } from "./case_plots.js";
import { load, viewsOf } from "./data.js";
import { button, html, replace } from "./dom.js";
import { GraphView } from "./graph_view.js";
import { operatorTables } from "./operator_table.js";
import { TimelineView } from "./timeline_view.js";

// A tab exists if the page has its markup, or the case has the view that it `needs`.
const TABS = {
  summary: {
    loads: ["plotted"],
    fill(pane, { plotted }, views) {
      const charts = pane.querySelector(".charts");
      if (charts && plotted) replace(charts, casePlots(plotted));
      if (views.left_out) charts?.after(leftOutNote(pane.parentNode.dataset.id));
    },
  },
  graph: {
    needs: "graph",
    loads: ["graph", "costs", "changes", "fallback", "timeline", "plotted"],
    fill: (pane, data) => pane.append(new GraphView(data).element),
  },
  timeline: {
    needs: "timeline",
    loads: ["timeline", "old_timeline", "plotted", "fallback"],
    fill: (pane, data) => pane.append(new TimelineView(data).element),
  },
  operators: {
    needs: "costs",
    loads: ["costs", "changes"],
    fill(pane, data) {
      const tables = operatorTables(data);
      if (tables.length) pane.querySelector(".largest")?.remove();
      pane.append(...tables);
    },
  },
  conditions: { loads: [], fill() {} },
};

function addCopyButton(command) {
  const code = command.firstChild;
  const copier = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      copier.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      copier.textContent = "Selected";
    }
  });
  command.append(copier);
}

function leftOutNote(id) {
  const filter = `^${id.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`.replaceAll("'", "'\\''");
  const code = html("code", {}, `perfgate report . --filter '${filter}' --out one-case`);
  const command = html("div", { class: "command" }, code);
  addCopyButton(command);
  return html(
    "section",
    {},
    html("h3", {}, "Parts of this case were left out, to keep the page small"),
    command,
    html("small", {}, "In the run folder, this writes a page that has them."),
  );
}

function stepsOf(article, cases) {
  const at = cases.indexOf(article);
  const link = (rel, target, label) => target && html("a", { rel, href: `#${target.id}` }, label);
  return html(
    "nav",
    { class: "steps", "aria-label": "Cases" },
    link("index", { id: "overview" }, "\u2190 All cases"),
    html("span", { class: "quiet" }, `${at + 1} of ${cases.length}`),
    link("prev", cases[at - 1], "\u2039 Previous"),
    link("next", cases[at + 1], "Next \u203a"),
  );
}

const paneOf = (article, name) => article.querySelector(`[data-tab=${name}]`);

function prepareCase(article, cases) {
  const tabs = html("nav", { class: "tabs", "aria-label": "Views of this case" });
  for (const [name, { needs }] of Object.entries(TABS)) {
    if (!paneOf(article, name) && needs in viewsOf(article.id))
      article.append(html("div", { "data-tab": name }));
    if (paneOf(article, name)) tabs.append(html("a", { href: `#${article.id}/${name}` }, name));
  }
  article.querySelector("header").after(tabs);
  if (cases.length > 1) article.prepend(stepsOf(article, cases));
  article.querySelectorAll(".command").forEach(addCopyButton);
  article.tabIndex = -1;
  article.style.outline = "none";
}

async function fillPane(article, name, pane) {
  pane.setAttribute("aria-busy", true);
  try {
    TABS[name].fill(pane, await load(article.id, ...TABS[name].loads), viewsOf(article.id));
  } catch (error) {
    pane.append(html("p", { class: "note" }, `This view could not be drawn: ${error.message}`));
    throw error;
  } finally {
    pane.setAttribute("aria-busy", false);
  }
}

export function showCase(article, wanted, cases) {
  if (!article.querySelector(".tabs")) prepareCase(article, cases);
  const name = [wanted, article.dataset.firstTab, "summary"].find(
    (each) => Object.hasOwn(TABS, each) && paneOf(article, each),
  );
  const pane = paneOf(article, name);
  article.classList.add("shown");
  for (const each of article.querySelectorAll("[data-tab]"))
    each.classList.toggle("shown", each === pane);
  for (const link of article.querySelector(".tabs").children)
    link.ariaCurrent = link.textContent === name ? "page" : null;
  if (!pane.hasAttribute("aria-busy")) fillPane(article, name, pane);
}
