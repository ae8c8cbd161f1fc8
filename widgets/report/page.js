// The saved report's charts. The text is complete without them, so plotly is started only after it shows.
const chart = document.getElementById("ek-report-chart");

function draw(width) {
  const { data, layout } = JSON.parse(document.getElementById("ek-report-figure").textContent);
  const { color, fontFamily } = getComputedStyle(chart);
  const panels = layout.annotations.length;
  if (width < 620) {
    layout.height *= panels / layout.grid.rows;
    Object.assign(layout.grid, { rows: panels, columns: 1 });
  }
  const look = { font: { color, family: fontFamily, size: 12 }, paper_bgcolor: "#0000", plot_bgcolor: "#0000" };
  Plotly.react(chart, data, { ...layout, ...look, width }, { displayModeBar: false, showSendToCloud: false });
}

function start() {
  const plotly = document.createElement("script");
  plotly.textContent = document.getElementById("ek-report-plotly").textContent;
  document.head.append(plotly);
  const fit = () => draw(chart.clientWidth);
  fit();
  addEventListener("resize", fit);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", fit);
  matchMedia("print").addEventListener("change", (event) => (event.matches ? draw(700) : fit()));
}

if (chart) requestAnimationFrame(() => setTimeout(start));
