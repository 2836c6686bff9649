// Elements are only ever built here, from names and text, so a user's text cannot become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== null) element.setAttribute(name, value);
  }
  replace(element, children);
  return element;
}

/** Children may nest in arrays; those that are false, null, undefined or "" are skipped. */
export function replace(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Number.POSITIVE_INFINITY)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/** An attribute whose value is a function is a listener for the event of that name. */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, click, attributes = {}) {
  return html("button", { type: "button", click, ...attributes }, label);
}

/** Buttons of which one is pressed. `options` are [value, label]. */
export function choices(name, options, chosen, onChoice) {
  const buttons = options.map(([value, label]) =>
    button(
      label,
      (event) => {
        for (const each of buttons) each.setAttribute("aria-pressed", each === event.currentTarget);
        onChoice(value);
      },
      { "aria-pressed": value === chosen },
    ),
  );
  return html("div", { class: "choices", role: "group", "aria-label": name }, buttons);
}

export function searchBox(label, input, keydown) {
  return html("input", { type: "search", placeholder: label, "aria-label": label, input, keydown });
}

/** A keydown listener from {key: action}. Keys held with a modifier stay the browser's. */
export function keys(actions) {
  return (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  };
}

/** Call `draw` with the element's width once it has one, and whenever that changes. */
export function onWidth(element, draw) {
  let drawn = 0;
  const check = () => {
    if (element.clientWidth === 0 || element.clientWidth === drawn) return;
    drawn = element.clientWidth;
    draw(drawn);
  };
  // Drawing changes the height, which an observer may not do within its own call.
  new ResizeObserver(() => requestAnimationFrame(check)).observe(element);
}

/** Report drags as steps in x and y. A press that hardly moves is a click. */
export function onDrag(element, { drag, click }) {
  let last = null;
  let travelled = 0;
  element.addEventListener("pointerdown", (event) => {
    last = event.button === 0 ? event : null;
    travelled = 0;
  });
  element.addEventListener("pointermove", (event) => {
    if (!last || event.buttons === 0) return;
    const [x, y] = [event.clientX - last.clientX, event.clientY - last.clientY];
    last = event;
    travelled += Math.abs(x) + Math.abs(y);
    if (travelled > 4) drag(x, y, event);
  });
  element.addEventListener("pointerup", (event) => {
    if (last && travelled <= 4) click(event);
    last = null;
  });
}

/** Make each heading a button. `sort(column, sign)` gets 1 for ascending and -1 for descending. */
export function sortable(table, isNumeric, sort) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    if (!heading.textContent) return;
    const choose = () => {
      const order = heading.getAttribute("aria-sort");
      const descends = order ? order === "ascending" : isNumeric(column);
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      sort(column, descends ? -1 : 1);
    };
    replace(heading, button(heading.textContent, choose, { class: "sorter" }));
  });
}

/** Orders numbers or texts, with missing values last either way. */
export function compare(left, right, sign) {
  if (left === undefined || right === undefined)
    return (left === undefined) - (right === undefined);
  if (typeof left === "number") return sign * (left - right);
  return sign * left.localeCompare(right, undefined, { numeric: true });
}

/** A test for text that holds every word of the query, in any letter case. */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}
