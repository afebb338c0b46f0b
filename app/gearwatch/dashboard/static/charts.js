// Draws each .chart from the figure inside it.
"use strict";

const isTouch = matchMedia("(pointer: coarse)").matches;

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.querySelector("script").textContent);
  if (isTouch) layout.dragmode = false; // a finger must still scroll the page
  await Plotly.newPlot(chart, data, layout, {
    responsive: true,
    displaylogo: false,
    showSendToCloud: false,
    showTips: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  });
  if (chart.dataset.opens) chart.on("plotly_click", ({ points: [point] }) => openSnapshot(chart, point));
  chart.dataset.drawn = "";
}

function openSnapshot(chart, point) {
  if (point.data.meta !== "opens") return;
  const address = new URL(chart.dataset.opens, location.href);
  address.searchParams.set("at", point.xaxis.type === "date" ? point.x : point.y);
  location.assign(address);
}

(async () => {
  for (const chart of document.querySelectorAll(".chart")) {
    await draw(chart);
    await new Promise((resume) => setTimeout(resume)); // let the browser paint each one
  }
})();
