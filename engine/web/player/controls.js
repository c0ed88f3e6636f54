// A control for each `param`, and a button for each `on button`.

import { byId, element, prose } from "./dom.js";
import { assignmentOf, hexOf, usualParams } from "./params.js";
import { ignore } from "./player.js";
import { converted, shortest } from "./scalars.js";

/** @typedef {{ nodes: Node[], show: (value: Vec) => void }} Widget */
/** @typedef {(value: ParamValue) => void} Assign */

/** @param {import("./player.js").Player} player */
export function showControls(player) {
  const { manifest } = player.simulation;
  manifest.controls.params.forEach((param, position) => {
    const [usual, current] = [usualParams(manifest)[position], () => player.params[position]];
    /** @type {Assign} */
    const assign = (value) => void player.set(...assignmentOf(manifest, param.name, value));
    const { nodes, show } = widgetOf(param, current, assign);
    const ariaLabel = `Put ${param.name} back`;
    const undo = element(
      "button",
      { className: "undo", ariaLabel, title: ariaLabel, onclick: () => player.set(position, usual) },
      "↺",
    );
    const doc = param.doc ? [element("small", {}, ...prose(param.doc))] : [];
    byId("params").append(
      element(
        "div",
        { className: "param" },
        element("span", { className: "name" }, param.name),
        undo,
        ...nodes,
        ...doc,
      ),
    );
    const update = () => {
      undo.disabled = `${current()}` === `${usual}`;
      show(current());
    };
    player.addEventListener("params", update);
    update();
  });
  for (const button of manifest.controls.buttons) {
    byId("buttons").append(
      element("button", { title: button.doc, onclick: () => player.press(button).catch(ignore) }, button.label),
    );
  }
}

/** @param {Param} param @param {() => Vec} current @param {Assign} assign @returns {Widget} */
function widgetOf(param, current, assign) {
  const { name, control } = param;
  if (control.names) {
    const options = control.names.map((choice) => element("option", { value: choice }, choice));
    const select = element(
      "select",
      { name, ariaLabel: name, onchange: () => assign(select.selectedIndex) },
      ...options,
    );
    return { nodes: [select], show: ([value]) => (select.selectedIndex = value) };
  }
  if (control.kind === "color") {
    const input = element("input", { type: "color", name, ariaLabel: name, oninput: () => assign(input.value) });
    return { nodes: [input], show: (value) => (input.value = hexOf(value)) };
  }
  const count = current().length;
  const parts = current().map((_, k) => {
    const label = count === 1 ? name : `${name}.${count <= 4 ? "xyzw"[k] : k}`;
    return componentOf(param, label, (number) => assign(current().with(k, number)));
  });
  const rows =
    count === 1
      ? parts[0].nodes
      : parts.map(({ nodes }) => element("div", { className: control.ends ? "row" : "cell" }, ...nodes));
  const nodes = count === 1 ? rows : [element("div", { className: "components" }, ...rows)];
  return { nodes, show: (value) => parts.forEach((part, k) => part.show([value[k]])) };
}

/** @param {Param} param @param {string} label @param {(number: number) => void} assign @returns {Widget} */
function componentOf({ type, control }, label, assign) {
  if (type === "bool") {
    const box = element("input", {
      type: "checkbox",
      name: label,
      ariaLabel: label,
      onchange: () => assign(+box.checked),
    });
    return { nodes: [box], show: ([value]) => (box.checked = value !== 0) };
  }
  const isWhole = type === "i32" || type === "u32";
  const number = element("input", { type: "number", step: isWhole ? "1" : "any", ariaLabel: `${label} as a number` });
  number.onchange = () => {
    if (number.value && Number.isFinite(converted(+number.value, type))) assign(converted(+number.value, type));
  };
  const showNumber = (/** @type {Vec} */ [value]) => (number.value = `${shortest(value, type)}`);
  if (!control.ends) return { nodes: [number], show: showNumber };

  const [warp, unwarp] = control.isLogarithmic
    ? [Math.log10, (/** @type {number} */ at) => 10 ** at]
    : [Number, Number];
  const [low, high] = control.ends;
  const [min, max, step] = [`${warp(low)}`, `${warp(high)}`, isWhole && !control.isLogarithmic ? "1" : "any"];
  const slider = element("input", { type: "range", name: label, ariaLabel: label, min, max, step });
  // About a thousandth of its range, or of its value.
  const digits = Math.min(Math.max(3 - Math.floor(Math.log10(Math.abs(high - low))), 0), 100);
  const rounded = (/** @type {number} */ value) =>
    isWhole ? Math.round(value) : +(control.isLogarithmic ? value.toPrecision(3) : value.toFixed(digits));
  slider.oninput = () => assign(Math.min(Math.max(rounded(unwarp(+slider.value)), low), high));
  const show = (/** @type {Vec} */ [value]) => {
    slider.ariaValueText = showNumber([value]);
    // The keys must be able to creep from one whole number to the next.
    if (converted(rounded(unwarp(+slider.value)), type) !== value) slider.value = `${warp(value)}`;
  };
  return { nodes: [number, slider], show };
}
