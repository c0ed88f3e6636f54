// Fits a panel's view into its pixels, as in the renderer's `view.rs`. A point's pixel is `point * scale + shift`.

import { MAX_MARGIN } from "./camera.js";
import { marginsOf } from "./surround.js";
import { greatest, least, minus, mix, over, plus, times } from "./vectors.js";

/** @typedef {import("./picture.js").Picture} Fitted */

/** @param {Fitted} picture @param {Vec} size @returns {Viewport} */
export function viewportOf(picture, size) {
  const [start, end] = picture.flatView();
  const extent = minus(end, start);
  if (!extent.every((length) => Number.isFinite(length) && length !== 0)) {
    const ranges = [0, 1].map((axis) => `${start[axis]}..${end[axis]}`).join(", ");
    throw new Error(`cannot draw the view ${ranges}: each range needs two different, finite ends`);
  }
  const { letterSize, room: free, isFramed } = marginsOf(picture, size);
  const common = { size, pixel: 1, letterSize };
  if (picture.panel.is3d) {
    const corners = [0, 1].map((side) => [side, side]);
    return { ...common, corners, scale: times(size, [1, -1]), shift: [0, size[1]], room: [[0, 0], size] };
  }
  const lengths = extent.map(Math.abs);
  const [fitting, middle] = [Math.min(...over(minus(free[1], free[0]), lengths)), mix(free[0], free[1], 0.5)];
  const room = isFramed
    ? [-0.5, 0.5].map((side) => plus(middle, times(lengths, side * fitting)).map(Math.round))
    : free;
  const zoom = Math.exp(picture.orbit.zoom);
  const scale = times(times(extent.map(Math.sign), [1, -1]), zoom * fitting);
  const reach = plus(times(lengths, (zoom * fitting) / 2), times(minus(room[1], room[0]), MAX_MARGIN));
  const centre = plus(middle, greatest(least(times(picture.orbit.pan, zoom * size[1]), reach), times(reach, -1)));
  return { ...common, corners: [start, end], scale, shift: minus(centre, times(mix(start, end, 0.5), scale)), room };
}

/** The corners of the box that a 2D layer fills. @param {Fitted} picture @param {Viewport} viewport @param {Layer} layer */
export function boxOf(picture, viewport, layer) {
  return layer.bounds ? picture.corners(layer.bounds) : viewport.corners;
}

/** The pixels that lie in both the box and the view, if any do. @param {Viewport} viewport @param {Box} box */
export function clipped({ corners, scale, shift, room }, box) {
  let [start, end] = room;
  for (const ends of [box, corners]) {
    const [a, b] = ends.map((corner) => plus(times(corner, scale), shift));
    [start, end] = [greatest(start, least(a, b)), least(end, greatest(a, b))];
  }
  const area = [start.map(Math.round), end.map(Math.round)];
  return Math.min(...minus(area[1], area[0])) > 0 ? area : null;
}
