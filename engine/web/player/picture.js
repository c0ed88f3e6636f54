// A panel with the settings of one picture, and how the panels share that out. `engine/view` has the same.

import { clamp } from "./scalars.js";
import { greatest, least, minus, over, plus } from "./vectors.js";

const DEFAULT_BACKGROUND = [0x10 / 255, 0x10 / 255, 0x18 / 255];
/** On a dark backdrop, and on a pale one. */
export const INKS = [
  [0.94, 0.95, 0.97],
  [0.08, 0.08, 0.1],
];

export class Picture {
  /** @param {Drawing} drawing @param {number[]} settings @param {number} frame @param {Orbit} orbit */
  constructor(drawing, settings, frame, orbit, panel = drawing.panels[0]) {
    this.drawing = drawing;
    this.settings = settings;
    this.frame = frame;
    this.orbit = orbit;
    this.panel = panel;
  }

  /** @param {Setting[]} settings */
  numbers(settings) {
    return settings.map((setting) => this.settings[setting]);
  }

  /** The number held to 0..1; NaN is 0. @param {Setting} setting */
  fraction(setting) {
    return clamp(this.settings[setting], 0, 1) || 0;
  }

  /** @param {Bounds} bounds */
  corners([x, y]) {
    return [0, 1].map((end) => this.numbers([x[end], y[end]]));
  }

  /** The corners of the view of a 3D scene. */
  space() {
    const { view, depth } = this.panel;
    return [0, 1].map((end) => [
      ...(view ? this.corners(view)[end] : [end, end]),
      depth ? this.settings[depth[end]] : end,
    ]);
  }

  /** Those of a 2D scene. */
  flatView() {
    return this.panel.view ? this.corners(this.panel.view) : [0, 1].map((end) => [end * this.panel.gridAspect, end]);
  }

  /** Those of any scene. A 2D one reaches from 0 to 1 along z. */
  view() {
    return this.panel.is3d ? this.space() : this.flatView().map((corner, end) => [...corner, end]);
  }

  /** @param {Layer} layer */
  shows(layer) {
    return this.settings[layer.visible] !== 0 && this.fraction(layer.opacity) > 0;
  }

  background() {
    return this.drawing.background?.map((channel) => this.fraction(channel)) ?? DEFAULT_BACKGROUND;
  }

  ink() {
    return INKS[this.drawing.isPale === null ? 0 : this.settings[this.drawing.isPale]];
  }

  /** If it comes from a field or a colormap, the usual ink stands in for it. @param {Layer} layer */
  colorOf(layer) {
    return layer.color?.map((channel) => this.fraction(channel)) ?? INKS[0];
  }

  /** Of its view: the width over the height. */
  proportions() {
    const [width, height] = minus(this.flatView()[1], this.flatView()[0]);
    return this.panel.is3d ? 1 : Math.abs(width / height);
  }

  /** Each with its top left and bottom right, from 0 to 1. @param {number} aspect */
  panels(aspect) {
    const { drawing, settings, frame, orbit } = this;
    const pictures = drawing.panels.map((panel) => new Picture(drawing, settings, frame, orbit, panel));
    const inGrid = pictures.filter(({ panel }) => !panel.place);
    const grid = roomiestGrid(
      inGrid.map((it) => it.proportions()),
      aspect,
    );
    return pictures.map((picture) => {
      if (picture.panel.place) {
        const [a, b] = picture.corners(picture.panel.place).map(([x, y]) => [clamp(x, 0, 1), clamp(1 - y, 0, 1)]);
        return { picture, corners: [least(a, b), greatest(a, b)] };
      }
      const turn = inGrid.indexOf(picture);
      const cell = [turn % grid[0], Math.floor(turn / grid[0])];
      return { picture, corners: [over(cell, grid), over(plus(cell, 1), grid)] };
    });
  }

  /** That of the first panel, in a picture with this one. @param {number} aspect */
  firstAspect(aspect) {
    const [start, end] = this.panels(aspect)[0].corners;
    const own = (aspect * (end[0] - start[0])) / (end[1] - start[1]);
    return own > 0 && Number.isFinite(own) ? own : aspect;
  }
}

/** The columns and rows in which such views come out largest. @param {number[]} proportions @param {number} aspect */
function roomiestGrid(proportions, aspect) {
  const count = Math.max(proportions.length, 1);
  const area = (/** @type {Vec} */ [columns, rows]) =>
    proportions.reduce((sum, shape) => sum + shape * Math.min(aspect / columns / shape, 1 / rows) ** 2, 0);
  const grids = Array.from({ length: count }, (_, k) => [Math.ceil(count / (k + 1)), k + 1]);
  return grids.reduce((best, grid) => (area(grid) > area(best) ? grid : best));
}
