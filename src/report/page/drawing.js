// What every chart needs: elements, numbers, scales and axes. Text goes in only as text nodes.
"use strict";

function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const canvasIn = (holder, width, height) =>
  add(holder, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img" });

const label = (svg, x, y, text, anchor = "start", look = "") =>
  add(svg, "text", { x, y, dy: ".35em", "text-anchor": anchor, class: look }, text);

const rule = (svg, x1, y1, x2, y2, look) => add(svg, "line", { x1, y1, x2, y2, class: look });

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
const widthOf = (text) => ruler.measureText(text).width;
const widest = (texts) => Math.max(0, ...texts.map(widthOf));

function shortened(text, room) {
  if (widthOf(text) <= room) return text;
  const letters = [...text];
  while (letters.length && widthOf(`${letters.join("")}…`) > room) letters.pop();
  return `${letters.join("")}…`;
}

// A point is text, a number, null, or [estimate, low, high].
const middle = (point) => (Array.isArray(point) ? point[0] : point);
const isBounded = (point) => Array.isArray(point) && point[1] !== null && point[2] !== null;
const numbersIn = (points) => points.flat().filter(Number.isFinite);

function readable(value, digits = 4, notation = "standard") {
  if (typeof value !== "number") return value ?? "-";
  const size = Math.abs(value);
  if (size && (size < 1e-6 || size >= 1e15)) return value.toExponential(2);
  const whole = notation === "standard" && size >= 1000;
  const rounding = whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return (value + 0).toLocaleString("en-US", { notation, ...rounding });
}

const described = (point) =>
  readable(middle(point)) +
  (isBounded(point) ? ` (${readable(point[1])} to ${readable(point[2])})` : "");

const tickText = (value) => readable(value, 10, Math.abs(value) >= 1e4 ? "compact" : "standard");

// An axis has ticks, their texts, and the share of its length at which a value stands.
function linearAxis(values, wanted) {
  let least = Math.min(...values),
    most = Math.max(...values);
  if (most - least <= 1e-9 * Math.abs(most)) {
    const margin = Math.abs(most) / 10 || 1;
    [least, most] = [least - margin, most + margin];
  }
  const rough = (most - least) / wanted,
    power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.floor(least / step + 1e-9),
    count = Math.ceil(most / step - 1e-9) - first;
  const ticks = Array.from({ length: count + 1 }, (_, i) => (first + i) * step);
  return { ticks, text: tickText, share: (value) => (value / step - first) / count };
}

const everyFew = (items, wanted) =>
  items.filter((_, i) => i % Math.ceil(items.length / Math.max(wanted, 1)) === 0);

function logarithmicAxis(values, wanted) {
  const least = Math.min(...values),
    span = Math.log(Math.max(...values) / least);
  if (!(least > 0 && span > 0)) return linearAxis(values, wanted);
  const share = (value) => Math.log(value / least) / span;
  const ticks = [];
  for (const value of [...values].sort((a, b) => a - b))
    if (!ticks.length || share(value) - share(ticks.at(-1)) >= 0.7 / wanted) ticks.push(value);
  return { ticks, text: (value) => readable(value, 3), share };
}

function namedAxis(names, length) {
  const ticks = everyFew(
    [...names.keys()],
    Math.floor(length / (Math.min(widest(names), 110) + 12)),
  );
  const text = (index) => shortened(names[index], length / ticks.length - 6);
  return { ticks, text, share: (index) => (index + 0.5) / names.length };
}

function addLegend(holder, series) {
  if (series.length < 2) return;
  const legend = add(holder, "div", { class: "legend" });
  series.forEach(({ name }, i) => add(legend, "span", { class: `series${i}` }, name));
}
