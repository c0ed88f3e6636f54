// What can be dragged in the picture: the parameters that are handles, and the slices whose place is a parameter.

import { clamp, converted } from "./scalars.js";
import { distance, mix } from "./vectors.js";

/** @typedef {{ name: string, place: Vec, moveTo: (place: Vec) => void }} Grip */

/** @param {import("./player.js").Player} player @param {import("./projection.js").Projection} projection @returns {Grip[]} */
export function gripsOf(player, projection) {
  const [{ params }, { picture, camera }] = [player.simulation.manifest.controls, projection.first];
  const set = (/** @type {number} */ param, /** @type {Vec} */ numbers, [low, high] = [-Infinity, Infinity]) =>
    void player.set(
      param,
      numbers.map((it) => converted(clamp(+it.toPrecision(4), low, high), params[param].type)),
    );

  const handles = params.flatMap(({ name, control }, param) => {
    const point = player.params[param];
    const [place, isDeep] = [
      control.kind === "handle" && projection.placeOf(point),
      projection.is3d && point.length === 3,
    ];
    const moveTo = (/** @type {Vec} */ to) => {
      const moved = isDeep
        ? projection.pointAt(to, { point, normal: camera.forward })
        : [...projection.toView(to), ...point.slice(2)];
      if (moved) set(param, moved, control.ends ? [control.ends[0], control.ends[1]] : undefined);
    };
    return place ? [{ name, place, moveTo }] : [];
  });

  const slices = picture.panel.layers.flatMap((layer) => {
    if (layer.shape.kind !== "slice" || layer.shape.param === null || !picture.shows(layer)) return [];
    const { param, at } = layer.shape;
    const [axis, [low, high]] = [clamp(picture.settings[layer.shape.axis], 0, 2), picture.view()];
    const [start, end] = [low, high].map((corner) => [low[0], high[1], high[2]].with(axis, corner[axis]));
    const placeAt = (/** @type {number} */ share) => projection.placeOf(mix(start, end, share));
    const moveTo = (/** @type {Vec} */ to) => {
      const misses = Array.from({ length: 201 }, (_, step) => distance(placeAt(step / 200) ?? [Infinity, 0], to));
      const [first, last] = params[param].control.ends ?? [0, 1];
      set(param, [misses.indexOf(Math.min(...misses)) / 200], [first, last]);
    };
    const place = placeAt(picture.fraction(at));
    return place ? [{ name: params[param].name, place, moveTo }] : [];
  });
  return [...handles, ...slices];
}
