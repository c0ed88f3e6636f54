// Shows a scene's picture on two canvases: the layers on one, and over them the figures.

import { HOME, cameraOf } from "./camera.js";
import { drawChartLayer } from "./chart.js";
import { Figure } from "./figure.js";
import { labelsOf } from "./labels.js";
import { Painter } from "./painter.js";
import { drawSurround } from "./surround.js";
import { greatest, minus, times } from "./vectors.js";
import { viewportOf } from "./viewport.js";

/** How much of an automatic range's slack is left after a frame. */
const RANGE_MEMORY = 0.96;

export class Screen {
  /** The frame that each layer last showed. @type {Map<Layer, number>} */
  #shownFrames = new Map();
  /** As they were last shown. @type {Framed[]} */
  panels = [];
  /** The most pixels that it gives to one of CSS, along each axis. */
  mostDensity = 2;

  /**
   * @param {GPUDevice} device @param {Drawing} drawing @param {Uint8Array<ArrayBuffer>} data
   * @param {HTMLCanvasElement} canvas @param {HTMLCanvasElement} overlay
   */
  constructor(device, drawing, data, canvas, overlay) {
    this.canvas = canvas;
    this.overlay = /** @type {CanvasRenderingContext2D} */ (overlay.getContext("2d"));
    this.painter = new Painter(device, drawing, data, /** @type {GPUCanvasContext} */ (canvas.getContext("webgpu")));
  }

  /** The pixels that the next picture will have. */
  size() {
    const [{ device, drawing }, room] = [
      this.painter,
      greatest([this.canvas.clientWidth, this.canvas.clientHeight], 1),
    ];
    const bySides = device.limits.maxTextureDimension2D / Math.max(...room);
    const density = Math.min(
      devicePixelRatio,
      this.mostDensity,
      bySides,
      Math.sqrt(drawing.mostPixels / room[0] / room[1]),
    );
    return greatest(times(room, density).map(Math.floor), 1);
  }

  /** The next picture's automatic ranges start afresh. */
  forget() {
    this.#shownFrames.clear();
  }

  /** @param {import("./picture.js").Picture} whole @param {import("./memory.js").Memory} memory */
  paint(whole, memory) {
    const [width, height] = this.size();
    this.panels = whole.panels(width / height).map(({ picture, corners }) => {
      return this.#framed(
        picture,
        corners.map((corner) => times(corner, [width, height]).map(Math.round)),
      );
    });
    for (const canvas of [this.canvas, this.overlay.canvas]) {
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    }
    this.painter.paint(this.panels, memory);
  }

  /** Of the last picture. @param {Chart[]} charts */
  drawFigures(charts) {
    const { overlay } = this;
    overlay.clearRect(0, 0, overlay.canvas.width, overlay.canvas.height);
    for (const panel of this.panels) {
      const [{ picture, place }, figure, region] = [panel, new Figure(overlay), new Path2D()];
      const [width, height] = minus(place[1], place[0]);
      overlay.save();
      overlay.translate(place[0][0], place[0][1]);
      // A panel may lie over an earlier one.
      overlay.clearRect(0, 0, width, height);
      region.rect(0, 0, width, height);
      overlay.clip(region);
      picture.panel.layers
        .filter((layer) => picture.shows(layer))
        .forEach((layer) => drawChartLayer(figure, panel, layer, charts));
      drawSurround(figure, panel, this.painter.colormaps);
      overlay.restore();
    }
  }

  /** @param {import("./picture.js").Picture} picture @param {Box} place @returns {Framed} */
  #framed(picture, place) {
    const [{ settings, frame, panel }, size] = [picture, greatest(minus(place[1], place[0]), 1)];
    const [viewport, aspect] = [viewportOf(picture, size), size[0] / size[1]];
    const layers = labelsOf(picture, viewport).map((label, k) => {
      const [layer, last] = [panel.layers[k], this.#shownFrames.get(panel.layers[k]) ?? frame];
      if (picture.shows(layer)) this.#shownFrames.set(layer, frame);
      return { label, memory: last < frame && layer.shape.kind !== "contours" ? RANGE_MEMORY ** (frame - last) : 0 };
    });
    const cameras = { camera: cameraOf(picture, aspect), firstCamera: cameraOf(picture, aspect, 0, HOME) };
    return {
      picture,
      settings,
      frame,
      place,
      viewport,
      ...cameras,
      space: picture.space(),
      background: picture.background(),
      layers,
    };
  }
}
