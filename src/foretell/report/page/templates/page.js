"use strict";
// The page can be read without scripts. This one adds values on hover.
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
