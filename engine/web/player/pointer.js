// Gives the mouse, a pen or the fingers to a grip, a tool, the scene or the view. Places are in pixels of CSS.

import { orbited, panned } from "./camera.js";
import { Gesture } from "./gesture.js";
import { gripsOf } from "./grips.js";
import { Guides } from "./guides.js";
import { clamp } from "./scalars.js";
import { distance, minus, mix, over, plus, times } from "./vectors.js";

const RADIANS_A_PIXEL = 0.008;
const ZOOM_A_PIXEL = 0.002;
const WHEEL_LINE_PIXELS = 30;
/** For a mouse, and for a finger. */
const GRIP_REACHES = [12, 24];

/** @param {import("./player.js").Player} player @param {Vec} drag @param {number} closer @param {Vec} [anchor] */
export function moveView(player, drag, closer, anchor) {
  const [{ orbit, manifest }, { clientWidth, clientHeight }] = [player.simulation, player.screen.canvas];
  const offCentre = anchor ? minus(anchor, [clientWidth / 2, clientHeight / 2]) : [0, 0];
  player.look(
    manifest.drawing.panels[0].is3d
      ? orbited(orbit, -drag[0] * RADIANS_A_PIXEL, drag[1] * RADIANS_A_PIXEL, closer)
      : panned(orbit, over(drag, clientHeight), over(offCentre, clientHeight), closer, clientWidth / clientHeight),
  );
}

export class Pointer {
  /** Those that are down. @type {Map<number, Vec>} */
  #down = new Map();
  /** @type {Vec | null} */
  #hover = null;
  /** What the drag under way moves. @type {"view" | "scene" | "tool" | { grip: import("./grips.js").Grip, offset: Vec } | null} */
  #dragged = null;
  /** @type {Gesture | null} */
  #gesture = null;

  /**
   * @param {import("./player.js").Player} player @param {import("./palette.js").Palette} palette
   * @param {HTMLElement} stage @param {HTMLCanvasElement} canvas For the guides.
   */
  constructor(player, palette, stage, canvas) {
    this.player = player;
    this.palette = palette;
    this.stage = stage;
    this.canvas = canvas;
    const painting =
      (/** @type {(event: PointerEvent, at: Vec) => void} */ handle) => (/** @type {PointerEvent} */ event) => {
        handle.call(this, event, this.#at(event));
        this.paint();
      };
    stage.onpointerdown = painting(this.#press);
    stage.onpointermove = painting(this.#move);
    stage.onpointerup = stage.onpointercancel = painting(this.#release);
    stage.onpointerleave = painting(() => {
      this.#hover = null;
      player.latch.leave();
    });
    stage.oncontextmenu = (event) => event.preventDefault();
    stage.addEventListener("wheel", (event) => this.#zoom(event), { passive: false });
    player.addEventListener("picture", () => this.paint());
  }

  /** Says whether there was a stroke under way. @param {boolean} isKept */
  endStroke(isKept) {
    const gesture = this.#gesture;
    if (isKept) gesture?.finish();
    this.#gesture = null;
    this.paint();
    return gesture !== null;
  }

  paint() {
    const [{ projection }, { mode }] = [this.player, this.palette];
    if (!projection) return;
    const [guides, { picture }] = [new Guides(this.canvas, projection), projection.first];
    const held = typeof this.#dragged === "object" && this.#dragged?.grip;
    const active = held || (this.#hover && this.#gripNear(this.#hover, GRIP_REACHES[0]));
    gripsOf(this.player, projection).forEach((grip) => guides.grip(grip, grip.name === active?.name));
    this.stage.style.cursor = active || mode === "view" ? "grab" : mode === "hand" ? "" : "crosshair";
    if (typeof mode === "string") return;
    if (projection.is3d) guides.plane(picture.view(), this.palette.plane(picture.view()));
    const point = !active && this.#hover && this.#pointAt(this.#hover);
    const stroke = this.#gesture?.shown() ?? (point && this.palette.strokeAt(mode, point, picture, false));
    if (stroke) guides.stroke(stroke);
  }

  /** @param {PointerEvent} event @param {Vec} at */
  #press(event, at) {
    const [{ player, palette }, isRight] = [this, event.button === 2];
    this.stage.setPointerCapture(event.pointerId);
    this.#down.set(event.pointerId, at);
    const grip = event.button === 0 && this.#gripNear(at, GRIP_REACHES[+(event.pointerType === "touch")]);
    const [point, projection] = [this.#pointAt(at), player.projection];
    if (this.#down.size > 1 || event.altKey || event.button === 1 || (!grip && palette.mode === "view")) {
      player.latch.release();
      if (this.#gesture?.stroke.shape !== "polygon") this.#gesture = null;
      this.#dragged = "view";
    } else if (grip) {
      this.#dragged = { grip, offset: minus(grip.place, this.#place(at)) };
    } else if (typeof palette.mode === "string") {
      player.latch.press(+isRight, this.#place(at));
      this.#dragged = "scene";
    } else if (point && projection) {
      this.#dragged = "tool";
      if (this.#gesture?.addCorner(at, point)) return void this.endStroke(true);
      const stroke = palette.strokeAt(palette.mode, point, projection.first.picture, isRight);
      this.#gesture ??= new Gesture(stroke, at, (piece) => player.draw(piece));
    }
  }

  /** @param {PointerEvent} event @param {Vec} at */
  #move(event, at) {
    const [dragged, before] = [this.#dragged, this.#down.get(event.pointerId)];
    this.#hover = event.pointerType === "touch" ? null : at;
    if (before) this.#down.set(event.pointerId, at);
    if (dragged === "view" && before) {
      const other = [...this.#down].find(([id]) => id !== event.pointerId)?.[1];
      const closer = other ? Math.log(Math.max(distance(at, other), 1) / Math.max(distance(before, other), 1)) : 0;
      moveView(this.player, over(minus(at, before), this.#down.size), closer, other && mix(at, other, 0.5));
    } else if (typeof dragged === "object" && dragged) {
      dragged.grip.moveTo(plus(this.#place(at), dragged.offset).map((share) => clamp(share, 0, 1)));
    } else {
      const point = this.#pointAt(at);
      if (point) this.#gesture?.follow(at, point);
      this.player.latch.moveTo(this.#place(at));
    }
  }

  /** @param {PointerEvent} event @param {Vec} at */
  #release(event, at) {
    if (this.#dragged === "tool" && this.#gesture?.stroke.shape !== "polygon") {
      this.#move(event, at);
      this.endStroke(event.type === "pointerup");
    }
    this.#down.delete(event.pointerId);
    this.player.latch.release();
    if (this.#down.size === 0) this.#dragged = null;
  }

  /** In another page's frame, the wheel scrolls that page until the reader has clicked here. @param {WheelEvent} event */
  #zoom(event) {
    if (window !== top && !document.hasFocus() && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS);
    moveView(this.player, [0, 0], -pixels * ZOOM_A_PIXEL, this.#at(event));
  }

  /** @param {MouseEvent} event */
  #at({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** From 0 to 1. @param {Vec} at */
  #place(at) {
    return over(at, [this.canvas.clientWidth, this.canvas.clientHeight]);
  }

  /** @param {Vec} at */
  #pointAt(at) {
    const { projection } = this.player;
    return projection && projection.pointAt(this.#place(at), this.palette.plane(projection.first.picture.view()));
  }

  /** @param {Vec} at @param {number} reach */
  #gripNear(at, reach) {
    const [{ projection }, room] = [this.player, [this.canvas.clientWidth, this.canvas.clientHeight]];
    const miss = (/** @type {import("./grips.js").Grip} */ grip) => distance(times(grip.place, room), at);
    const near = (projection ? gripsOf(this.player, projection) : []).filter((grip) => miss(grip) <= reach);
    return near.sort((a, b) => miss(a) - miss(b)).at(0);
  }
}
