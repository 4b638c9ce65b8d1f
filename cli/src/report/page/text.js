// Builds elements and formats numbers. Strings become text nodes, never markup.

const INVISIBLE = /[\u0000-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const SVG_TAGS = new Set(["svg", "line", "polyline", "circle", "text", "title"]);
const grouped = new Intl.NumberFormat("en");

const byId = (id) => document.getElementById(id);
const visible = (text) => text.replace(INVISIBLE, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`);
const count = (number) => grouped.format(number);
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const sign = (number) => (number > 0 ? "+" : number < 0 ? "−" : "");
const signed = (number) => sign(number) + count(Math.abs(number));
const decimal = (number, digits = 2) => sign(number) + Math.abs(number).toFixed(digits);
const direction = (change) => (change < 0 ? "smaller" : change > 0 ? "larger" : "");
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

// A long C++ name, with <…> for each list of template arguments.
function abridged(name, longestKept = 56) {
  if (name.length <= longestKept || name.startsWith("<")) return name;
  let depth = 0, kept = "";
  for (const letter of name) {
    if (depth === 0) kept += letter === "<" ? "<…>" : letter;
    depth = Math.max(depth + (letter === "<") - (letter === ">"), 0);
  }
  return depth === 0 ? kept : name;
}

const nameText = (name) => make("span", { title: name }, abridged(name));

// Children that are false, null or undefined are left out.
function fill(parent, ...children) {
  const nodes = children.flat(2).filter((child) => child || child === 0);
  parent.replaceChildren();
  for (const child of nodes) parent.append(child instanceof Node ? child : visible(String(child)));
  return parent;
}

function make(tag, attributes, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== undefined) element.setAttribute(name, visible(String(value)));
  }
  return fill(element, ...children);
}

const changeText = (change) => make("span", { class: direction(change) }, signed(change));
const tag = (text) => make("span", { class: "tag" }, text);

// Whether every word of the query is in one of a row's texts.
function matcher(query) {
  const literal = (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const words = query.split(/\s+/).filter(Boolean).map(literal);
  return words.length ? (texts) => words.every((word) => texts.some((it) => word.test(it))) : null;
}
