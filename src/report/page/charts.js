// Each kind of chart draws into `holder`, at `width` pixels. base/chart.h says what they show.
const MOST_BARS = 30,
  FEW_POINTS = 16;

// Runs of neighbouring indices that pass the test, so that a line breaks at a gap.
function runsOf(count, test) {
  const runs = [[]];
  for (let i = 0; i < count; i++) test(i) ? runs.at(-1).push(i) : runs.push([]);
  return runs.filter((run) => run.length);
}

function drawSeries(group, points, xs, y, steps) {
  const trace = (run, pick) =>
    run.flatMap((i, place) => {
      const corner = steps && place ? [[xs[i], y(pick(points[i - 1]))]] : [];
      return [...corner, [xs[i], y(pick(points[i]))]];
    });
  const runs = (test) => runsOf(xs.length, (i) => xs[i] !== null && test(points[i]));
  for (const run of runs(isBounded)) {
    const outline = [...trace(run, (p) => p[1]), ...trace(run, (p) => p[2]).reverse()];
    const lone = run.length === 1;
    add(group, "polygon", { points: outline.join(" "), class: lone ? "line" : "band" });
  }
  for (const run of runs((point) => middle(point) !== null)) {
    const corners = trace(run, middle);
    add(group, "polyline", { points: corners.join(" "), class: "line" });
    if (run.length === 1 || (xs.length <= FEW_POINTS && !steps))
      for (const [cx, cy] of corners) add(group, "circle", { cx, cy, r: 3, class: "solid" });
  }
}

// Shows the numbers of the point nearest to the pointer.
function addReadout(holder, svg, chart, xs, top, bottom) {
  const guide = rule(svg, 0, top, 0, bottom, "guide");
  const box = add(holder, "div", { class: "readout" });
  const show = (shown) => [guide, box].forEach((part) => part.toggleAttribute("hidden", !shown));
  show(false);
  svg.onpointerleave = () => show(false);
  svg.onpointermove = svg.onpointerdown = ({ clientX }) => {
    const { left, width } = svg.getBoundingClientRect();
    const distances = xs.map((x) => (x === null ? Infinity : Math.abs(x - clientX + left)));
    const i = distances.indexOf(Math.min(...distances));
    const lines = [chart.x, ...chart.y].map(
      ({ name, points }) => `${name}: ${described(points[i])}`,
    );
    box.textContent = lines.join("\n");
    box.style.cssText = xs[i] > width / 2 ? "left: 0" : "right: 0";
    guide.setAttribute("transform", `translate(${xs[i]})`);
    show(true);
  };
}

function lines(holder, chart, width) {
  const named = chart.x.points.some((point) => typeof point === "string");
  const places = chart.x.points.map((point, i) => (named ? i : middle(point)));
  const across = numbersIn([places, chart.mark && !named ? chart.start : null]);
  const up = numbersIn(chart.y.flatMap(({ points }) => points));
  if (!across.length || !up.length) return add(holder, "small", {}, "There is nothing to draw.");
  const both = chart.diagonal ? [0, ...across, ...up] : null;
  const height = Math.min(Math.max(width * 0.72, 220), 280),
    top = 26,
    bottom = height - 40;
  const yAxis = linearAxis(both ?? up, 5);
  const left = widest(yAxis.ticks.map(yAxis.text)) + 10,
    right = width - 12;
  const wanted = Math.min(Math.max(Math.floor((right - left) / 56), 3), chart.diagonal ? 5 : 10);
  const xAxis = named
    ? namedAxis(
        chart.x.points.map((point) => readable(point)),
        right - left,
      )
    : (chart.logarithmic ? logarithmicAxis : linearAxis)(both ?? across, wanted);
  const x = (value) => left + xAxis.share(value) * (right - left);
  const y = (value) => bottom - yAxis.share(value) * (bottom - top);

  addLegend(holder, chart.y);
  const svg = canvasIn(holder, width, height);
  for (const tick of yAxis.ticks) {
    rule(svg, left, y(tick), right, y(tick), "grid");
    label(svg, left - 8, y(tick), yAxis.text(tick), "end");
  }
  for (const tick of xAxis.ticks) label(svg, x(tick), bottom + 14, xAxis.text(tick), "middle");
  const yTitle = chart.yTitle ?? (chart.y.length === 1 ? chart.y[0].name : "");
  label(svg, 0, 8, shortened(yTitle, width));
  label(svg, (left + right) / 2, height - 7, shortened(chart.x.name, right - left), "middle");
  if (both) rule(svg, x(0), y(0), x(Math.max(...both)), y(Math.max(...both)), "guide");
  const xs = places.map((place) => (place === null ? null : x(place)));
  chart.y.forEach(({ points }, i) =>
    drawSeries(add(svg, "g", { class: `series${i}` }), points, xs, y, chart.steps),
  );
  if ((chart.mark || chart.slides) && chart.start !== null && Number.isFinite(x(chart.start))) {
    const at = x(chart.start),
      flipped = at > width / 2;
    rule(svg, at, top, at, bottom, "guide mark");
    label(
      svg,
      at + (flipped ? -5 : 5),
      top + 9,
      chart.mark ?? "",
      flipped ? "end" : "start",
      "strong",
    );
  }
  addReadout(holder, svg, chart, xs, top, bottom);
}

// Rows of bars, named on the left; or above, where the names are long. A row has a name and bars,
// each of which has `from`, `to`, a text, a series and perhaps bounds.
function drawRows(holder, rows, width) {
  const bars = rows.flatMap((row) => row.bars);
  const ends = numbersIn(bars.map((bar) => [bar.from, bar.to, ...(bar.bounds ?? [])]));
  const least = Math.min(...ends),
    span = Math.max(...ends) - least || 1;
  const nameWidth = widest(rows.map((row) => row.name)),
    stacked = nameWidth > width * 0.45;
  const left = stacked ? 0 : nameWidth + 10;
  const right = width - widest(bars.map((bar) => bar.text)) - 12;
  const x = (value) => left + ((value - least) / span) * (right - left);
  const above = stacked ? 17 : 0,
    rowHeight = above + 17 * rows[0].bars.length + 6;
  const svg = canvasIn(holder, width, rows.length * rowHeight);
  rows.forEach(({ name, bars }, row) => {
    const group = add(svg, "g"),
      top = row * rowHeight;
    add(group, "title", {}, [name, ...bars.map((bar) => bar.full ?? bar.text)].join("\n"));
    if (stacked) label(group, 0, top + 8, shortened(name, width), "start", "strong");
    else label(group, left - 10, top + rowHeight / 2 - 3, name, "end", "strong");
    bars.forEach(({ from, to, text, series, bounds }, i) => {
      const y = top + above + 17 * i,
        [start, end] = [x(from), x(to)].sort((a, b) => a - b);
      const look = series === null ? "solid" : `solid series${series}`;
      add(group, "rect", {
        x: start,
        y: y + 1,
        width: Math.max(end - start, 2),
        height: 15,
        rx: 2,
        class: look,
      });
      if (bounds) rule(group, x(bounds[0]), y + 8.5, x(bounds[1]), y + 8.5, "whisker");
      label(group, Math.max(end, bounds ? x(bounds[1]) : 0) + 8, y + 8.5, text);
    });
  });
}

function bars(holder, chart, width) {
  const rows = chart.x.points.slice(0, MOST_BARS).map((name, row) => ({
    name: readable(middle(name)),
    bars: chart.y.map(({ points }, series) => {
      const point = points[row],
        bounds = isBounded(point) ? point.slice(1) : null;
      return {
        from: 0,
        to: middle(point) ?? 0,
        text: readable(middle(point)),
        full: described(point),
        series,
        bounds,
      };
    }),
  }));
  addLegend(holder, chart.y);
  drawRows(holder, rows, width);
  const more = chart.x.points.length - rows.length;
  const measure = chart.yTitle ?? (chart.y.length === 1 ? chart.y[0].name : "");
  add(
    holder,
    "small",
    {},
    [measure, more ? `${more} more are not drawn` : ""].filter(Boolean).join("; "),
  );
}

function waterfall(holder, chart, width) {
  const steps = chart.x.points.map((name, i) => [
    readable(name),
    middle(chart.y[0].points[i]) ?? 0,
  ]);
  const rest = steps.splice(MOST_BARS);
  if (rest.length)
    steps.push([`${rest.length} more`, rest.reduce((sum, [, size]) => sum + size, 0)]);
  let total = chart.start ?? 0;
  const level = (name) => ({
    name,
    bars: [{ from: total, to: total, text: readable(total), series: null }],
  });
  const rows = [level("start")];
  for (const [name, size] of steps) {
    const text = (size > 0 ? "+" : "") + readable(size, 3);
    rows.push({
      name,
      bars: [{ from: total, to: (total += size), text, series: size > 0 ? 1 : 0 }],
    });
  }
  drawRows(holder, [...rows, level(chart.yTitle ?? "total")], width);
}

function heatMap(holder, chart, width) {
  const places = [chart.x, chart.y[0]].map(({ points }) => points.map(middle));
  const [columns, rows] = places.map((list) => [...new Set(list)]);
  if (rows.every(Number.isFinite)) rows.sort((a, b) => b - a);
  const values = chart.y[1].points.map(middle),
    numbers = numbersIn(values);
  const least = Math.min(...numbers),
    most = Math.max(...numbers),
    signed = least < 0 && most > 0;
  const strength = (value) =>
    signed ? Math.abs(value) / Math.max(most, -least) : (value - least) / (most - least || 1);
  const left = Math.min(widest(rows.map((row) => readable(row))), width * 0.3) + 10,
    top = 20;
  const across = Math.min((width - left) / columns.length, 110);
  const down = Math.min(Math.max(320 / rows.length, Math.min(15, 600 / rows.length)), 40);
  const bottom = top + down * rows.length,
    length = across * columns.length;
  const svg = canvasIn(holder, width, bottom + 40);
  const labelled = down >= 15 && widest(numbers.map((value) => readable(value, 3))) < across - 4;
  values.forEach((value, i) => {
    if (value === null) return;
    const x = left + across * columns.indexOf(places[0][i]),
      y = top + down * rows.indexOf(places[1][i]);
    const cell = add(svg, "g", { class: `series${signed && value > 0 ? 1 : 0}` });
    const opacity = 0.06 + 0.94 * strength(value),
      text = readable(value, 3);
    add(
      cell,
      "title",
      {},
      [chart.x, ...chart.y].map((s) => `${s.name}: ${described(s.points[i])}`).join("\n"),
    );
    add(cell, "rect", { x, y, width: across * 0.98, height: down * 0.96, opacity, class: "solid" });
    if (value && labelled)
      label(
        cell,
        x + across / 2,
        y + down / 2,
        text,
        "middle",
        opacity > 0.6 ? "inverse" : "strong",
      );
  });
  for (const i of everyFew([...rows.keys()], Math.floor((bottom - top) / 14)))
    label(svg, left - 8, top + down * (i + 0.5), shortened(readable(rows[i]), left - 9), "end");
  const xAxis = namedAxis(
    columns.map((column) => readable(column)),
    length,
  );
  for (const i of xAxis.ticks)
    label(svg, left + xAxis.share(i) * length, bottom + 12, xAxis.text(i), "middle");
  label(svg, 0, 8, shortened(chart.y[0].name, width));
  label(svg, left + length / 2, bottom + 32, shortened(chart.x.name, length), "middle");
  add(
    holder,
    "small",
    {},
    `Colour: ${chart.y[1].name}, from ${readable(least)} to ${readable(most)}`,
  );
}
