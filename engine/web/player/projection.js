// Between the points of a scene and the places in one picture of it, which run from 0 to 1 with y down.

import { rayOf, seenAt } from "./camera.js";
import { dot, minus, over, plus, times } from "./vectors.js";

/** @typedef {{ point: Vec, normal: Vec }} Plane */

export class Projection {
  /** For the picture that was last shown. @param {import("./screen.js").Screen} screen */
  constructor({ panels: [first], canvas }) {
    this.first = first;
    this.size = [canvas.width, canvas.height];
    this.is3d = first.picture.panel.is3d;
  }

  /** In a 3D scene, the unit square lies over the first panel. @param {Vec} place */
  toView(place) {
    const { viewport, place: corners } = this.first;
    return over(minus(minus(times(place, this.size), corners[0]), viewport.shift), viewport.scale);
  }

  /** Null behind the camera. A point with two numbers lies on the picture. @param {Vec} point */
  placeOf(point) {
    const { viewport, camera, place } = this.first;
    const seen = this.is3d && point.length === 3 ? seenAt(camera, point) : undefined;
    if (seen === null) return null;
    const pixel = seen ? times(seen, viewport.size) : plus(times(point.slice(0, 2), viewport.scale), viewport.shift);
    return over(plus(pixel, place[0]), this.size);
  }

  /** Null if the plane is not seen there. In 2D the plane does not count. @param {Vec} place @param {Plane} plane */
  pointAt(place, { point, normal }) {
    if (!this.is3d) return [...this.toView(place), 0];
    const [{ eye }, ray] = [this.first.camera, rayOf(this.first.camera, this.toView(place))];
    const reach = dot(minus(point, eye), normal) / dot(ray, normal);
    // On a plane across an axis, every point gets the very same number along that.
    const hit = plus(eye, times(ray, reach)).map((at, axis) => (Math.abs(normal[axis]) === 1 ? point[axis] : at));
    return reach > 0 && Number.isFinite(reach) ? hit : null;
  }

  /** The length that fills the picture's height at that point. @param {Vec} point */
  heightAt(point) {
    const { camera, viewport } = this.first;
    const depth = this.is3d ? 2 * camera.lens[1] * dot(minus(point, camera.eye), camera.forward) : 1;
    return Math.abs((depth * this.size[1]) / viewport.scale[1]);
  }
}
