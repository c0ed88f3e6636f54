// The camera of a 3D scene, and how a reader moves the view. `engine/view` has the same.

import { clamp } from "./scalars.js";
import { cross, dot, greatest, least, minus, mix, normalized, over, plus, times } from "./vectors.js";

const DEFAULT_FOV_DEGREES = 35;
const DEFAULT_DIRECTION = [0.55, 0.5, 1];
const ROOM_FOR_AXES = 1.14;
const MAX_PITCH = Math.PI / 2 - 1e-3;
const MAX_ZOOM = 5;
const MIN_FLAT_ZOOM = -1;
/** How far past the picture's centre the view's near edge can be dragged, as a share of the picture. */
export const MAX_MARGIN = 0.3;
/** @type {Orbit} */
export const HOME = { yaw: 0, pitch: 0, zoom: 0, pan: [0, 0] };

/** @typedef {import("./picture.js").Picture} Seen */

/** @param {Seen} picture @param {number} aspect @returns {Camera} */
export function cameraOf(picture, aspect, frame = picture.frame, orbit = picture.orbit) {
  const [x, y, z, ownYaw, ownPitch, logDistance, fov] = poseNow(picture, aspect, frame);
  const [yaw, pitch] = [ownYaw + orbit.yaw, clamp(ownPitch + orbit.pitch, -MAX_PITCH, MAX_PITCH)];
  const forward = [-Math.sin(yaw) * Math.cos(pitch), -Math.sin(pitch), -Math.cos(yaw) * Math.cos(pitch)];
  const [target, reach, [right, up]] = [[x, y, z], Math.exp(logDistance - orbit.zoom), sidesOf(forward)];
  const eye = minus(target, times(forward, reach));
  return { eye, target, right, up, forward, lens: lensOf(fov, aspect), near: reach * 1e-3 };
}

/** From 0 to 1 across the picture, with y down. Null behind the camera. @param {Camera} camera @param {Vec} point */
export function seenAt({ eye, right, up, forward, lens, near }, point) {
  const offset = minus(point, eye);
  const ahead = dot(offset, forward);
  return ahead > near ? plus(over([dot(offset, right), -dot(offset, up)], times(lens, 2 * ahead)), 0.5) : null;
}

/** Through a place of the picture, with y up. @param {Camera} camera @param {Vec} place */
export function rayOf({ right, up, forward, lens }, [x, y]) {
  return plus(forward, plus(times(right, (2 * x - 1) * lens[0]), times(up, (2 * y - 1) * lens[1])));
}

/** @param {Orbit} orbit @param {number} right @param {number} up @param {number} closer @returns {Orbit} */
export function orbited(orbit, right, up, closer) {
  const [pitch, zoom] = [clamp(orbit.pitch + up, -2, 2), clamp(orbit.zoom + closer, -MAX_ZOOM, MAX_ZOOM)];
  return { ...orbit, yaw: orbit.yaw + right, pitch, zoom };
}

/**
 * Drags a 2D picture, and zooms it around `anchor`, which counts from its centre. Both are in its heights.
 * @param {Orbit} orbit @param {Vec} drag @param {Vec} anchor @param {number} closer @param {number} aspect
 * @returns {Orbit}
 */
export function panned(orbit, drag, anchor, closer, aspect) {
  const zoom = clamp(orbit.zoom + closer, MIN_FLAT_ZOOM, MAX_ZOOM);
  const [before, after] = [Math.exp(-orbit.zoom), Math.exp(-zoom)];
  const pan = plus(orbit.pan, plus(times(drag, before), times(anchor, after - before)));
  const reach = times([aspect, 1], 0.5 + MAX_MARGIN * after);
  return { ...orbit, zoom, pan: greatest(least(pan, reach), times(reach, -1)) };
}

/** @param {number} degrees @param {number} aspect */
function lensOf(degrees, aspect) {
  return times([aspect, 1], Math.tan((clamp(degrees, 1, 170) * Math.PI) / 360));
}

/** @param {Vec} forward */
function sidesOf(forward) {
  const right = normalized(cross(forward, [0, 1, 0])) ?? [1, 0, 0];
  return [right, cross(right, forward)];
}

/** @param {Seen} picture @param {number} aspect @param {number} frame */
function poseNow(picture, aspect, frame) {
  const keys = picture.panel.camera;
  if (keys.length < 2) return poseAt(picture, keys[0], aspect);
  const poses = keys.map((key) => poseAt(picture, key, aspect));
  // The camera goes the shorter way round.
  for (let k = 1; k < poses.length; k++) {
    const turns = (poses[k][3] - poses[k - 1][3]) / (2 * Math.PI);
    poses[k][3] -= Math.sign(turns) * Math.round(Math.abs(turns)) * 2 * Math.PI;
  }
  return poses[0].map((_, number) =>
    curveAt(
      keys.map((key, k) => [key.frame, poses[k][number]]),
      frame,
    ),
  );
}

/**
 * The target's three numbers, the yaw, the pitch, the logarithm of the distance, and the field of view.
 * @param {Seen} picture @param {CameraKey | undefined} key @param {number} aspect
 */
function poseAt(picture, key, aspect) {
  const [low, high] = picture.panel.is3d ? picture.space() : [0, 1].map((end) => [end, end, end]);
  const fov = typeof key?.fov === "number" ? picture.settings[key.fov] : DEFAULT_FOV_DEGREES;
  const target = key?.target ? picture.numbers(key.target) : mix(low, high, 0.5);
  const given = key?.position ? minus(picture.numbers(key.position), target) : [0, 0, 0];
  const room = picture.panel.layers.some(({ shape }) => shape.kind === "axes") ? ROOM_FOR_AXES : 1.02;
  const [x, y, z] = Math.hypot(...given) > 0 ? given : times(framingOf(minus(high, low), lensOf(fov, aspect)), room);
  return [...target, Math.atan2(x, z), Math.atan2(y, Math.hypot(x, z)), Math.log(Math.hypot(x, y, z)), fov];
}

/** From a box's centre to the nearest eye that sees all its corners. @param {Vec} extent @param {Vec} lens */
function framingOf(extent, lens) {
  const back = over(DEFAULT_DIRECTION, Math.hypot(...DEFAULT_DIRECTION));
  const sides = sidesOf(times(back, -1));
  const reaches = Array.from({ length: 8 }, (_, k) => {
    const corner = extent.map((length, axis) => (((k >> axis) & 1) - 0.5) * length);
    return dot(corner, back) + Math.max(...sides.map((side, axis) => Math.abs(dot(corner, side)) / lens[axis]));
  });
  return times(back, Math.max(0, ...reaches));
}

/** A smooth curve through times and values, which never overshoots one. @param {Vec[]} keys @param {number} time */
function curveAt(keys, time) {
  const next = keys.findIndex((key) => key[0] > time);
  if (next <= 0) return keys[next === 0 ? 0 : keys.length - 1][1];
  const slopeAt = (/** @type {number} */ k) => {
    if (k === 0 || k === keys.length - 1) return 0;
    const [[early, rise], [late, nextRise]] = [minus(keys[k], keys[k - 1]), minus(keys[k + 1], keys[k])];
    const [coming, going] = [rise / early, nextRise / late];
    return coming * going <= 0 ? 0 : (3 * (early + late)) / ((early + 2 * late) / coming + (2 * early + late) / going);
  };
  const [[start, from], [end, to]] = [keys[next - 1], keys[next]];
  const share = (time - start) / (end - start);
  const bend = (1 - share) * slopeAt(next - 1) - share * slopeAt(next);
  return from + (to - from) * share * share * (3 - 2 * share) + (end - start) * share * (1 - share) * bend;
}
