// Whole builds side by side, and the lines that adopt Auspex's.

function buildsCard() {
  const figure = (bytes) => make("td", { class: "number" }, bytes === null || bytes === undefined ? "" : count(bytes));
  const row = ({ build, fits, flash_bytes, ram_bytes, stack, compressed_bytes }) => make(
    "tr", { title: stack?.path.join(" > ") },
    make("td", {}, build, !fits && tag("does not fit")),
    [flash_bytes, ram_bytes, stack?.bytes, compressed_bytes].map(figure),
  );
  const titles = ["Flash", "RAM", "Stack", "Compressed"].map((title) => make("th", { class: "number" }, title));
  const gaps = report.images.at(-1).stack?.not_counted.map((gap) => gap.replaceAll("_", " ")) ?? [];
  return make(
    "section", { class: "card" },
    report.verdict && make("p", {}, make("strong", {}, report.verdict)),
    make("table", {}, make("thead", {}, make("tr", {}, make("th", {}, "Build"), titles)), make("tbody", {}, report.images.map(row))),
    gaps.length > 0 && make("p", { class: "hint" }, `The stack can be deeper, as these are not counted: ${gaps.join(", ")}.`),
    report.adopt.length > 0 && make("p", { class: "hint" }, "To adopt this build:"),
    report.adopt.map((line) => make("div", {}, make("code", {}, line))),
  );
}

function rivalView() {
  return {
    about: "Symbols that the build's own compiler makes smaller, or does without. Inlining moves bytes between them.",
    rows: report.rival.wins, texts: (row) => [row.name, row.file], sortBy: "Change", descending: true,
    columns: [
      { title: "Symbol", key: (row) => row.name, class: "name", cell: (row) => nameText(row.name) },
      { title: "File", key: (row) => fileName(row.file), width: "16%" },
      numberColumn("Its bytes", (row) => row.own_bytes),
      numberColumn("Auspex", (row) => row.auspex_bytes),
      numberColumn("Change", (row) => row.auspex_bytes - row.own_bytes, changeText),
    ],
  };
}
