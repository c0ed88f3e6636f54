// Where a panel's lines of text and the numbers of its colour bars go, and their glyphs. The renderer's `label.rs` and
// `font.rs` have the same measures. The shaders fill the labels in, since the numbers are on the device.

import { DIGIT_HEIGHT, SANS, isDark, ruleWidth, toLight } from "./figure.js";
import { clamp } from "./scalars.js";
import { barsOf, hasBar } from "./surround.js";
import { minus, plus, times } from "./vectors.js";
import { boxOf, clipped } from "./viewport.js";

const MONO = '"DejaVu Sans Mono", Menlo, Consolas, monospace';
/** In the font's size: the height of a line, and the width of a digit in the proportional and the monospaced font. */
const LINE_HEIGHT = 1.3 * 1.164;
const DIGIT_WIDTHS = [0.636, 0.602];
const BAR_CELLS = 20;
const BAR_INK = [0.85, 0.87, 0.9, 1];

/** @param {number} fontSize @param {boolean} isMonospaced @param {Vec} color @returns {Cells} */
function cellsOf(fontSize, isMonospaced, color) {
  const cell = times([DIGIT_WIDTHS[+isMonospaced], LINE_HEIGHT], fontSize).map((length) =>
    Math.max(Math.round(length), 1),
  );
  return { cell, fontSize, isMonospaced, isDark: isDark(color) };
}

/** One for each layer, or null. @param {import("./picture.js").Picture} picture @param {Viewport} viewport @returns {(Label | null)[]} */
export function labelsOf(picture, viewport) {
  const [view, titled] = [clipped(viewport, viewport.corners), barsOf(picture, viewport)];
  const line = (/** @type {number} */ size, /** @type {Vec} */ color) => {
    const height = Math.max(Math.round(Math.min(Math.max(Math.min(...viewport.size) / 30, 14) * size, 256)) || 0, 4);
    return { ...cellsOf(height / LINE_HEIGHT, true, color), isShown: 1, alignment: 0.5, ink: BAR_INK, ticks: null };
  };
  /** @type {Vec[]} */
  const bars = [];
  let linesHeight = 0;
  return picture.panel.layers.map((layer) => {
    const [{ shape }, bar] = [layer, titled.find((it) => it.layer === layer)];
    if (!view || !picture.shows(layer)) return null;
    if (shape.kind === "text") {
      const label = line(picture.settings[shape.size], picture.colorOf(layer));
      if (shape.isPlaced) return { ...label, origin: [0, 0] };
      const origin = plus(plus(view[0], Math.round(Math.min(...minus(view[1], view[0])) / 60)), [0, linesHeight]);
      linesHeight += label.cell[1];
      return { ...label, origin, alignment: 0 };
    }
    if (bar) return ticksOf(bar.corners, viewport.letterSize, picture.ink());
    const area = shape.kind === "image" ? clipped(viewport, boxOf(picture, viewport, layer)) : view;
    if (!area || !hasBar(picture, layer) || area[1][0] - area[0][0] < 240 || area[1][1] - area[0][1] < 120) return null;
    const label = line(1, BAR_INK);
    const [width, height] = label.cell;
    const origin = [(area[0][0] + area[1][0]) / 2, area[1][1] - 1.5 * height].map(Math.round);
    const isTaken = (/** @type {Vec} */ [x, y]) =>
      Math.abs(x - origin[0]) < 2 * BAR_CELLS * width && Math.abs(y - origin[1]) < height;
    while (bars.some(isTaken)) origin[1] -= height;
    bars.push(origin);
    return { ...label, origin };
  });
}

/** @param {Box} corners @param {number} letterSize @param {Vec} color @returns {Label} */
function ticksOf([start, end], letterSize, color) {
  const length = end[1] - start[1];
  const ticks = {
    length,
    mostSteps: Math.floor(clamp(length / letterSize / 2.5, 2, 8)),
    lineWidth: ruleWidth(letterSize),
  };
  return {
    ...cellsOf(letterSize, false, color),
    isShown: 1,
    origin: end,
    alignment: 0,
    ink: [...color.map(toLight), 1],
    ticks,
  };
}

/** Each letter is in the middle of its cell. @param {string[]} letters @param {Cells} cells @param {number} columns */
export function atlasOf(letters, { cell, fontSize, isMonospaced, isDark }, columns) {
  const [width, height] = times(cell, [columns, Math.ceil(letters.length / columns)]);
  const texels = () => {
    const canvas = new OffscreenCanvas(width, height);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      canvas.getContext("2d", { willReadFrequently: true })
    );
    Object.assign(context, { font: `${fontSize}px ${isMonospaced ? MONO : SANS}`, textAlign: "center" });
    const baseline = Math.round((cell[1] + DIGIT_HEIGHT * fontSize) / 2);
    letters.forEach((letter, k) => {
      const [x, y] = times(cell, [(k % columns) + 0.5, Math.floor(k / columns)]);
      // A hyphen is too short for a minus, and a minus too wide for a digit's cell.
      context.fillText(letter === "-" && !isMonospaced ? "–" : letter, x, y + baseline, 1.1 * cell[0]);
    });
    const { data } = context.getImageData(0, 0, width, height);
    // Blending in linear light makes dark letters look thin, so those get more ink.
    return Uint8Array.from(
      { length: width * height },
      (_, k) => 255.5 - 255 * (1 - data[4 * k + 3] / 255) ** (isDark ? 2 : 1),
    );
  };
  return { size: [width, height], texels };
}
