// Puts the page together.

function showHeadline(total) {
  const bytes = change(total), share = Math.abs((100 * bytes) / Math.max(total.stock, 1)).toFixed(2);
  fill(
    byId("headline"),
    make("strong", { class: direction(bytes) }, bytes ? `${share}% ${direction(bytes)}` : "The same size"),
    `${count(total.stock)} → ${count(total.auspex)} bytes of text and data`,
  );
}

function showExplorer() {
  const search = byId("search"), tables = new Map();
  const treemap = report.sizes && new Treemap(byId("treemap"), symbols, (symbol) => {
    choose(symbol);
    tables.get(open).draw();
  });
  const views = {
    ...(report.sizes && sizeViews(choose, (symbol) => symbol === treemap.chosen, searchSymbols)),
    ...(report.rival?.wins.length && { [`Where ${report.rival.name} wins`]: rivalView() }),
    ...(decisions.length && { Decisions: decisionView(choose) }),
    ...(report.advice.length && { Advice: adviceView() }),
  };
  let [open] = Object.keys(views);

  function choose(symbol, decision) {
    showDetails(symbol, decision);
    treemap.chosen = symbol;
    treemap.draw();
  }

  function searchSymbols(text) {
    search.value = text;
    open = "Symbols";
    search.oninput();
  }

  function showTable(name) {
    open = name;
    if (!tables.has(name)) tables.set(name, new Table(views[name]));
    for (const button of byId("tabs").children) button.ariaPressed = button.value === name;
    fill(byId("about"), views[name].about);
    fill(byId("table"), tables.get(name).show(matcher(search.value)));
  }

  byId("explorer").hidden = !open;
  byId("map").hidden = byId("details").hidden = !symbols.length;
  if (!open) return;
  const tab = ([name, { rows }]) =>
    make("button", { value: name, click: () => showTable(name) }, name, make("small", {}, count(rows.length)));
  fill(byId("tabs"), Object.entries(views).map(tab));
  search.oninput = () => {
    showTable(open);
    if (!treemap) return;
    treemap.matches = matcher(search.value);
    treemap.draw();
  };
  // The panel opens on the largest change that there is something to say about.
  const interest = (symbol) => Math.abs(change(symbol)) * (symbol.auspex && symbol.decisions.length ? 1 : 1e-6);
  if (symbols.length) choose(symbols.reduce((best, next) => (interest(next) > interest(best) ? next : best)));
  showTable(open);
}

fill(byId("subject"), report.subject);
fill(byId("alerts"), report.exceeded.map((limit) => make("p", {}, `Failed: ${limit}`)));
if (report.sizes) {
  const total = sizeRow("All", report.sizes.total);
  fill(byId("builds"), buildsCard());
  if (report.images.length > 1) {
    showHeadline(total);
    fill(byId("cards"), summaryCards(total));
  }
}
showExplorer();
fill(byId("training"), report.training.map(learningCurve));
fill(byId("notes"), [
  ...report.options,
  ...report.notes,
  ...Object.entries(report.skipped).map(([file, reason]) => `Left out of both builds: ${file}: ${reason}`),
  ...(decisions.some((decision) => decision.attribution) ? [report.method] : []),
].map((note) => make("p", {}, note)));
