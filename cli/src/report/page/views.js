// What each tab's table holds.

const symbolTexts = (row) => [row.name, row.mangled, row.file, fateOf(row)];
const fateOf = (row) => (row.kind === "remainder" ? "" : !row.auspex ? "gone" : !row.stock ? "new" : "");

const numberColumn = (title, key, format = count) =>
  ({ title, key, class: "number", width: "86px", cell: (row) => (key(row) === null ? "" : format(key(row))) });

function sizeColumns(withPolicies = true) {
  const policy = (name, step) => numberColumn(name, (row) => row.byPolicy[step], (it) => it !== 0 && signed(it));
  return [
    numberColumn("Stock", (row) => row.stock),
    numberColumn("Auspex", (row) => row.auspex),
    numberColumn("Change", change, changeText),
    ...(withPolicies ? policies.map(policy).map((column) => ({ ...column, width: "72px" })) : []),
  ];
}

// `choose` takes a symbol and perhaps a decision; `search` shows the symbols that match some text.
function sizeViews(choose, isChosen, search) {
  const named = (row) => [row.kind === "data" && tag("data"), fateOf(row) && tag(fateOf(row)), nameText(row.name)];
  const name = (title) => ({ title, key: (row) => row.name, class: "name" });
  const identity = [
    { ...name("Symbol"), cell: named },
    { title: "File", key: (row) => row.file, cell: (row) => make("span", { title: row.file }, fileName(row.file)), width: "16%" },
  ];
  const ofSymbols = { texts: symbolTexts, choose, isChosen };
  const byChange = { texts: (row) => [row.name], sortBy: "Change" };
  const heat = symbols.some((row) => row.heat !== null) ? [{ ...numberColumn("Heat", (row) => row.heat, (it) => it.toFixed(1)), width: "64px" }] : [];
  const absorbed = [
    numberColumn("Absorbed", (row) => row.absorbed),
    numberColumn("Net", (row) => change(row) - row.absorbed, changeText),
  ];
  return {
    Symbols: {
      about: "A function counts with its unwind entry. The rows named “rest of” hold what no symbol claims, so all rows add up to the total.",
      ...byChange, ...ofSymbols, rows: symbols, columns: [...identity, ...sizeColumns(), ...heat],
    },
    Files: {
      about: "The sum of each file’s symbols. A function that several files define counts for one of them.",
      ...byChange, rows: sizeRows(report.sizes.files), columns: [name("File"), ...sizeColumns()], choose: (row) => search(row.name),
    },
    Sections: {
      about: "All that counts as text or data.",
      ...byChange, rows: sizeRows(report.sizes.sections), columns: [name("Section"), ...sizeColumns()],
    },
    Regressions: {
      about: "Symbols that grew. “Absorbed” is the stock size of the callees that the logs show inlined here, and that are gone.",
      ...ofSymbols, rows: report.regressions.map(([row]) => symbols[row]), sortBy: "Net", descending: true,
      columns: [...identity, ...sizeColumns(false), ...absorbed],
    },
  };
}

function decisionView(choose) {
  const driver = ({ policy, attribution }) => report.features[policy][0][attribution?.[2]] ?? "";
  return {
    about: "A score is the log-odds of inlining, or the bytes that merge or tune expects to save. Search for “against” to see where stock or the plain rule would differ.",
    rows: decisions,
    texts: (it) => [it.host, it.object, it.module, placeOf(it), it.policy, it.action, it.by, driver(it), it.taken === it.usual ? "" : "against"],
    choose: (decision) => choose(decision.symbol, decision),
    columns: [
      { title: "Line", key: (it) => `${fileName(it.file || it.module)}:${String(it.line).padStart(9)}`, cell: placeOf, width: "15%" },
      { title: "Function", key: (it) => it.host, cell: (it) => nameText(it.host || "(whole module)"), class: "name", width: "20%" },
      { title: "Decision", key: (it) => `${it.policy} ${it.action} ${it.object}`, cell: (it) => [tag(it.policy), deed(it)] },
      { title: "By", key: (it) => it.by, width: "9%" },
      numberColumn("Score", (it) => it.score, decimal),
      { title: "Main feature", key: (it) => driver(it) || null, class: "name", width: "17%" },
    ],
  };
}

function adviceView() {
  const place = ({ at, module }) => placeOf({ ...at, module });
  return {
    about: "openmp changed or left each parallel region. device and numa only advise.",
    rows: report.advice,
    texts: (it) => [it.policy, it.function, it.module, place(it), it.text],
    columns: [
      { title: "Line", key: place, width: "15%" },
      { title: "Function", key: (it) => it.function, class: "name", width: "20%" },
      { title: "Advice", key: (it) => `${it.policy} ${it.text}`, cell: (it) => [tag(it.policy), it.text], class: "prose" },
    ],
  };
}
