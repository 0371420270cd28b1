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

// Plotly's bundle knows only English, so its calendar comes from the browser's.
function registerLocale(language) {
  const names = (options, dates) => dates.map((date) => date.toLocaleDateString(language, options));
  const months = Array.from({ length: 12 }, (_, n) => new Date(2023, n, 1));
  const week = Array.from({ length: 7 }, (_, n) => new Date(2023, 0, 1 + n));
  const pattern = (options) =>
    new Intl.DateTimeFormat(language, options)
      .formatToParts(months[0])
      .map(({ type, value }) => ({ year: "%Y", month: /\d/.test(value) ? "%-m" : "%b", day: "%-d" })[type] ?? value)
      .join("");
  const [year, month, day] = ["numeric", "short", "numeric"];
  const format = {
    days: names({ weekday: "long" }, week),
    shortDays: names({ weekday: "short" }, week),
    months: names({ month: "long" }, months),
    shortMonths: names({ month }, months),
    year: pattern({ year }),
    month: pattern({ year, month }),
    dayMonth: pattern({ month, day }),
    dayMonthYear: pattern({ year, month, day }),
  };
  Plotly.register({ moduleType: "locale", name: "page", dictionary: {}, format });
}

registerLocale(document.documentElement.lang);

function draw(element, figure) {
  const { data, layout } = structuredClone(figure);
  if (layout.height) element.style.height = `${layout.height}px`;
  for (const trace of data) {
    const color = themeColour(`plot-${trace.meta}`);
    if (trace.type === "heatmap") {
      trace.colorscale = [[0, themeColour("accent-soft")], [1, themeColour("accent")]];
      continue;
    }
    trace.marker = { ...trace.marker, color, size: 5 };
    trace.error_y = { ...trace.error_y, color };
    trace.line = { width: 2, ...trace.line, color };
  }
  layout.paper_bgcolor = layout.plot_bgcolor = "rgba(0,0,0,0)";
  layout.font = { family: getComputedStyle(document.body).fontFamily, size: 11, color: themeColour("muted") };
  layout.hoverlabel = { bgcolor: themeColour("surface"), bordercolor: themeColour("edge") };
  layout.yaxis.gridcolor = themeColour("line");
  return Plotly.react(element, data, layout, { displayModeBar: false, responsive: true, locale: "page" });
}

// A click reports every trace of its slot: take the bar under the pointer, or the nearest line.
function meant({ points, event }) {
  if (points[0].data.type === "heatmap") return points[0];
  const value = points[0].yaxis.p2d(event.clientY - event.target.getBoundingClientRect().top);
  if (points[0].data.type !== "bar") return points.toSorted((a, b) => Math.abs(a.y - value) - Math.abs(b.y - value))[0];
  const stack = points.toSorted((a, b) => a.curveNumber - b.curveNumber);
  let top = 0;
  return stack.find(({ y }) => (top += y) >= value) ?? stack[0];
}

for (const element of document.querySelectorAll(".chart")) {
  const figure = JSON.parse(element.querySelector("script").textContent);
  draw(element, figure).then(() => element.on("plotly_click", (click) => location.assign(meant(click).customdata)));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(element, figure));
  document.addEventListener("themechange", () => draw(element, figure));
}
