// What a tool reads of a stroke, as in `engine/ir/src/strokes.rs`.

import { cross, dot, greatest, least, minus, normalized } from "./vectors.js";

export const STROKE_SHAPES = ["brush", "line", "disc", "box", "polygon"];
const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

/** One for each time that the stroke runs its tool. @param {Stroke} stroke @param {Box} view @returns {Brush[]} */
export function brushesOf(stroke, view) {
  const { shape, hasDepth } = stroke;
  const [all, radius] = [stroke.points.map((point) => point.map(Math.fround)), Math.fround(stroke.radius)];
  const pieces = shape === "brush" && all.length > 1 ? all.slice(1).map((end, k) => [all[k], end]) : [all];
  const basis = (shape === "polygon" && hasDepth && planeOf(all)) || AXES;
  return pieces.map((points) => {
    const [low, high] = [points.reduce((a, b) => least(a, b)), points.reduce((a, b) => greatest(a, b))];
    // The radius gives a flat shape in space its thickness.
    const isGrown = (/** @type {number} */ axis) =>
      shape === "box" ? hasDepth && low[axis] === high[axis] : shape !== "polygon" || hasDepth;
    const inPlane = (/** @type {Vec} */ corner) => basis.map((axis) => dot(minus(corner, points[0]), axis));
    return {
      shape: STROKE_SHAPES.indexOf(shape),
      hasDepth: +hasDepth,
      radius,
      erases: +stroke.erases,
      start: points[0],
      end: points[points.length - 1],
      bounds: [low, high].map((end, side) =>
        end.map((at, axis) => (isGrown(axis) ? at + (2 * side - 1) * radius : at)),
      ),
      view,
      basis,
      corners: shape === "polygon" ? points.map(inPlane) : [],
      corner: 0,
    };
  });
}

/** Through the first corner, the one farthest from it, and the one farthest from their line. @param {Vec[]} corners */
function planeOf(corners) {
  const offsets = corners.map((corner) => minus(corner, corners[0]));
  const longest = (/** @type {Vec[]} */ all) => normalized(all.reduce((a, b) => (dot(b, b) >= dot(a, a) ? b : a)));
  const along = longest(offsets);
  const normal = along && longest(offsets.map((offset) => cross(along, offset)));
  return normal && [along, cross(normal, along), normal];
}
