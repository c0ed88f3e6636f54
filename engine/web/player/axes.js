// Ticks, numbers and titles around a box, as in the renderer's `figure/axes.rs`. Lengths are in the size of the letters.

import { seenAt } from "./camera.js";
import { DIGIT_HEIGHT, faded, ruleWidth, widthOf } from "./figure.js";
import { clamp } from "./scalars.js";
import { Scale } from "./scale.js";
import { distance, dot, minus, mix, normalized, plus, times } from "./vectors.js";

const TICK = 0.35;
/** From a tick to its number. */
const TICK_GAP = 0.3;
const AXIS_TITLE = 1.55;

/** @param {{ label: string }[]} ticks */
function widestOf(ticks) {
  return Math.max(0, ...ticks.map(({ label }) => widthOf(label)));
}

/** As many as fit along that length. @param {Scale} scale @param {number} length @param {boolean} isLevel */
function ticksAlong(scale, length, isLevel) {
  const pitch = isLevel ? Math.max(widestOf(scale.ticks(8)) + 1.5, 3.5) : 2.4;
  const fitting = Math.floor(clamp(length / pitch, 2, 10));
  return scale.ticks(scale.ticks(fitting).length > 1 ? fitting : fitting + 2);
}

/** What axes take left of and below a box of that height. @param {string[]} titles @param {Scale} y @param {number} height */
export function marginsOfAxes(titles, y, height) {
  const [below, beside] = titles.map((title) => (title ? AXIS_TITLE : 0));
  return plus([widestOf(ticksAlong(y, height, false)) + beside, DIGIT_HEIGHT + below], TICK + TICK_GAP);
}

export class Axes {
  /** @param {import("./figure.js").Figure} figure @param {string[]} titles @param {number} size @param {import("./figure.js").Ink} ink */
  constructor(figure, titles, size, ink) {
    this.figure = figure;
    this.titles = titles;
    this.size = size;
    this.ink = ink;
    this.width = ruleWidth(size);
  }

  /** @param {Box} corners @param {Scale[]} scales @param {import("./figure.js").Ink} [grid] Of lines across the box. */
  drawAround([start, end], [x, y], grid) {
    const [{ figure, titles, size, width, ink }, extent] = [this, minus(end, start)];
    const sides = [
      { scale: x, along: [extent[0], 0], outward: [0, 1], anchor: [0.5, 0] },
      { scale: y, along: [0, -extent[1]], outward: [-1, 0], anchor: [1, 0.5] },
    ];
    for (const { scale, along, outward, anchor } of sides) {
      for (const { value, label } of ticksAlong(scale, Math.hypot(...along) / size, scale === x)) {
        const at = plus([start[0], end[1]], times(along, scale.shareOf(value)));
        const out = (/** @type {number} */ length) => plus(at, times(outward, length));
        if (grid) figure.rule([at, minus(at, times(outward, extent))], width, grid);
        figure.rule([out(width), out(TICK * size)], width, ink);
        figure.write({ letters: label, at: out((TICK + TICK_GAP) * size), anchor, size }, ink);
      }
    }
    figure.frame([start, end], width, ink);
    const [reach, middle] = [times(minus(marginsOfAxes(titles, y, extent[1] / size), 0.2), size), mix(start, end, 0.5)];
    figure.write({ letters: titles[0], at: [middle[0], end[1] + reach[1]], anchor: [0.5, 1], size }, ink);
    figure.write(
      { letters: titles[1], at: [start[0] - reach[0], middle[1]], anchor: [0, 0.5], size, isTurned: true },
      ink,
    );
  }

  /** Only on the box's outline, which nothing inside it can hide. @param {Box} box @param {Camera} camera @param {Vec} room */
  drawInSpace([low, high], camera, room) {
    const pixelOf = (/** @type {Vec} */ point) => {
      const place = seenAt(camera, point);
      return place && times(place, room);
    };
    const [middle, centre] = [mix(low, high, 0.5), pixelOf(mix(low, high, 0.5))];
    for (let axis = 0; centre && axis < 3; axis++) {
      const others = [(axis + 1) % 3, (axis + 2) % 3];
      const outline = [0, 1, 2, 3].flatMap((corner) => {
        const start = low.map((at, k) => (k !== axis && (corner >> others.indexOf(k)) & 1 ? high[k] : at));
        const seenFaces = others.filter((k) => (camera.eye[k] - start[k]) * (start[k] - middle[k]) > 0).length;
        const ends = [start, start.with(axis, high[axis])];
        const [a, b] = ends.map(pixelOf);
        return a && b && seenFaces === 1 ? [{ ends, a, b, favour: axis === 1 ? -a[0] - b[0] : a[1] + b[1] }] : [];
      });
      if (outline.length === 0) continue;
      outline.forEach(({ a, b }) => this.figure.path([a, b], this.width, faded(this.ink, 0.25)));
      const { ends, a, b } = outline.reduce((best, edge) => (edge.favour >= best.favour ? edge : best));
      const aside = normalized([a[1] - b[1], b[0] - a[0]]) ?? [0, 0];
      const outward = times(aside, Math.sign(dot(aside, minus(a, centre))) || 1);
      this.#markEdge(
        axis,
        new Scale([low[axis], high[axis]]),
        outward,
        (share) => pixelOf(mix(ends[0], ends[1], share)) ?? a,
      );
    }
  }

  /** @param {number} axis @param {Scale} scale @param {Vec} outward @param {(share: number) => Vec} at */
  #markEdge(axis, scale, outward, at) {
    const [{ figure, size, width, ink }, length] = [this, distance(at(0), at(1))];
    figure.path([at(0), at(1)], width, ink);
    if (length < 2 * size) return;
    const [ticks, spread] = [
      ticksAlong(scale, (0.8 * length) / size, Math.abs(outward[1]) > 0.7),
      outward.map(Math.abs),
    ];
    const anchor = plus(times(outward, -0.5 / Math.max(...spread)), 0.5);
    const out = (/** @type {number} */ share, /** @type {number} */ reach) =>
      plus(at(share), times(outward, reach * size));
    for (const { value, label } of ticks) {
      figure.path([at(scale.shareOf(value)), out(scale.shareOf(value), TICK)], width, ink);
      figure.writeIfClear({ letters: label, at: out(scale.shareOf(value), TICK + TICK_GAP), anchor, size }, ink);
    }
    const [letters, reach] = [this.titles[axis], dot([widestOf(ticks), DIGIT_HEIGHT], spread) + TICK + TICK_GAP + 0.7];
    figure.write({ letters, at: out(0.5, reach), anchor, size, isTurned: axis === 1 && [...letters].length > 2 }, ink);
  }
}
