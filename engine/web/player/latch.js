// Holds the mouse and keys between frames, so that a press shorter than a frame is still seen. The editor's `input.rs`
// does the same. Places run from 0 to 1 across the picture, with y down.

import { minus } from "./vectors.js";

export class Latch {
  /** @type {Vec | null} */
  #place = null;
  /** Where the next frame's movement is measured from. @type {Vec | null} */
  #origin = null;
  #held = [false, false];
  /** Where each button went down, if it did since the last frame. @type {(Vec | null)[]} */
  #presses = [null, null];
  /** @type {Set<string>} */
  #tapped = new Set();
  /** @type {Hands} */
  #last = { pos: [0, 0], delta: [0, 0], left: 0, right: 0, keys: new Set() };
  /** By their places on the keyboard, as Shift may rename a key before it is released. @type {Map<string, string>} */
  #keys = new Map();

  /** @param {Vec} place */
  moveTo(place) {
    [this.#place, this.#origin] = [place, this.#origin ?? place];
  }

  /** The pointer's return must not count as a movement. */
  leave() {
    this.#origin = null;
  }

  /** @param {number} button 0 for the left, and 1 for the right. @param {Vec} place */
  press(button, place) {
    [this.#place, this.#origin, this.#presses[button], this.#held[button]] = [place, place, place, true];
  }

  release() {
    this.#held = [false, false];
  }

  /** @param {string} code @param {string} name */
  pressKey(code, name) {
    this.#keys.set(code, name);
    this.#tapped.add(name);
  }

  /** @param {string} [code] Without it, all. */
  releaseKey(code) {
    if (code === undefined) this.#keys.clear();
    else this.#keys.delete(code);
  }

  /** Drops what is over, such as a click made during a pause. */
  forgetPast() {
    [this.#presses, this.#tapped, this.#origin] = [[null, null], new Set(), null];
  }

  /** What the next frame sees. @param {(place: Vec) => Vec} toView @returns {Hands} */
  take(toView) {
    // A second click needs a frame without the button first, or it would pass for the same one.
    if (this.#last.left && this.#presses[0]) return (this.#last = { ...this.#last, left: 0 });
    const [left, right] = [0, 1].map((k) => +(this.#held[k] || this.#presses[k] !== null));
    // A click that is over counts where it happened, however far the pointer has gone since.
    const click = this.#presses.find((place, k) => place && !this.#held[k]);
    const [place, origin] = [click ?? this.#place, click ? null : this.#origin];
    const pos = place ? toView(place) : [0, 0];
    const hands = {
      pos,
      delta: minus(pos, origin ? toView(origin) : pos),
      left,
      right,
      keys: new Set([...this.#keys.values(), ...this.#tapped]),
    };
    [this.#presses, this.#tapped, this.#origin] = [[null, null], new Set(), this.#origin && this.#place];
    this.#last = { ...hands, delta: [0, 0] };
    return hands;
  }
}
