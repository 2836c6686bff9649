// Numbers in the same words as the rest of perfgate, and a little arithmetic.

function scaled(value, step, units) {
  let rest = value;
  let unit = 0;
  for (; unit < units.length - 1 && Math.abs(rest) >= step - 0.5; unit++) rest /= step;
  const decimals = unit === 0 ? 0 : (Math.abs(rest) < 99.95) + (Math.abs(rest) < 9.995);
  return `${rest.toFixed(decimals)} ${units[unit]}`;
}

export const duration = (ns) => scaled(ns, 1000, ["ns", "us", "ms", "s"]);
export const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
export const cycles = (count) =>
  scaled(count, 1000, ["cycles", "k cycles", "M cycles", "G cycles"]);

const threeDigits = (value) => String(Number(value.toPrecision(3)));

/**
 * How to write a metric's values, given the unit in which they are kept: `format` in full, and
 * `onAxis`, which leaves out any `axisUnit`.
 */
export function formatsFor(unit) {
  if (unit === "bytes") return { format: size, onAxis: size };
  if (unit === "ns") return { format: duration, onAxis: duration };
  const gap = unit === "" || unit.startsWith("%") ? "" : " ";
  return {
    format: (value) => (Math.abs(value) < 100 ? threeDigits(value) : value.toFixed(0)) + gap + unit,
    onAxis: (value) => String(Number(value.toPrecision(6))),
    axisUnit: unit,
  };
}

/** "In img/s. Higher is better.", for what a plot's axis does not say. */
export function axisNote({ unit, better }) {
  const { axisUnit } = formatsFor(unit);
  return (axisUnit ? ` In ${axisUnit}.` : "") + (better === "higher" ? " Higher is better." : "");
}

export const signed = (format, value) => (value > 0 ? "+" : "") + format(value);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function share(fraction) {
  const percent = fraction * 100;
  if (percent > 0 && percent < 0.05) return "<0.1%";
  return `${Number(percent.toFixed(percent < 10 ? 1 : 0))}%`;
}

export function change(fraction) {
  const percent = Math.round(fraction * 1000) / 10;
  return `${percent < 0 ? "" : "+"}${percent.toFixed(Math.abs(percent) < 20 ? 1 : 0)}%`;
}

export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, Math.max(most - 1, 0))}\u2026` : text;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
export const highest = (items, measure) =>
  items.reduce((most, item) => Math.max(most, measure(item)), 0);

/** The lowest and the highest. Spreading a long array into Math.min would overflow the stack. */
export function extent(values) {
  return values.reduce(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)],
    [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY],
  );
}

export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
