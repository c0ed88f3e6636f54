// What stands around a panel's view, as in the renderer's `figure/margins.rs`. Lengths are in the size of the letters.

import { Axes, marginsOfAxes } from "./axes.js";
import { HOME } from "./camera.js";
import { ruleWidth } from "./figure.js";
import { Scale } from "./scale.js";
import { greatest, minus, over, plus, times } from "./vectors.js";

const PADDING = 0.9;
const PANEL_TITLE = 1.7;
/** Across a colour bar: where its title's middle is, where its colours start and end, and where its numbers end. */
const BAR = [1.6, 2.6, 3.5, 7.6];

/** @typedef {import("./picture.js").Picture} Surrounded */

/** @param {Surrounded} picture @param {Layer} layer */
export function hasBar(picture, layer) {
  return layer.bar !== null && picture.settings[layer.bar.isWanted] !== 0 && picture.shows(layer);
}

/** @param {Surrounded} picture */
function titledLayers(picture) {
  return picture.panel.layers.filter((layer) => hasBar(picture, layer) && layer.bar?.title !== null);
}

/** @param {Surrounded} picture */
function axesOf(picture) {
  const layer = picture.panel.layers.findLast((it) => it.shape.kind === "axes" && picture.shows(it));
  return layer?.shape.kind === "axes"
    ? { layer, titles: layer.shape.titles, factor: picture.settings[layer.shape.size] }
    : null;
}

/** @param {Surrounded} picture @param {Vec} size */
export function marginsOf(picture, size) {
  const [axes, bars, { title }] = [axesOf(picture), titledLayers(picture).length, picture.panel];
  const usual = Math.max(Math.min(...size) / 36, 11) * (axes && axes.factor > 0 ? Math.min(axes.factor, 10) : 1);
  const isFramed = axes !== null || bars > 0 || title !== "";
  const y = new Scale(picture.flatView().map((corner) => corner[1]));
  const needs = axes ? [0, 0.4, 1].map((share) => marginsOfAxes(axes.titles, y, (share * size[1]) / usual)) : [];
  const [taken, padding] = [needs.reduce((a, b) => greatest(a, b), [0, 0]), isFramed ? PADDING : 0];
  const before = plus([taken[0], title ? PANEL_TITLE : 0], padding);
  const after = plus([Math.max(bars * BAR[3] - PADDING, 0) + (axes ? 0.5 : 0), taken[1]], padding);
  const letterSize = Math.min(usual, ...over(times(size, 0.55), plus(before, after)));
  return { letterSize, room: [times(before, letterSize), minus(size, times(after, letterSize))], isFramed };
}

/** Those with titles, each with the corners of its colours. @param {Surrounded} picture @param {Viewport} viewport */
export function barsOf(picture, { letterSize, room: [start, end], size }) {
  const [layers, { is3d }] = [titledLayers(picture), picture.panel];
  const left = end[0] - (is3d ? layers.length * BAR[3] * letterSize : 0);
  const length = is3d ? 0.6 * end[1] : Math.max(end[1] - start[1], Math.min(10 * letterSize, 0.8 * size[1]));
  return layers.map((layer, k) => {
    const corner = (/** @type {number} */ at, /** @type {number} */ side) =>
      [left + (k * BAR[3] + at) * letterSize, (start[1] + end[1] + side * length) / 2].map(Math.round);
    return { layer, corners: [corner(BAR[1], -1), corner(BAR[2], 1)] };
  });
}

/** @param {import("./figure.js").Figure} figure @param {Framed} panel @param {Uint8Array} colormaps RGBA, 256 to a row. */
export function drawSurround(figure, { picture, viewport, camera, space }, colormaps) {
  const [{ letterSize: size, room, scale, shift }, { is3d, title }] = [viewport, picture.panel];
  const [[start, end], ink, found] = [room, { color: picture.ink(), alpha: 1 }, axesOf(picture)];
  if (found) {
    const own = { color: picture.colorOf(found.layer), alpha: picture.fraction(found.layer.opacity) };
    const axes = new Axes(figure, found.titles, size, own);
    const seen = [
      [start[0], end[1]],
      [end[0], start[1]],
    ].map((pixel) => over(minus(pixel, shift), scale));
    const isHome = picture.orbit.zoom === 0 && `${picture.orbit.pan}` === `${HOME.pan}`;
    const [low, high] = isHome ? viewport.corners : seen;
    if (is3d) axes.drawInSpace(space, camera, viewport.size);
    else
      axes.drawAround(
        room,
        [0, 1].map((axis) => new Scale([low[axis], high[axis]])),
      );
  }
  const at = [(start[0] + end[0]) / 2, is3d ? PANEL_TITLE * size : start[1] - 0.7 * size];
  figure.write({ letters: title, at, anchor: [0.5, 1], size: 1.15 * size }, ink);
  for (const { layer, corners } of barsOf(picture, viewport)) {
    const [[left, top], [right, bottom]] = corners;
    for (let row = top; row < bottom; row++) {
      const texel = 4 * (256 * (layer.bar?.colormap ?? 0) + Math.round((255 * (bottom - row - 0.5)) / (bottom - top)));
      figure.fill(
        [
          [left, row],
          [right, row + 1],
        ],
        { color: over([...colormaps.subarray(texel, texel + 3)], 255), alpha: 1 },
      );
    }
    figure.frame(corners, ruleWidth(size), ink);
    const middle = [left - (BAR[1] - BAR[0]) * size, (top + bottom) / 2];
    figure.write({ letters: layer.bar?.title ?? "", at: middle, anchor: [0.5, 0.5], size, isTurned: true }, ink);
  }
}
