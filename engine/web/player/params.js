// A parameter's value as a caller gives it, and as the page's address holds it.

import { unknown } from "./faults.js";
import { converted, shortest } from "./scalars.js";

/** Safari refuses more than a few changes of the address in a second. */
const ADDRESS_MILLISECONDS = 350;

/** @param {Vec} color */
export function hexOf(color) {
  const byteOf = (/** @type {number} */ channel) => Math.min(Math.max(Math.round(255 * channel), 0), 255);
  return `#${color.map((channel) => byteOf(channel).toString(16).padStart(2, "0")).join("")}`;
}

/** @param {Param} param @param {string} text */
function numbersIn({ control }, text) {
  if (control.names?.includes(text)) return [control.names.indexOf(text)];
  const channels = control.kind === "color" && /^#?([\da-f]{2})([\da-f]{2})([\da-f]{2})$/i.exec(text);
  if (channels) return channels.slice(1).map((digits) => parseInt(digits, 16) / 255);
  return text.split(",").map((part) => (part === "true" ? 1 : part === "false" ? 0 : part.trim() ? Number(part) : NaN));
}

/** Its position, and its value in its type. @param {Manifest} manifest @param {string} name @param {ParamValue} given @returns {[number, Vec]} */
export function assignmentOf({ controls, beginning }, name, given) {
  const names = controls.params.map((param) => param.name);
  if (!names.includes(name)) throw unknown("parameter", name, names);
  const [position, param] = [names.indexOf(name), controls.params[names.indexOf(name)]];
  const numbers = numbersIn(param, typeof given === "object" && given ? Array.from(given).join() : `${given}`);
  const [choices, count] = [param.control.names, beginning.params[position].length];
  const isWhole = param.type === "i32" || param.type === "u32";
  const fits = (/** @type {number} */ number) =>
    Number.isFinite(converted(number, param.type)) &&
    !Number.isNaN(number) &&
    (!isWhole || converted(number, param.type) === number);
  if (numbers.length !== count || !numbers.every(fits) || (choices && !(numbers[0] in choices))) {
    const kind =
      param.type === "bool"
        ? "true or false"
        : `${count} ${isWhole ? "whole" : "finite"} number${count > 1 ? "s" : ""}`;
    throw new Error(`\`${name}\` takes ${choices ? `one of ${choices.join(", ")}` : kind}, not ${given}`);
  }
  return [position, numbers.map((number) => converted(number, param.type))];
}

/** Those that the page was exported with. @param {Manifest} manifest */
export function usualParams({ beginning }) {
  return beginning.params.map((value) => value.map(Number));
}

/** What is not a parameter's name there may be the embedding page's. @param {Manifest} manifest @param {(note: string) => void} complain */
export function paramsInAddress(manifest, complain) {
  const params = usualParams(manifest);
  for (const [name, text] of new URLSearchParams(location.hash.slice(1))) {
    if (!manifest.controls.params.some((param) => param.name === name)) continue;
    try {
      const [position, value] = assignmentOf(manifest, name, text);
      params[position] = value;
    } catch (error) {
      complain(`The link's value is left out: ${/** @type {Error} */ (error).message}`);
    }
  }
  return params;
}

/** Keeps the moved parameters in the address, and follows a change of that. @param {import("./player.js").Player} player @param {(note: string) => void} complain */
export function linkAddress(player, complain) {
  const { manifest } = player.simulation;
  let [written, timer] = [-Infinity, 0];
  const write = () => {
    const moved = manifest.controls.params.flatMap(({ name, type, control }, k) => {
      const [value, isUsual] = [player.params[k], `${player.params[k]}` === `${usualParams(manifest)[k]}`];
      const text =
        control.names?.[value[0]] ?? value.map((it) => (type === "bool" ? it !== 0 : shortest(it, type))).join();
      return isUsual ? [] : [`${encodeURIComponent(name)}=${encodeURIComponent(text).replaceAll("%2C", ",")}`];
    });
    written = performance.now();
    // A frame whose document is given inline has no address of its own.
    if (location.protocol !== "about:")
      history.replaceState(null, "", `${location.href.split("#")[0]}${moved.length ? "#" : ""}${moved.join("&")}`);
  };
  player.addEventListener("params", () => {
    clearTimeout(timer);
    const wait = written + ADDRESS_MILLISECONDS - performance.now();
    if (wait > 0) timer = setTimeout(write, wait);
    else write();
  });
  addEventListener("hashchange", () => paramsInAddress(manifest, complain).forEach((value, k) => player.set(k, value)));
}
