// The parts of the page around the controls: the clock, the messages, the plots, the output and the source.

import { HOME } from "./camera.js";
import { drawChart } from "./chart.js";
import { byId, element, freshContext } from "./dom.js";
import { Figure } from "./figure.js";
import { INKS } from "./picture.js";
import { ignore } from "./player.js";

const KEPT_LINES = 200;
const PLOT_MILLISECONDS = 100;

/** @param {string} text @param {boolean} [isFault] */
export function showMessage(text, isFault = true) {
  Object.assign(byId("message"), { textContent: text, hidden: text === "", className: isFault ? "fault" : "" });
}

/** @param {string} line */
export function showPrinted(line) {
  const lines = byId("printed");
  console.log(line);
  lines.append(`${line}\n`);
  if (lines.childNodes.length > KEPT_LINES) lines.firstChild?.remove();
  byId("output").hidden = false;
}

export function offerSources() {
  for (const file of document.querySelectorAll(".file")) {
    const [name, text] = ["h2", "pre"].map((part) => file.querySelector(part)?.textContent ?? "");
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
    file.firstChild?.after(element("a", { href, download: name }, `Download ${name}`));
  }
}

/** @param {import("./player.js").Player} player */
export function showClock(player) {
  const { simulation } = player;
  byId("play").onclick = () => (player.isPlaying ? player.pause() : player.play());
  byId("step").onclick = () => player.pause().then(() => player.step(1).catch(ignore));
  byId("reset").onclick = () => (player.isBroken ? location.reload() : player.reset().catch(ignore));
  byId("home").onclick = () => player.look(HOME);
  player.addEventListener("state", () => {
    byId("play").textContent = player.isPlaying ? "Pause" : "Play";
    showMessage(player.failure?.message ?? "");
  });
  player.addEventListener("picture", () => {
    byId("frame").textContent = `frame ${simulation.inputs.frame}`;
    byId("home").hidden = JSON.stringify(simulation.orbit) === JSON.stringify(HOME);
  });
  byId("clock").hidden = false;
}

/** @param {import("./player.js").Player} player */
export function showPlots(player) {
  const { simulation } = player;
  const canvases = simulation.manifest.drawing.plots.map(({ name }) =>
    element("canvas", { role: "img", ariaLabel: `A plot of ${name}` }),
  );
  byId("plots").append(...canvases);
  let drawn = -Infinity;
  player.addEventListener("picture", () => {
    if (player.isPlaying && !player.failure && performance.now() < drawn + PLOT_MILLISECONDS) return;
    drawn = performance.now();
    simulation.charts.forEach((chart, k) => {
      const corners = [
        [0, 0],
        [canvases[k].clientWidth, canvases[k].clientHeight],
      ];
      drawChart(new Figure(freshContext(canvases[k])), chart, corners, 11, { color: INKS[0], alpha: 0.85 });
    });
  });
}
