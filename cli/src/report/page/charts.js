// The small tables and charts: the summary's cards, bars, and learning curves.

const card = (title, ...children) => make("section", { class: "card" }, make("h2", {}, title), ...children);

// The first column is set left and the others right. A `td` goes in as it is.
function grid(header, rows) {
  const cell = (name) => (content, column) =>
    content?.tagName === "TD" ? content : make(name, { class: column ? "number" : undefined }, content);
  const line = (name) => (cells) => make("tr", {}, cells.map(cell(name)));
  return make("table", {}, header && line("th")(header), rows.map(line("td")));
}

// Gives a function that draws a bar from zero to one of these values, all on one scale.
function barsFor(values, classOf) {
  const low = Math.min(0, ...values), span = Math.max(0, ...values) - low || 1;
  return (value) => {
    const [left, width] = [Math.min(value, 0) - low, Math.abs(value)].map((it) => `${(100 * it) / span}%`);
    const bar = make("i", { class: classOf(value), style: { left, width } });
    return make("td", { class: "track" }, make("div", {}, bar));
  };
}

function policyBars({ stock, byPolicy }) {
  const bar = barsFor(byPolicy, direction);
  const share = (bytes) => stock > 0 && `${decimal((100 * bytes) / stock, 1)}%`;
  return grid(null, byPolicy.map((bytes, step) => [policies[step], bar(bytes), changeText(bytes), share(bytes)]));
}

function summaryCards(total) {
  const part = (row) => [row.name, count(row.stock), count(row.auspex), changeText(change(row))];
  const tally = ([policy, it]) => [policy, ...[it.decided, it.taken, it.overruled].map(count)];
  const tallies = Object.entries(report.tallies).map(tally);
  const inTurn = make("p", { class: "hint" }, "Each is measured on top of those above it.");
  return [
    policies.length > 0 && card("Bytes by policy", policyBars(total), inTurn),
    card("Bytes by kind", grid(["", "Stock", "Auspex", "Change"], sizeRows(report.sizes.classes).map(part))),
    tallies.length > 0 && card("Decisions", grid(["", "Made", "Taken", "Against stock or rule"], tallies)),
  ];
}

// About four round values that span `low` to `high`.
function ticks(low, high) {
  const rough = (high - low || 1) / 4, unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step), steps = Math.max(Math.ceil(high / step) - first, 1);
  return Array.from({ length: steps + 1 }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

function learningCurve({ policy, command, rounds, kept }) {
  const [title, how] = [`Learning curve: ${policy}`, make("p", { class: "hint" }, make("code", {}, command))];
  if (rounds.length === 0) return card(title, make("p", {}, "The starting model was not trained further."), how);
  const saved = rounds.map((round) => round.saved_percent);
  const across = ticks(0, rounds.at(-1).compiles), up = ticks(Math.min(...saved), Math.max(...saved));
  const scale = (axis, from, to) => (value) => from + ((value - axis[0]) / (axis.at(-1) - axis[0])) * (to - from);
  const x = scale(across, 52, 440), y = scale(up, 180, 10);
  const level = (value) => [
    make("line", { x1: 52, x2: 440, y1: y(value), y2: y(value) }),
    make("text", { x: 46, y: y(value) + 4, "text-anchor": "end" }, `${value}%`),
  ];
  const point = ({ compiles, saved_percent }, number) => make(
    "circle",
    { cx: x(compiles), cy: y(saved_percent), r: number === kept ? 5 : 3, class: number === kept ? "kept" : undefined },
    make("title", {}, `Round ${number}: ${saved_percent.toFixed(2)}% after ${counted(compiles, "compile")}`),
  );
  const chart = make(
    "svg",
    { viewBox: "0 0 460 216", role: "img", "aria-label": title },
    up.map(level),
    across.map((value) => make("text", { x: x(value), y: 196, "text-anchor": "middle" }, count(value))),
    make("text", { x: 246, y: 212, "text-anchor": "middle" }, "compiles"),
    make("polyline", { points: rounds.map((it) => `${x(it.compiles)},${y(it.saved_percent)}`).join(" ") }),
    rounds.map(point),
  );
  const verdict = kept === 0
    ? `The starting model saves ${saved[0].toFixed(2)}% over stock, and was not beaten.`
    : `Round ${kept} was kept. It saves ${saved[kept].toFixed(2)}% over stock, from ${saved[0].toFixed(2)}%.`;
  return card(title, make("p", {}, verdict), chart, how);
}
