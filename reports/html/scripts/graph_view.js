// The graph with its controls. Only what is in sight is drawn, so a model's size hardly matters.
import { box } from "./chart.js";
import {
  button,
  choices,
  html,
  keys,
  matcher,
  onDrag,
  onWidth,
  replace,
  searchBox,
  svg,
} from "./dom.js";
import { clamp } from "./formats.js";
import { colouring, drawBox, drawEdges, drawStrip, STRIP_STEPS } from "./graph_drawing.js";
import { layOut, shownAs } from "./graph_layout.js";
import { buildModel } from "./graph_model.js";
import { itemPanel, overviewPanel } from "./graph_panel.js";

const GRAPH_HELP =
  "Arrow keys follow the edges, Enter folds or unfolds a region, and + and - zoom. Drag to move.";

function searchText({ name, index, raw }) {
  const number = index === undefined ? "" : `node ${index}`;
  return [name, number, raw.label, raw.output, raw.outputs, raw.module, raw.source].join(" ");
}

export class GraphView {
  measure = "cost";
  zoom = 1;
  selected = null;
  matches = [];

  constructor(data) {
    this.model = buildModel(data);
    this.subgraph = this.model.subgraphs[0];
    this.picture = svg("svg");
    this.canvas = this.makeCanvas();
    this.strip = svg("svg", {
      class: "strip",
      viewBox: `0 0 10 ${STRIP_STEPS}`,
      preserveAspectRatio: "none",
      "aria-hidden": true,
      click: (event) => {
        const { top, height } = this.strip.getBoundingClientRect();
        this.centreOn({
          ...this.centre(),
          y: ((event.clientY - top) / height) * this.layout.height,
        });
      },
    });
    this.panel = html("div", { class: "panel", "aria-live": "polite" });
    this.element = html(
      "section",
      {},
      this.makeTools(),
      html("div", { class: "graph" }, this.canvas, this.strip, this.panel),
      html("p", { class: "hint" }, GRAPH_HELP),
    );
    this.arrange();
    this.showPanel();
    onWidth(this.canvas, () => {
      if (this.placed) this.draw();
      else this.centreOn(this.firstSight());
      this.placed = true;
    });
  }

  makeCanvas() {
    const canvas = html(
      "div",
      {
        class: "canvas",
        tabindex: 0,
        role: "application",
        "aria-label": `The model's graph. ${GRAPH_HELP}`,
        scroll: () => this.draw(),
        dblclick: () => this.toggleSelected(),
        wheel: (event) => {
          if (!event.ctrlKey) return;
          event.preventDefault();
          this.zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 150));
        },
        keydown: keys({
          ArrowUp: () => this.step((at) => [...at.sources][0]),
          ArrowDown: () => this.step((at) => [...at.readers][0]),
          ArrowLeft: () => this.step((at) => this.beside(at, -1)),
          ArrowRight: () => this.step((at) => this.beside(at, 1)),
          Enter: () => this.toggleSelected(),
          "+": () => this.zoomBy(1.25),
          "=": () => this.zoomBy(1.25),
          "-": () => this.zoomBy(0.8),
        }),
      },
      this.picture,
    );
    this.picture.style.pointerEvents = "none";
    onDrag(canvas, {
      drag: (x, y, event) => event.pointerType === "mouse" && canvas.scrollBy(-x, -y),
      click: (event) => this.select(this.boxAt(event)?.item ?? null, false),
    });
    return canvas;
  }

  makeTools() {
    const { subgraphs } = this.model;
    const regions = subgraphs.flatMap((subgraph) => subgraph.regions);
    const items = [...subgraphs.flatMap((subgraph) => subgraph.nodes), ...regions];
    this.found = html("span", { class: "count", role: "status" });
    this.picker = html(
      "select",
      {
        "aria-label": "Subgraph",
        change: () => {
          this.selected = null;
          this.enter(subgraphs[this.picker.selectedIndex]);
          this.showPanel();
        },
      },
      subgraphs.map(({ name }) => html("option", {}, name)),
    );
    const foldAll = (open) => () => {
      for (const region of regions) region.open = open && region.members.length > 1;
      this.refold();
    };
    const measures = [
      ["cost", "Colour by time"],
      ["change", "By change"],
    ];
    return html(
      "div",
      { class: "tools" },
      searchBox(
        "Search nodes",
        (event) => this.search(event.target.value),
        keys({ Enter: (event) => this.nextMatch(event.shiftKey ? -1 : 1) }),
      ),
      this.found,
      subgraphs.length > 1 && this.picker,
      items.some((item) => item.change !== undefined) &&
        choices("Colour", measures, "cost", (measure) => this.recolour(measure)),
      html(
        "div",
        { class: "choices last" },
        regions.some((region) => region.members.length > 1) && [
          button("Unfold all", foldAll(true)),
          button("Fold all", foldAll(false)),
        ],
        button("\u2212", () => this.zoomBy(0.8), { "aria-label": "Zoom out" }),
        button("+", () => this.zoomBy(1.25), { "aria-label": "Zoom in" }),
      ),
    );
  }

  arrange() {
    this.layout = layOut(this.subgraph.nodes);
    this.paint();
    this.resize();
  }

  paint() {
    this.colours = colouring(this.model, this.measure, [...this.layout.boxes.keys()]);
    this.window = box("window", 0, 0, 10, 0);
    replace(this.strip, drawStrip(this.layout, this.colours), this.window);
  }

  resize() {
    const { width, height } = this.layout;
    this.picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.picture.setAttribute("width", width * this.zoom);
    this.picture.setAttribute("height", height * this.zoom);
  }

  /** The part of the layout that is in sight. */
  sight() {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.canvas;
    const [left, top] = [scrollLeft / this.zoom, scrollTop / this.zoom];
    return {
      left,
      top,
      right: left + clientWidth / this.zoom,
      bottom: top + clientHeight / this.zoom,
    };
  }

  centre() {
    const { left, top, right, bottom } = this.sight();
    return { x: (left + Math.min(right, this.layout.width)) / 2, y: (top + bottom) / 2 };
  }

  centreOn({ x, y }) {
    const { clientWidth, clientHeight } = this.canvas;
    this.canvas.scrollTo(x * this.zoom - clientWidth / 2, y * this.zoom - clientHeight / 2);
    this.draw();
  }

  // The costliest fallback, or else the top.
  firstSight() {
    const boxes = [...this.layout.boxes.values()];
    const fallbacks = boxes.filter(({ item }) => item.fallback && item.cost > 0);
    fallbacks.sort((a, b) => b.item.cost - a.item.cost);
    return fallbacks[0] ?? boxes.find((each) => each.row === 0) ?? { x: 0, y: 0 };
  }

  draw() {
    const { left, top, right, bottom } = this.sight();
    const reach = 200;
    const crosses = (a, b) =>
      Math.max(a.y, b.y) > top - reach &&
      Math.min(a.y, b.y) < bottom + reach &&
      Math.max(a.x, b.x) > left - reach &&
      Math.min(a.x, b.x) < right + reach;
    const matched = new Set(this.matches.map(shownAs));
    const chosen = this.layout.boxes.get(this.selected);
    this.visible = [...this.layout.boxes.values()].filter((each) => crosses(each, each));
    replace(
      this.picture,
      drawEdges(
        this.layout.edges.filter(({ from, to }) => crosses(from, to)),
        chosen,
      ),
      this.visible.map((each) =>
        drawBox(each, this.colours, { selected: each === chosen, matched: matched.has(each.item) }),
      ),
    );
    const steps = STRIP_STEPS / this.layout.height;
    this.window.style.visibility = bottom - top < this.layout.height ? "" : "hidden";
    this.window.setAttribute("y", top * steps);
    this.window.setAttribute("height", Math.max((bottom - top) * steps, 1.5));
  }

  boxAt(event) {
    const { left, top } = this.picture.getBoundingClientRect();
    const [x, y] = [(event.clientX - left) / this.zoom, (event.clientY - top) / this.zoom];
    return this.visible?.find(
      (each) => Math.abs(x - each.x) <= each.width / 2 && Math.abs(y - each.y) <= each.height / 2,
    );
  }

  showPanel() {
    const select = (item) => {
      this.select(item);
      this.canvas.focus({ preventScroll: true });
    };
    const toggle = () => {
      this.toggleSelected();
      this.canvas.focus({ preventScroll: true });
    };
    replace(
      this.panel,
      this.selected
        ? itemPanel(this.selected, this.model, { select, toggle })
        : overviewPanel(this.model, this.colours, select),
    );
    this.panel.scrollTop = 0;
  }

  enter(subgraph) {
    this.subgraph = subgraph;
    this.picker.selectedIndex = this.model.subgraphs.indexOf(subgraph);
    this.arrange();
    this.centreOn(this.firstSight());
  }

  /** Whatever hides the item is undone: another subgraph, or a fold. */
  select(item, reveals = true) {
    this.selected = item;
    if (item && !this.layout.boxes.has(item)) {
      const region = item.isRegion ? item : item.region;
      if (region) region.open = !item.isRegion;
      const node = item.isRegion ? item.members[0] : item;
      this.enter(this.model.subgraphs.find(({ nodes }) => nodes.includes(node)));
    }
    this.showPanel();
    if (item && reveals) this.centreOn(this.layout.boxes.get(item));
    else this.draw();
  }

  refold() {
    const node = this.selected?.isRegion ? this.selected.members[0] : this.selected;
    this.enter(this.subgraph);
    if (node) this.select(shownAs(node));
  }

  toggleSelected() {
    const region = this.selected?.isRegion ? this.selected : this.selected?.region;
    if (!region || region.members.length < 2) return;
    region.open = !region.open;
    this.refold();
  }

  beside(at, direction) {
    const row = this.layout.rows[at.row].filter((each) => each.item);
    return row[row.indexOf(at) + direction];
  }

  step(neighbourOf) {
    const at = this.layout.boxes.get(this.selected);
    const next = at ? neighbourOf(at) : this.firstSight();
    if (next?.item) this.select(next.item);
  }

  zoomBy(factor) {
    const centre = this.centre();
    this.zoom = clamp(this.zoom * factor, 0.2, 2);
    this.resize();
    this.centreOn(centre);
  }

  recolour(measure) {
    this.measure = measure;
    this.paint();
    this.showPanel();
    const { level } = this.colours;
    const boxes = [...this.layout.boxes.values()];
    const strongest = boxes.reduce((a, b) => (level(b.item) > level(a.item) ? b : a), boxes[0]);
    this.centreOn(this.layout.boxes.get(this.selected) ?? strongest ?? this.centre());
  }

  search(query) {
    const matches = matcher(query);
    const nodes = query.trim() ? this.model.subgraphs.flatMap((each) => each.nodes) : [];
    this.matches = nodes.filter((node) => matches(searchText(node)));
    this.found.textContent = query.trim() && `${this.matches.length} found; Enter steps through`;
    this.draw();
  }

  nextMatch(direction) {
    const count = this.matches.length;
    if (count === 0) return;
    const at = this.matches.indexOf(this.selected);
    const next = at < 0 ? 0 : (at + direction + count) % count;
    this.found.textContent = `${next + 1} of ${count}`;
    this.select(this.matches[next]);
  }
}
