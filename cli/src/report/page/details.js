// The panel about one symbol: its bytes, and each decision in it with the features that drove it.

const DECISIONS_AT_A_TIME = 30;

const placeOf = ({ file, line, module }) => (line ? `${fileName(file)}:${line}` : fileName(module));

function deed({ policy, action, object, taken }) {
  if (policy === "inline") return `${taken ? "inlined" : "kept the call to"} ${abridged(object)}`;
  if (action === "narrow-tables") return object;
  return taken ? action : `declined ${action}`;
}

function verdict({ policy, by, score, taken, usual, measured }) {
  const forecast = (text) =>
    ({ inline: `score ${text} (above 0 inlines)`, speed: `its time is worth ${text} bytes more than it adds` })[policy] ?? `expected to save ${text} bytes`;
  const rival = policy === "inline" ? "stock" : "the plain rule";
  return [
    `by ${by}`,
    score !== null && forecast(decimal(score)),
    measured !== null && `measured to save ${signed(measured)} bytes`,
    taken !== usual && `against ${rival}`,
    by === "model" && taken === usual && taken !== (score > 0) && "not enough to overrule the plain rule",
  ].filter(Boolean).join(" · ");
}

function effectBars({ typical, others, drivers }) {
  const side = (effect) => (effect > 0 ? "for" : "against");
  const bar = barsFor([typical, others, ...drivers.map((it) => it.effect)], side);
  const effect = (value) => [bar(value), make("span", { class: side(value) }, decimal(value))];
  const driver = (it) => [make("code", { title: `${it.name}: ${it.about}` }, it.name), count(it.value), count(it.typical), ...effect(it.effect)];
  return grid(["Feature", "Here", "Typical", "", "Effect"], [
    ...drivers.map(driver),
    ["all other features", "", "", ...effect(others)],
    ["a typical decision", "", "", ...effect(typical)],
  ]);
}

function decisionBlock(decision) {
  const { policy, object, code, file, module } = decision;
  const attribution = attributionOf(decision);
  const isGroup = policy === "merge" && decision.action !== "narrow-tables";
  return make(
    "div",
    { class: "decision" },
    make("p", {}, tag(policy), make("strong", {}, deed(decision).slice(0, 300))),
    make("p", { class: "hint", title: `${file || module}, compiled in ${module}` }, `${placeOf(decision)} · ${verdict(decision)}`),
    isGroup && make("p", { class: "hint", title: object }, `Changes ${object.length > 200 ? `${object.slice(0, 200)}…` : object}`),
    code && make("code", {}, code),
    attribution && effectBars(attribution),
  );
}

function fateInWords({ stock, auspex, mangled, kind }) {
  if (kind === "remainder") return "No symbol claims these bytes.";
  if (auspex === 0) return "It was inlined, merged or dropped.";
  if (stock > 0) return "";
  if (mangled.startsWith("auspex.fragment")) return "It holds machine code that tune shares among functions.";
  if (/^auspex\.shared\.|\.merged|\.outlined\./.test(mangled)) return "It holds code that merge shares among functions.";
  return "Stock inlined or dropped it.";
}

function sizeFacts(symbol) {
  const { stock, auspex, absorbed, heat, heatBy } = symbol;
  return [
    make("p", {}, `${count(stock)} → ${count(auspex)} bytes, `, changeText(change(symbol)), ". ", fateInWords(symbol)),
    heat !== null && make("p", {}, `It runs ${heat.toFixed(1)} times as often as the mean, by ${heatBy}.`),
    absorbed > 0 && make("p", {}, `It absorbed ${counted(absorbed, "byte")} of callees that are gone.`),
    policies.length > 0 && policyBars(symbol),
  ];
}

// `first` is a decision to lead with. Then come the models' own, and last those of plain rules.
function showDetails(symbol, first, shown = DECISIONS_AT_A_TIME) {
  const rank = (it) => (it === first ? 0 : it.score === null ? 3 : it.taken !== it.usual ? 1 : 2);
  const own = (symbol?.decisions ?? [first]).toSorted((one, other) => rank(one) - rank(other));
  const more = () => showDetails(symbol, first, 2 * shown);
  const panel = fill(
    byId("details"),
    make("h3", {}, nameText(symbol?.name ?? (first.host || "The whole module"))),
    make("p", { class: "hint" }, symbol?.file ?? first.module),
    symbol ? sizeFacts(symbol) : first.host && make("p", {}, "Neither program has this function as a symbol."),
    own.length > 0 && make("h2", {}, counted(own.length, "decision")),
    own.slice(0, shown).map(decisionBlock),
    own.length > shown && make("button", { class: "more", click: more }, "Show more"),
  );
  if (shown === DECISIONS_AT_A_TIME) panel.scrollTop = 0;
}
