// Draws the figures that the server made, in the page's own colours. A click opens the calls behind a point.
"use strict";

function themeColour(name) {
  // A custom property may hold light-dark(), which only a real element resolves.
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function draw(element, figure) {
  const { data, layout } = structuredClone(figure);
  for (const trace of data) {
    const color = themeColour(trace.meta);
    trace.marker = { ...trace.marker, color, size: 5 };
    trace.line = { width: 2, ...trace.line, color };
  }
  layout.paper_bgcolor = layout.plot_bgcolor = "rgba(0,0,0,0)";
  layout.font = { family: getComputedStyle(document.body).fontFamily, size: 11, color: themeColour("muted") };
  layout.hoverlabel = { bgcolor: themeColour("surface"), bordercolor: themeColour("edge") };
  layout.yaxis.gridcolor = themeColour("line");
  return Plotly.react(element, data, layout, { displayModeBar: false, responsive: true });
}

for (const element of document.querySelectorAll(".chart")) {
  const figure = JSON.parse(element.querySelector("script").textContent);
  draw(element, figure).then(() =>
    element.on("plotly_click", ({ points, event }) => {
      // The hover covers every trace of a slot, so the one nearest to the pointer is the one meant.
      const y = event.clientY - element.getBoundingClientRect().top;
      const distance = ({ bbox }) => (bbox ? Math.max(bbox.y0 - y, y - bbox.y1, 0) : 0);
      location.assign(points.reduce((a, b) => (distance(b) < distance(a) ? b : a)).customdata);
    }),
  );
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(element, figure));
}
