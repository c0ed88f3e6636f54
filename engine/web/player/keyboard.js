// Gives the scene the keys that it reads, and works the view and the clock with the others.

import { HOME } from "./camera.js";
import { moveView } from "./pointer.js";

/** @type {Record<string, string>} */
const KEY_NAMES = {
  " ": "space",
  Control: "ctrl",
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
};
/** A drag in pixels, and how much closer. @type {Record<string, Vec>} */
const VIEW_KEYS = {
  left: [20, 0, 0],
  right: [-20, 0, 0],
  up: [0, 20, 0],
  down: [0, -20, 0],
  "+": [0, 0, 0.1],
  "=": [0, 0, 0.1],
  "-": [0, 0, -0.1],
};

/** @param {import("./player.js").Player} player @param {import("./pointer.js").Pointer} pointer */
export function listenToKeys(player, pointer) {
  const { latch, simulation } = player;
  const obey = (/** @type {string} */ name) => {
    if ((name === "enter" || name === "escape") && pointer.endStroke(name === "enter")) return true;
    if (name === "home") player.look(HOME);
    else if (name === "space") void (player.isPlaying ? player.pause() : player.play());
    else if (Object.hasOwn(VIEW_KEYS, name)) moveView(player, VIEW_KEYS[name].slice(0, 2), VIEW_KEYS[name][2]);
    else return false;
    return true;
  };
  addEventListener("keydown", (event) => {
    // A control that has the focus keeps its keys.
    if (event.target !== pointer.stage && event.target !== document.body) return;
    const name = Object.hasOwn(KEY_NAMES, event.key) ? KEY_NAMES[event.key] : event.key.toLowerCase();
    const [isRead, isShortcut] = [
      simulation.manifest.controls.keys.includes(name),
      event.ctrlKey || event.metaKey || event.altKey,
    ];
    if (isRead) latch.pressKey(event.code, name);
    // Tab must always lead on.
    if (!isShortcut && name !== "tab" && (isRead || obey(name))) event.preventDefault();
  });
  addEventListener("keyup", (event) => latch.releaseKey(event.code));
  addEventListener("blur", () => latch.releaseKey());
}
