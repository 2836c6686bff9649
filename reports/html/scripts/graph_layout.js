// Lays a subgraph out in rows from top to bottom, with each folded region as one box.
//   box  {item, row, x, y, width, height, above, below}; one with no item is a bend of a long edge
import { highest, sum } from "./formats.js";

const SHAPES = { region: [236, 66], end: [150, 30], node: [184, 42] };
const ROW_GAP = 26;
const BOX_GAP = 18;
const LAYOUT_MARGIN = 28;
// Past this, the longest edges are drawn straight, across whatever lies between their ends.
const MOST_BENDS = 60000;

export const shownAs = (node) => (node.region && !node.region.open ? node.region : node);

function foldedBoxes(nodes) {
  const boxes = new Map();
  for (const item of nodes.map(shownAs)) {
    const [width, height] = SHAPES[item.isRegion ? "region" : item.isEnd ? "end" : "node"];
    if (!boxes.has(item))
      boxes.set(item, { item, width, height, sources: new Set(), readers: new Set() });
  }
  for (const node of nodes) {
    const reader = boxes.get(shownAs(node));
    for (const source of node.sources.map((each) => boxes.get(shownAs(each)))) {
      if (source === reader) continue;
      reader.sources.add(source);
      source.readers.add(reader);
    }
  }
  return boxes;
}

// Folding can make a cycle. When nothing is ready, the earliest box goes next regardless.
function assignRows(boxes) {
  const order = [];
  const waits = new Map(boxes.map((box) => [box, box.sources.size]));
  const take = (box) => {
    box.row = highest([...box.sources], (source) => (source.row ?? -1) + 1);
    order.push(box);
  };
  for (const box of boxes) if (box.sources.size === 0) take(box);
  for (let done = 0, earliest = 0; done < boxes.length; done++) {
    while (done === order.length) {
      if (boxes[earliest].row === undefined) take(boxes[earliest]);
      earliest++;
    }
    for (const reader of order[done].readers) {
      waits.set(reader, waits.get(reader) - 1);
      if (waits.get(reader) === 0 && reader.row === undefined) take(reader);
    }
  }
  // Constants, and what only works on them, sit just above their first reader.
  for (const box of order.reverse()) {
    const first = [...box.readers].reduce((row, each) => Math.min(row, each.row), boxes.length);
    if (box.readers.size >= box.sources.size && box.readers.size > 0)
      box.row = Math.max(box.row, first - 1);
  }
}

// The edges that leave one box share their bends, so that many readers make one trunk.
function connect(boxes) {
  const rows = Array.from({ length: highest(boxes, (box) => box.row + 1) }, () => []);
  const edges = [];
  for (const box of boxes) rows[box.row].push(Object.assign(box, { above: [], below: [] }));
  const join = (from, to, source) => {
    edges.push({ from, to, source });
    from.below.push(to);
    to.above.push(from);
  };
  const reach = (box) => highest([...box.readers], (reader) => reader.row - box.row - 1);
  let bendsLeft = MOST_BENDS;
  for (const box of boxes.toSorted((a, b) => reach(a) - reach(b))) {
    const trunk = [box];
    bendsLeft -= reach(box);
    for (let step = 1; step <= reach(box) && bendsLeft >= 0; step++) trunk.push(null);
    for (let step = 1; step < trunk.length; step++) {
      trunk[step] = { row: box.row + step, width: 0, above: [], below: [] };
      rows[box.row + step].push(trunk[step]);
      join(trunk[step - 1], trunk[step], box);
    }
    for (const reader of box.readers) join(trunk[reader.row - box.row - 1] ?? box, reader, box);
  }
  return { rows, edges };
}

// Put each box as near its ideal x as its neighbours allow: boxes that collide move as one block.
function spread(row) {
  const blocks = [];
  let offset = 0;
  row.forEach((box, i) => {
    if (i > 0) offset += (row[i - 1].width + box.width) / 2 + (box.item ? BOX_GAP : BOX_GAP / 2);
    box.offset = offset;
    const weight = box.item ? 1 : 2;
    const block = { count: 1, weight, total: weight * (box.idealX - offset) };
    while (
      blocks.length &&
      blocks.at(-1).total / blocks.at(-1).weight > block.total / block.weight
    ) {
      const earlier = blocks.pop();
      for (const key of ["count", "weight", "total"]) block[key] += earlier[key];
    }
    blocks.push(block);
  });
  let next = 0;
  for (const { count, weight, total } of blocks)
    for (const box of row.slice(next, next + count)) {
      box.x = total / weight + box.offset;
      next++;
    }
}

function placeAcross(rows) {
  for (const side of ["above", "below", "above", "below", "above"]) {
    for (const row of side === "above" ? rows : rows.toReversed()) {
      for (const box of row) {
        const placed = box[side].filter((other) => other.x !== undefined);
        box.idealX = placed.length ? sum(placed, (other) => other.x) / placed.length : (box.x ?? 0);
      }
      // A constant has nothing above it, so it keeps to the input that it is read with.
      for (const box of row.filter((each) => side === "above" && each.above.length === 0))
        box.idealX = box.below[0]?.above.find((other) => other.above.length)?.idealX ?? box.idealX;
      row.sort((a, b) => a.idealX - b.idealX);
      spread(row);
    }
  }
}

/** Gives {boxes: Map from item, rows, edges, width, height}. A box's x and y are its centre. */
export function layOut(nodes) {
  const boxes = foldedBoxes(nodes);
  assignRows([...boxes.values()]);
  const { rows, edges } = connect([...boxes.values()]);
  placeAcross(rows);
  const all = rows.flat();
  const left = highest(all, (box) => box.width / 2 - box.x) + LAYOUT_MARGIN;
  let top = LAYOUT_MARGIN;
  for (const row of rows) {
    const height = highest(row, (box) => box.height ?? 0);
    for (const box of row) {
      box.x += left;
      box.y = top + height / 2;
      box.height ??= height;
    }
    top += height + ROW_GAP;
  }
  const width = highest(all, (box) => box.x + box.width / 2) + LAYOUT_MARGIN;
  return { boxes, rows, edges, width, height: top - ROW_GAP + LAYOUT_MARGIN };
}
