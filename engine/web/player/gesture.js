// One stroke, from the press that begins it until it is drawn. The editor's `gesture.rs` does the same.

import { distance } from "./vectors.js";

/** In pixels of CSS: the shortest piece of a path, and how near a click must be to count as on a corner. */
const LEAST_PIECE = 2;
const CORNER_REACH = 8;
const MOST_CORNERS = 4096;

export class Gesture {
  /** Where the pointer is, once it has left the last point. @type {Vec | null} */
  #looseEnd = null;

  /** @param {Stroke} stroke @param {Vec} at On the screen. @param {(stroke: Stroke) => void} draw */
  constructor(stroke, at, draw) {
    this.stroke = stroke;
    this.ends = [at, at];
    this.draw = draw;
    if (stroke.shape === "brush") draw(stroke);
  }

  /** What it would be if it ended now. Of a path, which the scene shows already, only the tip. @returns {Stroke} */
  shown() {
    const [{ stroke }, last] = [this, this.stroke.points[this.stroke.points.length - 1]];
    if (stroke.shape === "disc")
      return { ...stroke, radius: this.#looseEnd ? distance(this.#looseEnd, last) : stroke.radius };
    return { ...stroke, points: stroke.shape === "brush" ? [last] : [...stroke.points, this.#looseEnd ?? last] };
  }

  /** @param {Vec} at @param {Vec} point */
  follow(at, point) {
    const moved = distance(at, this.ends[1]);
    if (this.stroke.shape !== "brush") {
      this.#looseEnd = moved >= CORNER_REACH ? point : null;
    } else if (moved >= LEAST_PIECE) {
      [this.stroke, this.ends[1]] = [{ ...this.stroke, points: [...this.shown().points, point] }, at];
      this.draw(this.stroke);
    }
  }

  /** Says whether that closed the polygon. @param {Vec} at @param {Vec} point */
  addCorner(at, point) {
    const closes =
      this.ends.some((end) => distance(end, at) < CORNER_REACH) || this.stroke.points.length === MOST_CORNERS;
    if (!closes) this.stroke.points.push(point);
    [this.ends[1], this.#looseEnd] = [at, null];
    return closes;
  }

  finish() {
    const { shape, points } = this.stroke;
    if (shape === "polygon" && points.length >= 3) this.draw(this.stroke);
    else if (shape === "line" || shape === "disc" || (shape === "box" && this.#looseEnd)) this.draw(this.shown());
  }
}
