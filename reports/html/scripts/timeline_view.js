// The timeline with its controls: a choice of inference, zoom, and a readout of the chosen span.
import { box, boxKey, label, legend, scale, stroke, ticks, tickText } from "./chart.js";
import { button, choices, html, keys, onDrag, onWidth, replace, svg } from "./dom.js";
import { clamp, duration, grouped, shortened } from "./formats.js";
import { clipsOf } from "./timeline_data.js";
import { digestOf, rowsOf } from "./timeline_rows.js";

const RULER_HEIGHT = 24;
const HEADING_HEIGHT = 22;
const CLIP_NAMES = {
  typical: "typical",
  slowest: "slowest",
  slow: "one of the slowest",
  hungriest: "highest memory",
};
const SPAN_NAMES = {
  partition: "delegate call",
  kernel: "delegate's kernel",
  "off-delegate": "not delegated",
  operator: "operator",
  running: "running",
  waiting: "waiting for a CPU",
  "waiting estimated": "waiting, estimated",
  foreign: "someone else",
};
const TIMELINE_HELP =
  "Ctrl and the wheel, a double click, or + and - zoom; drag to move. Arrow keys step through the spans, and 0 shows all.";

function clipOptions({ timeline, old_timeline: other }) {
  const named = (clip, name) => [
    clip,
    `${name[0].toUpperCase()}${name.slice(1)}: ${duration(clip.duration_ns)}`,
  ];
  const options = clipsOf(timeline).map((clip) =>
    named(
      clip,
      timeline.whole_trace ? "whole trace" : clip.is.map((is) => CLIP_NAMES[is]).join(", "),
    ),
  );
  return other ? [...options, named(clipsOf(other)[0], "old version, typical")] : options;
}

// One path for each style. Spans too small to tell apart are drawn as one.
function drawSpans({ spans, top, height }, x) {
  const inSight = spans.filter((span) => span.end >= x.low && span.start <= x.high);
  const texts = [];
  const paths = [...grouped(inSight, (span) => span.style)].map(([style, members]) => {
    let path = "";
    let drawnTo = 0;
    for (const span of members) {
      const [left, right] = [Math.max(x(span.start), x.from), Math.min(x(span.end), x.to)];
      if (right <= drawnTo && left < drawnTo) continue;
      const width = right - left > 4 ? right - left - 1 : Math.max(right - left, 1);
      drawnTo = left + width;
      path += `M${left.toFixed(1)} ${top + 2}h${width.toFixed(1)}v${height - 3}H${left.toFixed(1)}Z`;
      const room = Math.floor((width - 6) / 6.4);
      if (span.text && room >= Math.min(span.text.length, 6))
        texts.push(
          label(left + 4, top + height / 2 + 4, "start", shortened(span.text, room), "on-span"),
        );
    }
    return stroke(style, path);
  });
  return [paths, texts];
}

function drawRowLabel(row, gutter, width) {
  const { top, height } = row;
  if (row.heading)
    return [box("heading", 0, top, width, top + height), label(10, top + 15, "start", row.heading)];
  const suffix = row.suffix === undefined ? "" : ` ${row.suffix}`;
  const name = shortened(row.label, Math.floor((gutter - 14) / 6.2) - suffix.length);
  return [
    label(10, top + height / 2 + 4, "start", name + suffix),
    row.range && [
      label(gutter - 6, top + 13, "end", row.range[0]),
      label(gutter - 6, top + height - 4, "end", row.range[1]),
    ],
  ];
}

export class TimelineView {
  constructor(data) {
    const options = clipOptions(data);
    const [first] =
      options.find(([clip]) => data.plotted?.blames_memory && clip.is.includes("hungriest")) ??
      options[0];
    this.hasDelegate = data.fallback?.delegate
      ? data.fallback.delegate !== "none"
      : (data.timeline.operators ?? []).some((each) => each.kind !== "operator");
    this.picture = svg("svg", { width: "100%" });
    this.digest = html("p", { class: "digest" });
    this.readout = html("p", { class: "readout", role: "status" });
    this.key = html("div");
    this.tracks = this.makeTracks();
    this.element = html(
      "section",
      {},
      html(
        "div",
        { class: "tools" },
        choices("Inference", options, first, (clip) => this.show(clip)),
        html(
          "div",
          { class: "choices last" },
          button("\u2212", () => this.zoomBy(0.5), { "aria-label": "Zoom out" }),
          button("+", () => this.zoomBy(2), { "aria-label": "Zoom in" }),
          button("Show all", () => this.zoomBy(0)),
        ),
      ),
      this.digest,
      this.tracks,
      this.readout,
      this.key,
      html("p", { class: "hint" }, `From the traced launch, after warm-up. ${TIMELINE_HELP}`),
    );
    this.show(first);
    onWidth(this.tracks, () => this.draw());
  }

  makeTracks() {
    const tracks = html(
      "div",
      {
        class: "tracks",
        tabindex: 0,
        role: "application",
        "aria-label": `The timeline. ${TIMELINE_HELP}`,
        pointermove: (event) => event.buttons === 0 && this.pickAt(event),
        dblclick: (event) => this.zoomBy(3, this.timeAt(event)),
        wheel: (event) => {
          if (!event.ctrlKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
          event.preventDefault();
          if (event.ctrlKey)
            this.zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 100), this.timeAt(event));
          else this.panBy(event.deltaX);
        },
        keydown: keys({
          ArrowLeft: () => this.step(0, -1),
          ArrowRight: () => this.step(0, 1),
          ArrowUp: () => this.step(-1, 0),
          ArrowDown: () => this.step(1, 0),
          "+": () => this.zoomBy(2),
          "=": () => this.zoomBy(2),
          "-": () => this.zoomBy(0.5),
          0: () => this.zoomBy(0),
        }),
      },
      this.picture,
    );
    onDrag(tracks, { drag: (x) => this.panBy(-x), click: (event) => this.pickAt(event) });
    return tracks;
  }

  show(clip) {
    this.clip = clip;
    this.rows = rowsOf(clip, this.hasDelegate);
    this.height = RULER_HEIGHT;
    for (const row of this.rows) {
      row.top = this.height;
      row.height ??= row.heading ? HEADING_HEIGHT : this.rows.length > 20 ? 17 : 24;
      this.height += row.height;
    }
    const styles = new Set(this.rows.flatMap((row) => row.spans ?? []).map((span) => span.style));
    const keyEntries = Object.entries(SPAN_NAMES).filter(([style]) => styles.has(style));
    replace(this.key, legend(keyEntries.map(([style, text]) => boxKey(style, text))));
    this.digest.textContent = digestOf(clip);
    this.picture.setAttribute("height", this.height + 2);
    this.picked = null;
    this.readout.textContent = "Point at a span, or step to it, to read what it is.";
    this.look(0, clip.span_ns);
  }

  look(start, length) {
    const whole = Math.max(this.clip.span_ns, 1);
    this.length = clamp(length, Math.min(20 * this.clip.tick_ns, whole), whole);
    this.start = clamp(start, 0, whole - this.length);
    this.draw();
  }

  scale() {
    const width = this.tracks.clientWidth;
    return scale([this.start, this.start + this.length], [width < 600 ? 92 : 150, width - 8]);
  }

  timeAt(event) {
    const x = this.scale();
    const across = event.clientX - this.picture.getBoundingClientRect().left;
    return scale([x.from, x.to], [x.low, x.high])(across);
  }

  /** A factor of 0 shows all. The time `around` stays where it is. */
  zoomBy(factor, around = this.focusTime()) {
    const length = clamp(this.length / factor, 20 * this.clip.tick_ns, this.clip.span_ns);
    this.look(around - ((around - this.start) * length) / this.length, length);
  }

  focusTime() {
    const { start, end } = this.picked?.span ?? {
      start: this.start,
      end: this.start + this.length,
    };
    return clamp((start + end) / 2, this.start, this.start + this.length);
  }

  panBy(pixels) {
    const x = this.scale();
    this.look(this.start + (pixels * this.length) / (x.to - x.from), this.length);
  }

  pick(row, span) {
    if (span === this.picked?.span) return;
    this.picked = { row, span };
    this.readout.textContent = span.describe();
    this.outline();
  }

  static nearest(row, time) {
    const distance = (span) => Math.max(span.start - time, time - span.end, 0);
    const span = row.spans.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return { span, distance: distance(span) };
  }

  pickAt(event) {
    const down = event.clientY - this.picture.getBoundingClientRect().top;
    const row = this.rows.find((each) => down >= each.top && down < each.top + each.height);
    if (!row?.spans) return;
    const { span, distance } = TimelineView.nearest(row, this.timeAt(event));
    if (distance < this.length / 200) this.pick(row, span);
  }

  step(down, right) {
    const rows = this.rows.filter((each) => each.spans);
    if (!rows.length) return;
    const row = rows[clamp(rows.indexOf(this.picked?.row) + down, 0, rows.length - 1)];
    const span =
      row === this.picked?.row
        ? (row.spans[row.spans.indexOf(this.picked.span) + right] ?? this.picked.span)
        : TimelineView.nearest(row, this.picked ? this.focusTime() : this.start).span;
    this.pick(row, span);
    if (span.start >= this.start + this.length || span.end <= this.start)
      this.look(span.start - this.length / 2, this.length);
  }

  outline() {
    this.picture.querySelector(".picked")?.remove();
    if (!this.picked) return;
    const x = this.scale();
    const { row, span } = this.picked;
    const [left, right] = [span.start, span.end].map((time) => clamp(x(time), x.from, x.to));
    if (span.end >= x.low && span.start <= x.high)
      this.picture.append(
        box("picked", left, row.top + 1, Math.max(right, left + 2), row.top + row.height),
      );
  }

  draw() {
    const width = this.tracks.clientWidth;
    if (width === 0) return;
    const x = this.scale();
    const times = ticks(x, (x.to - x.from) / 90);
    // Three digits cannot tell ticks apart in a close view, so all but the first become offsets.
    const isClose = this.start > 8 * this.length;
    const textOf = (time, i) =>
      isClose && i > 0 ? `+${tickText(duration, time - times[0])}` : tickText(duration, time);
    replace(
      this.picture,
      times.map((time) => stroke("grid", `M${x(time)} 8V${this.height}`)),
      this.rows.map((row) => (row.spans ? drawSpans(row, x) : row.draw?.(x, row.top))),
      box("gutter", 0, 0, x.from - 0.5, this.height),
      times.map(
        (time, i) => x(time) < width - 50 && label(x(time) + 4, 16, "start", textOf(time, i)),
      ),
      this.rows.map((row) => drawRowLabel(row, x.from, width)),
    );
    this.outline();
  }
}
