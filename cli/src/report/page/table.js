// A table that sorts and filters all of its rows, but makes elements only for those in view.

const ROWS_AT_A_TIME = 50;

// A column has a `title`, a `key` to sort by, and perhaps a `cell`, a `class` and a `width`.
class Table {
  constructor({ columns, rows, texts, sortBy, descending = false, choose, isChosen }) {
    Object.assign(this, { columns, rows, texts, descending, choose, isChosen });
    this.sorted = columns.find((column) => column.title === sortBy);
    this.element = make("div", {});
  }

  show(matches) {
    this.matches = matches;
    this.ordered ??= this.order();
    this.found = matches ? this.ordered.filter((row) => matches(this.texts(row))) : this.ordered;
    this.shown = ROWS_AT_A_TIME;
    return this.draw();
  }

  order() {
    if (!this.sorted) return this.rows;
    const keys = this.rows.map(this.sorted.key);
    const way = this.descending ? -1 : 1;
    // Rows without a value go last either way.
    const compare = (one, other) => {
      const left = keys[one], right = keys[other];
      if (left === right) return one - other;
      return left === null ? 1 : right === null ? -1 : left < right ? -way : way;
    };
    return keys.map((_, index) => index).sort(compare).map((index) => this.rows[index]);
  }

  sortBy(column) {
    this.descending = column === this.sorted ? !this.descending : column.class === "number";
    this.sorted = column;
    this.ordered = null;
    this.show(this.matches);
    this.element.querySelector("[aria-sort] button").focus();
  }

  draw() {
    const more = () => {
      this.shown += 4 * ROWS_AT_A_TIME;
      this.draw();
    };
    const left = this.found.length - this.shown;
    return fill(
      this.element,
      make(
        "table",
        {},
        make("thead", {}, make("tr", {}, this.columns.map((column) => this.heading(column)))),
        make("tbody", {}, this.found.slice(0, this.shown).map((row) => this.line(row))),
      ),
      left > 0 && make("button", { class: "more", click: more }, `Show more of ${count(this.found.length)}`),
      this.found.length === 0 && make("p", { class: "hint" }, this.matches ? "Nothing matches." : "None."),
    );
  }

  heading(column) {
    const way = column === this.sorted ? (this.descending ? "descending" : "ascending") : undefined;
    const attributes = {
      class: column.class === "number" ? "number" : undefined,
      style: { width: column.width ?? "auto" },
      "aria-sort": way,
    };
    return make("th", attributes, make("button", { click: () => this.sortBy(column) }, column.title));
  }

  line(row) {
    const cell = (column) => {
      const element = make("td", { class: column.class }, (column.cell ?? column.key)(row));
      if (column.class !== "number") element.title = element.textContent;
      return element;
    };
    const line = make("tr", {}, this.columns.map(cell));
    if (this.choose) {
      line.tabIndex = 0;
      line.classList.toggle("chosen", this.isChosen?.(row) ?? false);
      line.onclick = () => {
        this.element.querySelectorAll(".chosen").forEach((it) => it.classList.remove("chosen"));
        line.classList.add("chosen");
        this.choose(row);
      };
      line.onkeydown = (event) => event.key === "Enter" && line.click();
    }
    return line;
  }
}
