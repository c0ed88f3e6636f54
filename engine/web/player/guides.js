// Paints what helps the hand: the grips, the outline of a stroke, and the plane that is drawn on.

import { freshContext } from "./dom.js";
import { times } from "./vectors.js";

const GRIP_RADIUS = 7;

export class Guides {
  /** @param {HTMLCanvasElement} canvas @param {import("./projection.js").Projection} projection */
  constructor(canvas, projection) {
    this.context = freshContext(canvas);
    this.projection = projection;
    this.room = [canvas.clientWidth, canvas.clientHeight];
  }

  /** @param {import("./grips.js").Grip} grip @param {boolean} isActive */
  grip({ name, place }, isActive) {
    const [{ context }, [x, y]] = [this, times(place, this.room)];
    context.beginPath();
    context.arc(x, y, GRIP_RADIUS, 0, 2 * Math.PI);
    context.fillStyle = isActive ? "#fffc" : "#fff3";
    context.fill();
    this.#trace("#fff");
    if (!isActive) return;
    Object.assign(context, { font: "13px system-ui", fillStyle: "#fff", shadowColor: "#000", shadowBlur: 3 });
    context.fillText(name, x + 2 * GRIP_RADIUS, y + 4);
    context.shadowBlur = 0;
  }

  /** @param {Stroke} stroke */
  stroke({ shape, points, radius, erases }) {
    const [isClosed, color] = [shape === "box" || shape === "polygon", erases ? "#f88" : "#fff"];
    const corners = this.#path(shape === "box" ? rectangleOf(points[0], points[points.length - 1]) : points, isClosed);
    for (const [x, y] of isClosed ? [] : corners) {
      const reach = (radius / this.projection.heightAt(points[0])) * this.room[1];
      this.context.moveTo(x + reach, y);
      this.context.arc(x, y, reach, 0, 2 * Math.PI);
    }
    this.#trace(color);
  }

  /** @param {Box} view @param {import("./projection.js").Plane} plane */
  plane(view, { point, normal }) {
    const [low, high] = view.map((corner) => corner.map((at, axis) => (normal[axis] ? point[axis] : at)));
    this.#path(rectangleOf(low, high), true);
    Object.assign(this.context, { strokeStyle: "#fff7", lineWidth: 1 }).stroke();
  }

  /** Gives its corners on the screen. @param {Vec[]} points @param {boolean} isClosed */
  #path(points, isClosed) {
    const corners = points
      .flatMap((point) => [this.projection.placeOf(point) ?? []])
      .filter((it) => it.length > 0)
      .map((it) => times(it, this.room));
    this.context.beginPath();
    corners.forEach(([x, y]) => this.context.lineTo(x, y));
    if (isClosed) this.context.closePath();
    return corners;
  }

  /** A light line in a dark one shows on any picture. @param {string} color */
  #trace(color) {
    Object.assign(this.context, { strokeStyle: "#0008", lineWidth: 3.5 }).stroke();
    Object.assign(this.context, { strokeStyle: color, lineWidth: 1.5 }).stroke();
  }
}

/** Two opposite sides run along the first axis on which the corners differ. @param {Vec} a @param {Vec} b */
function rectangleOf(a, b) {
  const axis = Math.max(
    a.findIndex((at, k) => at !== b[k]),
    0,
  );
  return [a, a.with(axis, b[axis]), b, b.with(axis, a[axis])];
}
