// Puts the player together, and starts the scene.

import { openDevice } from "./adapter.js";
import { showControls } from "./controls.js";
import { byId } from "./dom.js";
import { unknown } from "./faults.js";
import { listenToKeys } from "./keyboard.js";
import { Palette } from "./palette.js";
import { offerSources, showClock, showMessage, showPlots, showPrinted } from "./panel.js";
import { assignmentOf, linkAddress, paramsInAddress } from "./params.js";
import { Player, ignore } from "./player.js";
import { Pointer } from "./pointer.js";
import { Screen } from "./screen.js";
import { Simulation } from "./simulation.js";

/** @param {Script} script @param {Manifest} manifest @param {Uint8Array<ArrayBuffer>} data */
export async function main(script, manifest, data) {
  offerSources();
  showMessage("Starting…", false);
  const device = await openDevice(manifest.code.limits);
  const simulation = new Simulation(
    device,
    script,
    manifest,
    data,
    paramsInAddress(manifest, showPrinted),
    showPrinted,
  );
  await simulation.prepare().catch(({ message }) => {
    throw new Error(`This GPU could not compile the scene: ${message}`);
  });
  const player = new Player(simulation, new Screen(device, manifest.drawing, data, byId("picture"), byId("figures")));
  const breakDown = (/** @type {string} */ what) => player.breakDown(new Error(`${what} Reset starts the page again.`));
  device.lost.then(({ message }) => breakDown(`The GPU was lost: ${message}`));
  device.addEventListener("uncapturederror", (event) =>
    breakDown(`The GPU failed: ${/** @type {GPUUncapturedErrorEvent} */ (event).error.message}`),
  );
  [showClock, showControls, showPlots].forEach((show) => show(player));
  linkAddress(player, showPrinted);
  listenToKeys(player, new Pointer(player, new Palette(player), byId("stage"), byId("guides")));
  await player.reset().catch(ignore);
  document.getElementById("still")?.remove();
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) player.play();
  return methodsOf(player);
}

/** Those of `window.vortica`. @param {Player} player */
function methodsOf(player) {
  const { manifest } = player.simulation;
  return {
    pause: () => player.pause(),
    play: () => player.play(),
    reset: () => player.reset(),
    step(frames = 1) {
      if (!Number.isInteger(frames) || frames < 0) throw new Error(`\`step\` takes a count of frames, not ${frames}`);
      return player.step(frames);
    },
    /** @param {string} name @param {ParamValue} value */
    async set(name, value) {
      await player.set(...assignmentOf(manifest, name, value));
      if (!player.isPlaying) await player.refresh();
    },
    /** @param {string} label */
    async press(label) {
      const labels = manifest.controls.buttons.map((button) => button.label);
      if (!labels.includes(label)) throw unknown("button", label, labels);
      await player.press(manifest.controls.buttons[labels.indexOf(label)]);
      await player.refresh();
    },
    read: (/** @type {string} */ field) => player.read(field),
  };
}
