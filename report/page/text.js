"use strict";
// Elements and words. A user's text only ever enters the page as a text node or an attribute's value.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const range = (count) => Array.from({ length: count }, (_, place) => place);
const distinct = (values) => [...new Set(values)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const least = (values) => values.reduce((low, value) => (value < low ? value : low), Infinity);
const greatest = (values) => values.reduce((high, value) => (value > high ? value : high), -Infinity);
const chunks = (values, size) =>
  range(Math.ceil(values.length / size)).map((part) => values.slice(part * size, (part + 1) * size));

const oneLine = (text) => text.replace(/[\x00-\x1f\x7f-\x9f\ufffe\uffff]/g, " ");
const short = (name, most) => (name.length <= most ? name : `${name.slice(0, most - 9)}…${name.slice(-8)}`);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const inDimension = (dimension) => (dimension ? `${dimension}-D` : "unknown dimension");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const percent = (share) => `${Math.round(100 * share)}%`;

function listing(names, most = 6) {
  const shown = names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

const tenTo = (exponent) =>
  exponent === 0 || exponent === 1
    ? String(10 ** exponent)
    : `10${[...String(exponent)].map((sign) => (sign === "-" ? "⁻" : "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign])).join("")}`;

// As in the tables of `kodkod table errors`.
function scientific(value, digits = 3) {
  if (!value) return "0";
  return value
    .toExponential(digits - 1)
    .replace(/e([+-])(\d)$/, "e$10$2")
    .replace("Infinity", "∞");
}

// As in the tables of `kodkod table ert`: so many digits, or all those of a whole number below 10,000.
function compact(value, digits = 2) {
  if (!Number.isFinite(value)) return "∞";
  if (Math.abs(value) >= 10 ** (digits - 1) && Math.abs(value) < 9999.5) return value.toFixed(0);
  const rounded = Number(value.toPrecision(digits));
  const isPlain = !rounded || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e4);
  return isPlain ? String(rounded) : rounded.toExponential().replace("+", "");
}
