// Unpacks what mod.rs packed.

const [report, symbols, decisions] = (([overview, texts, symbolRows, decisionRows]) => {
  const symbol = ([[name, mangled, file], kind, stages, heat]) => ({
    name: texts[name],
    mangled: texts[mangled],
    file: texts[file],
    kind,
    heat: heat && heat[0] / 100,
    heatBy: heat && texts[heat[1]],
    stock: stages[0],
    auspex: stages.at(-1),
    byPolicy: stages.slice(1).map((bytes, step) => bytes - stages[step]),
    decisions: [],
  });
  const symbols = symbolRows.map(symbol);
  for (const [row, absorbed] of overview.regressions) symbols[row].absorbed = absorbed;

  const decision = ([words, row, line, taken, usual, score, measured, attribution]) => {
    const [policy, action, object, host, module, file, code, by] = words.map((it) => texts[it]);
    const unpacked = {
      policy, action, object, host, module, file, line, code, by, measured, attribution,
      taken: taken === 1,
      usual: usual === 1,
      score: score === null ? null : score / 100,
      symbol: symbols[row],
    };
    unpacked.symbol?.decisions.push(unpacked);
    return unpacked;
  };
  return [overview, symbols, decisionRows.map(decision)];
})(JSON.parse(byId("data").textContent));

const change = (row) => row.auspex - row.stock;
const policies = report.sizes?.policies.length > 1 ? report.sizes.policies : [];

function sizeRow(name, bytes) {
  return { name, stock: bytes.baseline_bytes, auspex: bytes.auspex_bytes, byPolicy: bytes.by_policy };
}

const sizeRows = (map) => Object.entries(map).map(([name, bytes]) => sizeRow(name, bytes));

function attributionOf({ policy, attribution }) {
  if (!attribution) return null;
  const [names, descriptions] = report.features[policy];
  const drivers = [];
  for (let at = 2; at < attribution.length; at += 4) {
    const [feature, value, typical, effect] = attribution.slice(at, at + 4);
    drivers.push({ name: names[feature], about: descriptions[feature], value, typical, effect: effect / 100 });
  }
  return { typical: attribution[0] / 100, others: attribution[1] / 100, drivers };
}
