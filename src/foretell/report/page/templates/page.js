"use strict";
// The page is whole without this script, which adds values on hover and a list that can be searched and sorted.
// Whatever came from the data is put in as text, never as markup.

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const rule = element("div", { className: "rule" });
const tip = element("div", { className: "tip", role: "tooltip" });

function hover(event) {
  const plot = event.target.closest(".plot");
  const readings = plot && (plot.readings ??= JSON.parse(plot.dataset.readings));
  if (!readings?.at.length) {
    rule.remove();
    tip.remove();
    return;
  }
  const { at, names, rows } = readings;
  const box = plot.getBoundingClientRect();
  const share = (event.clientX - box.left) / box.width;
  const nearest = at.reduce((best, x, index) => (Math.abs(x - share) < Math.abs(at[best] - share) ? index : best), 0);
  const lines = rows
    .filter(([, values]) => values[nearest])
    .map(([name, values]) => element("div", {}, element("span", {}, name), element("b", {}, values[nearest])));
  tip.replaceChildren(element("b", {}, names[nearest]), ...lines);
  plot.append(rule, tip);
  const x = at[nearest] * box.width;
  rule.style.left = `${x}px`;
  const left = x > box.width / 2 ? x - tip.offsetWidth - 10 : x + 10;
  tip.style.left = `${Math.max(Math.min(left, box.width - tip.offsetWidth), 4 - box.left)}px`;
}
document.addEventListener("pointermove", hover);
document.addEventListener("pointerdown", hover);

// Letters from a to z are heights and a dot is a gap. A hyphen stands between the past and the forecast.
function sparkline(code) {
  const [past, ahead] = code.split("-");
  const step = 110 / (past.length + ahead.length);
  const path = (letters, start, colour) => {
    const points = [...letters].map((letter, index) => {
      const move = index === 0 || letters[index - 1] === "." ? "M" : "L";
      return letter === "." ? "" : `${move}${(start + index) * step + 1} ${19 - 0.7 * (letter.charCodeAt() - 97)}`;
    });
    return `<path d="${points.join("")}" fill="none" stroke="${colour}" stroke-width="1.3"/>`;
  };
  const lines = path(past, 0, "#8a949e") + path(past.at(-1) + ahead, past.length - 1, "#0072b2");
  return element("span", { innerHTML: `<svg width="112" height="20" aria-hidden="true">${lines}</svg>` });
}

function explore(listing) {
  const PAGE = 20;
  const [search, body, count, more] = ["input", "tbody", "output", ".more"].map((part) => listing.querySelector(part));
  const headings = [...listing.querySelectorAll("thead th")];
  const charts = listing.querySelectorAll("template");
  const series = [...body.rows].map((row, index) => ({ row, name: row.cells[0].textContent, charts: charts[index] }));
  let most = PAGE;

  function dress(each) {
    const { row, name, charts } = each;
    const button = element("button", { ariaExpanded: "false" }, name);
    const flag = row.dataset.flag ? element("mark", {}, row.dataset.flag) : "";
    row.cells[0].replaceChildren(sparkline(row.dataset.spark), charts ? button : name, flag);
    row.hidden = false;
    button.onclick = () => {
      const blocks = element("div", { className: "blocks" }, charts.content.cloneNode(true));
      const cell = element("td", { colSpan: row.cells.length }, blocks);
      each.detail?.remove();
      each.detail = each.detail ? undefined : element("tr", { className: "detail" }, cell);
      if (each.detail) row.after(each.detail);
      button.ariaExpanded = String(Boolean(each.detail));
    };
    each.dressed = true;
  }

  function show() {
    const wanted = search.value.trim().toLowerCase();
    const found = series.filter(({ name }) => name.toLowerCase().includes(wanted));
    const shown = found.slice(0, most);
    shown.filter((each) => !each.dressed).forEach(dress);
    body.replaceChildren(...shown.flatMap(({ row, detail }) => (detail ? [row, detail] : [row])));
    count.value = `Showing ${shown.length.toLocaleString("en")} of ${found.length.toLocaleString("en")} series.`;
    more.hidden = shown.length === found.length;
  }

  function sort(heading, column) {
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : column > 0;
    headings.forEach((each) => (each.ariaSort = null));
    heading.ariaSort = descending ? "descending" : "ascending";
    const sign = descending ? -1 : 1;
    const byName = new Intl.Collator(undefined, { numeric: true }).compare;
    series.forEach((each) => (each.key = parseFloat(each.row.cells[column].textContent.replaceAll(",", ""))));
    // A series without the number goes last either way.
    const byNumber = (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0;
    series.sort(column ? byNumber : (a, b) => sign * byName(a.name, b.name));
    show();
  }

  headings.forEach((heading, column) => (heading.onclick = () => sort(heading, column)));
  search.oninput = () => {
    most = PAGE;
    show();
  };
  more.onclick = () => {
    most += 5 * PAGE;
    show();
  };
  listing.querySelectorAll(".scripted").forEach((part) => (part.hidden = false));
  show();
}
document.querySelectorAll(".listing").forEach(explore);
