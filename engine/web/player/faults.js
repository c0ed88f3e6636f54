// What stops a scene, and the texts of its faults and prints.

import { scalarOfWord, spelt } from "./scalars.js";

/** A failed check. Its message is filled in where the frame is known. */
export class Fault extends Error {
  /** @param {number} site @param {number[]} values */
  constructor(site, values) {
    super();
    this.name = "Fault";
    this.site = site;
    this.values = values;
  }

  /** @param {Manifest} manifest @param {number} frame */
  explained(manifest, frame) {
    this.message ||= `${manifest.sites[this.site].place}: ${textOf(manifest, this.site, this.values)} (frame ${frame})`;
    return this;
  }
}

/** @param {Manifest} manifest @param {number} site @param {number[]} values */
export function textOf(manifest, site, values) {
  const rest = [...values];
  const text = (/** @type {ScalarType} */ type, value = rest.shift()) =>
    value === undefined ? "_" : spelt(value, type);
  return manifest.sites[site].pieces.map((piece) => (typeof piece === "string" ? piece : text(piece.type))).join("");
}

/** @param {Manifest} manifest @param {number} site @param {ArrayLike<number>} words */
export function valuesOf(manifest, site, words) {
  const types = manifest.sites[site].pieces.flatMap((piece) => (typeof piece === "string" ? [] : [piece.type]));
  return types.slice(0, words.length).map((type, k) => scalarOfWord(words[k], type));
}

/** @param {string} what @param {string} name @param {string[]} known */
export function unknown(what, name, known) {
  return new Error(`no ${what} is called \`${name}\`; the scene has ${known.join(", ") || "none"}`);
}
