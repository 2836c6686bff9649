// Answers against latency, with the best corner at the top left. The values come from the table.
import { bottomAxis, dot, label, legend, plot, route, scale, stroke } from "./chart.js";
import { html, svg } from "./dom.js";
import { clamp, duration, highest, shortened } from "./formats.js";

const TRADE_BOTTOM = 206;
const LETTER_WIDTH = 6.8;

function tradeOption(row) {
  const [time, low, high, loss] = row.dataset.values.split(" ").map(Number);
  const [best, fails] = ["best" in row.dataset, "fails" in row.dataset];
  return { name: row.cells[0].textContent, time, low, high, loss, best, fails };
}

function tradeMark({ best, fails }, x, y) {
  if (fails) return stroke("line hot", `M${x - 4} ${y - 4}l8 8m0 -8l-8 8`);
  return best ? label(x, y + 5, "middle", "\u2605", "unbeaten") : dot("old", x, y, 4);
}

// Each name takes the first place around its mark that is free. The table has those left out.
function tradeNames(points, [left, right]) {
  const taken = points.map(({ x, y }) => [x - 6, x + 6, y]);
  return points.map(({ x, y, name, best }) => {
    const text = shortened(name, Math.floor((right - left) / 1.2 / LETTER_WIDTH));
    const width = text.length * LETTER_WIDTH;
    const centred = clamp(x - width / 2, left, right - width);
    const place = [-13, 14, -26, 27]
      .map((down) => [centred, centred + width, y + down])
      .find(
        ([from, to, at]) =>
          at > 5 &&
          at < TRADE_BOTTOM - 5 &&
          taken.every((other) => to < other[0] || from > other[1] || Math.abs(at - other[2]) > 12),
      );
    if (place) taken.push(place);
    return place && label(place[0], place[2] + 4, "start", text, best ? "strong" : "");
  });
}

// Each step down is ten times the loss. The top line stands for none, or too little to matter.
function lossAxis(options, isCosine) {
  const powers = options.filter(({ loss }) => loss > 1e-6).map(({ loss }) => Math.log10(loss));
  const worst = Math.ceil(Math.max(...powers, -2));
  const top = Math.floor(Math.min(...powers, worst - 2)) - 1;
  const lowest = isCosine ? Math.min(worst, 0) : worst;
  const y = scale([top, Math.max(lowest, ...powers)], [24, TRADE_BOTTOM - 22]);
  const textOf = (power) => {
    const loss = power === top ? 0 : 10 ** power;
    return String(Number((isCosine ? 1 - loss : loss).toFixed(6)));
  };
  const lines = Array.from({ length: lowest - top + 1 }, (_, i) => [y(top + i), textOf(top + i)]);
  return { lines, place: (loss) => y(loss > 1e-6 ? Math.log10(loss) : top) };
}

export function tradePlot(trade) {
  const [, timeTitle, measure] = [...trade.querySelectorAll("thead th")].map(
    (th) => th.textContent,
  );
  const options = [...trade.querySelector("tbody").rows].map(tradeOption);
  const { lines, place } = lossAxis(options, measure.startsWith("Cosine"));
  const draw = (width) => {
    const x = scale([0, highest(options, ({ time }) => time) * 1.2 || 1], [62, width - 14]);
    const points = options.map((each) => ({ ...each, x: x(each.time), y: place(each.loss) }));
    return [
      lines.map(([y, text]) => [
        stroke("grid", `M${x.from} ${y}H${x.to}`),
        label(x.from - 6, y + 4, "end", text),
      ]),
      bottomAxis(x, TRADE_BOTTOM, duration),
      stroke("line old", route(points.filter(({ best }) => best).map((each) => [each.x, each.y]))),
      points.map((each) => [
        stroke("interval", `M${x(each.low)} ${each.y}H${Math.min(x(each.high), x.to)}`),
        svg("g", {}, svg("title", {}, each.name), tradeMark(each, each.x, each.y)),
      ]),
      tradeNames(points, [x.from, x.to]),
    ];
  };
  const key = (text, kind) => [text, tradeMark(kind, 11, 5)];
  const title = `${measure} against ${timeTitle.toLowerCase()}`;
  return html(
    "div",
    {},
    plot(title, TRADE_BOTTOM + 22, draw),
    html("small", { class: "quiet" }, `${title}. Up and to the left is better.`),
    legend([
      key("no other option is both faster and closer to the reference's outputs", { best: true }),
      options.some(({ best, fails }) => !best && !fails) && key("another option is better", {}),
      options.some(({ fails }) => fails) && key("fails the outputs check", { fails: true }),
    ]),
  );
}
