// Draws each chart, again whenever its width changes, and makes the sliders work.
const kinds = { lines, bars, waterfall, heatMap };
const charts = new Map();

function draw(holder) {
  const chart = charts.get(holder);
  chart.width = holder.clientWidth;
  holder.replaceChildren();
  if (chart.width) kinds[chart.kind](holder, chart, chart.width);
}

const resized = new ResizeObserver((entries) => {
  const stale = entries.filter(({ target }) => target.clientWidth !== charts.get(target).width);
  requestAnimationFrame(() => stale.forEach(({ target }) => draw(target)));
});

for (const holder of document.querySelectorAll("[data-chart]")) {
  charts.set(holder, JSON.parse(holder.dataset.chart));
  draw(holder);
  resized.observe(holder);
}

for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input"),
    stops = slider.querySelectorAll(".stop");
  input.oninput = () => {
    const { at } = stops[input.value].dataset;
    stops.forEach((stop, i) => (stop.hidden = i !== input.valueAsNumber));
    input.setAttribute("aria-valuetext", at);
    for (const [holder, chart] of charts) {
      if (!chart.slides || !slider.parentNode.contains(holder)) continue;
      chart.start = Number(at);
      draw(holder);
    }
  };
  input.oninput();
}

// A notebook holds the page in a frame, and asks how tall that should be.
addEventListener("message", ({ data, source }) => {
  if (data !== "height?" || source !== parent) return;
  const answer = () => parent.postMessage(document.body.offsetHeight, "*");
  new ResizeObserver(answer).observe(document.body);
  answer();
});
