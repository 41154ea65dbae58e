// A list of series to search and sort, flat or as a tree. Only the rows that are shown are made.

const MORE_ROWS = 100;
// Letters that Unicode does not split into a plain one and an accent.
const PLAIN_LETTERS = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ" };

function folded(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[^\x00-\x7f]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

// The number that a cell starts with, or NaN.
function numberOf(cell) {
  return parseFloat(cell.replaceAll(",", "").replace("∞", "Infinity"));
}

// For a series that has no number, which goes last either way.
function compared(a, b, sign) {
  return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

class List {
  constructor(root, rows, charts) {
    Object.assign(this, { rows, charts });
    this.search = root.querySelector("[type=search]");
    this.asTree = root.querySelector("[type=checkbox]");
    this.body = root.querySelector("tbody");
    this.status = root.querySelector("output");
    this.headings = [...root.querySelectorAll("thead th")];
    this.firstRows = this.body.rows.length;
    this.order = rows.names.map((_, series) => series);
    this.folded = rows.names.map(folded);
    this.opened = new Map(); // from a series to the row of its chart
    this.expanded = new Set(this.order.filter((series) => rows.tree?.parents[series] === -1));
    this.lengths = new Map(); // how many rows each run of them shows, where that is more than at first

    this.headings.forEach((heading, column) => (heading.onclick = () => this.sort(column)));
    this.search.oninput = () => {
      this.lengths.clear();
      this.show();
    };
    if (this.asTree) this.asTree.onchange = () => this.show();
    root.querySelectorAll(".scripted").forEach((part) => (part.hidden = false));
    this.show();
  }

  sort(column) {
    const heading = this.headings[column];
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : column > 0;
    const sign = descending ? -1 : 1;
    this.headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const { names, columns, tieBreaker } = this.rows;
    if (column === 0) {
      const byName = new Intl.Collator(undefined, { numeric: true }).compare;
      this.order.sort((a, b) => sign * byName(names[a], names[b]));
    } else {
      const keys = columns[column - 1].map(numberOf);
      const ties = columns[tieBreaker].map(numberOf);
      // Among equally bad series the largest error comes first, whichever way is bad.
      const tieSign = (series) => (Number.isFinite(keys[series]) ? sign : -1);
      this.order.sort((a, b) => compared(keys[a], keys[b], sign) || compared(ties[a], ties[b], tieSign(a)) || a - b);
    }
    this.show();
  }

  show() {
    const wanted = this.search.value.trim();
    const words = folded(wanted).split(/\s+/);
    const found = this.order.filter((series) => words.every((word) => this.folded[series].includes(word)));
    const focused = document.activeElement?.dataset?.key;
    const count = found.length.toLocaleString("en");
    if (this.asTree?.checked && !wanted) {
      this.children = grouped(this.order, (series) => this.rows.tree.parents[series]);
      this.body.replaceChildren(...this.branches(-1, 0));
      this.status.value = `${count} series and subtotals.`;
    } else {
      this.body.replaceChildren(...this.run("found", found, 0, (series) => this.row(series, this.rows.names[series])));
      const shown = Math.min(this.lengths.get("found") ?? this.firstRows, found.length).toLocaleString("en");
      this.status.value = found.length ? `Showing ${shown} of ${count} series.` : `No series matches “${wanted}”.`;
    }
    if (focused) this.body.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
  }

  // A parent's children. Where it is split in several ways, each way has a heading, since each adds up to it.
  branches(parent, depth) {
    const { labels, splits, splitNames } = this.rows.tree;
    const bySplit = [...grouped(this.children.get(parent), (series) => splits[series])];
    bySplit.sort(([a], [b]) => a - b);
    return bySplit.flatMap(([split, children]) => {
      const rows = this.run(`${parent}-${split}`, children, depth, (series) => {
        const own = this.row(series, labels[series], depth, this.twisty(series));
        return this.expanded.has(series) && this.children.has(series) ? [...own, ...this.branches(series, depth + 1)] : own;
      });
      return bySplit.length > 1 ? [this.across("split", depth, `By ${splitNames[split]}`), ...rows] : rows;
    });
  }

  twisty(series) {
    if (!this.children.has(series)) return element("span", { className: "twisty" });
    const button = this.button(`parts-${series}`, "", () => this.expanded.delete(series) || this.expanded.add(series));
    button.className = "twisty";
    button.setAttribute("aria-label", `Parts of ${this.rows.names[series]}`);
    button.setAttribute("aria-expanded", this.expanded.has(series));
    return button;
  }

  // The rows of the first few of these series, and a way to more.
  run(key, series, depth, rowsOf) {
    const length = this.lengths.get(key) ?? this.firstRows;
    const rows = series.slice(0, length).flatMap(rowsOf);
    if (series.length <= length) return rows;
    const more = this.button(`more-${key}`, "Show more", () => this.lengths.set(key, length + MORE_ROWS));
    return [...rows, this.across("more", depth, more, ` (${(series.length - length).toLocaleString("en")} left)`)];
  }

  // A series' row, and that of its chart if it is open.
  row(series, label, depth = 0, twisty = "") {
    const { names, columns, flags } = this.rows;
    const cell = element("th", { scope: "row", title: names[series] }, twisty);
    cell.style.setProperty("--depth", depth);
    if (this.charts.has(series)) {
      const name = this.button(`chart-${series}`, label, () => this.opened.delete(series) || this.open(series));
      name.className = "name";
      name.setAttribute("aria-expanded", this.opened.has(series));
      cell.append(name);
      cell.prepend(this.charts.sparkline(series));
    } else {
      cell.append(label);
    }
    if (flags[series]) cell.append(element("mark", {}, flags[series]));
    const row = element("tr", { className: "series" }, cell, ...columns.map((cells) => element("td", {}, cells[series])));
    return this.opened.has(series) ? [row, this.opened.get(series)] : [row];
  }

  open(series) {
    this.opened.set(series, this.across("detail", 0, this.charts.figure(series, this.rows.names[series])));
  }

  across(className, depth, ...content) {
    const cell = element("td", { colSpan: this.headings.length }, ...content);
    cell.style.setProperty("--depth", depth);
    return element("tr", { className }, cell);
  }

  // Rows are made anew after a click, and the key is how the focus finds its way back.
  button(key, label, change) {
    const button = element("button", {}, label);
    button.dataset.key = key;
    button.onclick = () => {
      change();
      this.show();
    };
    return button;
  }
}

document.querySelectorAll(".listing").forEach(async (root) => {
  const [rows, layout, values] = await Promise.all(["rows", "layout", "values"].map((name) => inflated(root.dataset[name])));
  const bytes = new Uint8Array(await values.arrayBuffer());
  new List(root, await rows.json(), new Charts(await layout.json(), bytes, root.querySelector("template")));
});
