// The charts that open from a list, unpacked as packing.py packed them. Their axes, styles and words come ready-made.

async function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// One chart's part of an array of whole numbers: a row of points for each layer.
function unpacked(bytes, { start, width, shape: [layers, charts, points] }, chart) {
  const rows = [];
  for (let layer = 0; layer < layers; layer++) {
    const row = [];
    let sum = 0;
    for (let point = 0; point < points; point++) {
      const first = start + (layer * charts + chart) * points + point;
      let code = 0;
      for (let byte = width - 1; byte >= 0; byte--) code = code * 256 + bytes[first + byte * layers * charts * points];
      sum += code % 2 ? -(code + 1) / 2 : code / 2;
      row.push(sum + (layer ? rows[layer - 1][point] : 0));
    }
    rows.push(row);
  }
  return rows;
}

function svgElement(name, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return made;
}

// The runs of points between gaps.
function pieces(points) {
  const runs = [[]];
  for (const point of points) {
    if (point.values.some(Number.isNaN)) runs.push([]);
    else runs.at(-1).push(point);
  }
  return runs.filter((run) => run.length);
}

class Charts {
  constructor(layout, bytes, stencil) {
    Object.assign(this, { layout, bytes, stencil });
  }

  has(chart) {
    return chart < this.layout.count;
  }

  // Each of the layout's marks with its points, which have a value for a line or a dot and two for a band.
  marks(chart) {
    const { groups, marks, ticks } = this.layout;
    const arrays = groups.map((group) =>
      Object.fromEntries(Object.entries(group).map(([name, array]) => [name, unpacked(this.bytes, array, chart)])),
    );
    return marks.map((mark) => {
      const { ticks: [times], places, gaps, units } = arrays[mark.group];
      const points = times.map((time, at) => ({
        time,
        x: ticks[time],
        places: mark.layers.map((layer) => places[layer][at]),
        values: mark.layers.map((layer) => (gaps[layer][at] ? NaN : Number(`${units[layer][at]}e${places[layer][at]}`))),
      }));
      return { ...mark, points: points.filter(({ time }) => time >= 0) };
    });
  }

  axis(name, chart) {
    const { all, of } = this.layout[name];
    const [low, high, margin, svg] = all[of[chart]];
    return { low, high, margin, svg, share: (value) => (value - low) / (high - low) };
  }

  figure(chart, title) {
    const { captions, legend } = this.layout;
    const figure = this.stencil.content.firstElementChild.cloneNode(true);
    const caption = captions.all[captions.of[chart]];
    const marks = this.marks(chart);
    const across = this.axis("across", chart);
    const up = this.axis("up", chart);
    figure.querySelector("h3").textContent = title;
    figure.querySelector(".caption").textContent = caption;
    figure.querySelectorAll(".legend span").forEach((entry, index) => {
      entry.hidden = !pieces(marks[legend[index]].points).length;
    });

    const plot = figure.querySelector(".plot");
    const svg = plot.firstElementChild;
    const [xAxis, yAxis, ...shapes] = svg.children;
    plot.style.marginBottom = `${across.margin}px`;
    plot.style.marginLeft = `${up.margin}px`;
    svg.setAttribute("aria-label", `${title}. ${caption}`);
    xAxis.outerHTML = across.svg;
    yAxis.outerHTML = up.svg;
    const end = marks.find(({ label }) => label === "Actual").points.at(-1);
    marks.forEach((mark, index) => this.draw(shapes[index], mark, end, across, up));
    plot.readings = this.readings(legend.length ? legend.map((index) => marks[index]) : marks, across);
    return figure;
  }

  draw(shape, { kind, points, joined, radius }, end, across, up) {
    const { width, height, far, lone } = this.layout.drawing;
    const down = (value, least, most) => Math.min(Math.max((1 - up.share(value)) * height, least), most).toFixed(1);
    const at = (x, value) => `${(across.share(x) * width).toFixed(1)} ${down(value, -far, far)}`;
    const runs = pieces(joined ? [end, ...points] : points);
    if (kind === "Dots") {
      const dot = ({ x, values }) => ({ cx: `${100 * across.share(x)}%`, cy: down(values[0], 0, height), r: radius });
      shape.replaceChildren(...runs.flat().map((point) => svgElement("circle", dot(point))));
      return;
    }
    const line = (run) => `M${run.map(({ x, values }) => at(x, values[0])).join(" ")}h0`;
    const outline = (run) => {
      const half = (across.high - across.low) / lone;
      const wide = run.length > 1 ? run : [-half, half].map((shift) => ({ ...run[0], x: run[0].x + shift }));
      const highs = wide.map(({ x, values }) => at(x, values.at(-1)));
      const lows = wide.map(({ x, values }) => at(x, values[0])).reverse();
      return `M${[...highs, ...lows].join(" ")}Z`;
    };
    shape.querySelector("path").setAttribute("d", runs.map(kind === "Band" ? outline : line).join(""));
  }

  // As a chart that was drawn ahead has them, for hovering.
  readings(marks, across) {
    const seen = marks.map(({ points }) => pieces(points).flat());
    const times = [...new Set(marks.flatMap(({ points }) => points.map(({ time }) => time)))].sort((a, b) => a - b);
    const numbers = new Map(times.map((time, number) => [time, number]));
    const text = ({ values, places }) => values.map((value, end) => this.written(value, places[end])).join(" to ");
    return {
      at: times.map((time) => across.share(this.layout.ticks[time])),
      names: times.map((time) => this.layout.times[time]),
      rows: marks.map(({ label }, index) => [
        label,
        Object.fromEntries(seen[index].map((point) => [numbers.get(point.time), text(point)])),
      ]),
    };
  }

  written(value, place) {
    const [finest, beyond] = this.layout.plain;
    if (place < finest || place >= beyond) return value ? value.toExponential() : "0";
    const decimals = Math.max(-place, 0);
    return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  }

  // The chart's actual values and forecast, without axes.
  sparkline(chart) {
    const size = { width: 112, height: 20 };
    const colours = { Actual: "#8a949e", Forecast: "#0072b2" };
    const across = this.axis("across", chart);
    const up = this.axis("up", chart);
    const lines = this.marks(chart).filter(({ kind, label }) => kind === "Line" && label in colours);
    const tame = ({ values }) => Math.min(Math.max(values[0], up.low), up.high);
    const heights = lines.flatMap(({ points }) => pieces(points).flat().map(tame));
    const low = heights.reduce((least, each) => Math.min(least, each), Infinity);
    const high = heights.reduce((most, each) => Math.max(most, each), -Infinity);
    const share = (point) => (high > low ? (tame(point) - low) / (high - low) : 0.5);
    const at = (point) => `${1 + across.share(point.x) * (size.width - 2)} ${1 + (1 - share(point)) * (size.height - 2)}`;
    const svg = svgElement("svg", { ...size, class: "spark", "aria-hidden": true });
    for (const { label, points } of lines) {
      const d = pieces(points).map((run) => `M${run.map(at).join(" ")}h0`).join("");
      svg.append(svgElement("path", { d, stroke: colours[label] }));
    }
    return svg;
  }
}
