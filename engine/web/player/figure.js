// Lines, boxes and text on a 2D canvas that lies over the picture. The renderer's `figure` has the same measures.

import { greatest, least, minus, plus, times } from "./vectors.js";

export const SANS = '"DejaVu Sans", Verdana, sans-serif';
/** The height of a digit, in the font's size. */
export const DIGIT_HEIGHT = 0.73;

/** @typedef {{ color: Vec, alpha: number }} Ink In sRGB. */
/** @typedef {{ letters: string, at: Vec, anchor: Vec, size: number, isTurned?: boolean }} Writing */

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** In the font's size. @param {string} text */
export function widthOf(text) {
  ruler.font = `100px ${SANS}`;
  return ruler.measureText(text).width / 100;
}

/** From sRGB. @param {number} channel */
export function toLight(channel) {
  return channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4;
}

/** @param {Vec} color */
export function isDark(color) {
  return toLight(Math.max(...color)) < 0.1;
}

/** A canvas blends in sRGB, where faint light on the dark would show less. @param {Ink} ink @param {number} share */
export function faded({ color, alpha }, share) {
  return { color, alpha: alpha * (isDark(color) ? 1 - (1 - share) ** (1 / 2.2) : share ** (1 / 1.7)) };
}

/** Of the lines that go with letters of that size. @param {number} letterSize */
export function ruleWidth(letterSize) {
  return Math.max(Math.round(letterSize / 16), 1);
}

export class Figure {
  /** @type {Box[]} */
  #written = [];

  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.context = context;
  }

  /** @param {Vec[]} points @param {number} width @param {Ink} ink */
  path(points, width, ink) {
    Object.assign(this.context, { strokeStyle: styleOf(ink), lineWidth: width, lineCap: "round", lineJoin: "round" });
    this.context.beginPath();
    [points[0], ...points].forEach(([x, y]) => this.context.lineTo(x, y));
    this.context.stroke();
  }

  /** @param {Box} corners @param {Ink} ink */
  fill([a, b], ink) {
    const [start, end] = [least(a, b), greatest(a, b)].map((corner) => corner.map(Math.round));
    this.context.fillStyle = styleOf(ink);
    this.context.fillRect(start[0], start[1], end[0] - start[0], end[1] - start[1]);
  }

  /** A level or upright line that covers whole pixels. @param {Box} ends @param {number} width @param {Ink} ink */
  rule([a, b], width, ink) {
    const [start, end] = [least(a, b), greatest(a, b)].map((corner) => minus(corner, width / 2).map(Math.round));
    this.fill([start, plus(end, width)], ink);
  }

  /** Just outside the corners. @param {Box} corners @param {number} width @param {Ink} ink */
  frame([start, end], width, ink) {
    const [[x, y], [across, down]] = [minus(start, width / 2), plus(minus(end, start), width)];
    Object.assign(this.context, { strokeStyle: styleOf(ink), lineWidth: width, lineJoin: "miter" });
    this.context.strokeRect(x, y, across, down);
  }

  /** @param {Writing} writing @param {Ink} ink */
  write(writing, ink) {
    const [{ context }, [start, end]] = [this, cornersOf(writing)];
    this.#written.push([start, end]);
    context.save();
    Object.assign(context, { font: `${writing.size}px ${SANS}`, fillStyle: styleOf(ink) });
    context.translate(Math.round(writing.isTurned ? end[0] : start[0]), Math.round(end[1]));
    context.rotate(writing.isTurned ? -Math.PI / 2 : 0);
    context.fillText(writing.letters, 0, 0);
    context.restore();
  }

  /** Unless it would run into a text that is there. @param {Writing} writing @param {Ink} ink */
  writeIfClear(writing, ink) {
    const [start, end] = cornersOf(writing);
    const meets = (/** @type {Box} */ [a, b]) => Math.max(...minus(a, end), ...minus(start, b)) < 0.3 * writing.size;
    if (!this.#written.some(meets)) this.write(writing, ink);
  }
}

/** @param {Ink} ink */
function styleOf({ color, alpha }) {
  return `rgb(${times(color, 255).join(" ")} / ${alpha})`;
}

/** Around its digits and capitals. @param {Writing} writing */
function cornersOf({ letters, at, anchor, size, isTurned }) {
  const extent = times(isTurned ? [DIGIT_HEIGHT, widthOf(letters)] : [widthOf(letters), DIGIT_HEIGHT], size);
  const start = minus(at, times(anchor, extent));
  return [start, plus(start, extent)];
}
