// The choice of what a drag does: a tool with its shape and size, the scene's own mouse, or moving the view.

import { STROKE_SHAPES } from "./brush.js";
import { byId, element } from "./dom.js";
import { ignore } from "./player.js";
import { mix } from "./vectors.js";

export class Palette {
  /** @type {Entry | "hand" | "view"} */
  mode;

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    const { controls, drawing } = player.simulation.manifest;
    const [{ tools, readsButtons }, { is3d, layers }] = [controls, drawing.panels[0]];
    /** @type {[Palette["mode"], string, string][]} */
    const modes = tools.map((tool) => [tool, tool.label, tool.doc]);
    if (readsButtons) modes.unshift(["hand", "Hand", "Gives the mouse to the scene."]);
    if (is3d || modes.length === 0)
      modes.push(["view", "Turn", "Turns the view. Alt, or two fingers, do that with any tool."]);
    this.mode = modes[0][0];
    const buttons = modes.map(([mode, label, title]) =>
      element("button", { title, onclick: () => choose(mode) }, label),
    );
    const choose = (/** @type {Palette["mode"]} */ mode) => {
      this.mode = mode;
      buttons.forEach((button, k) => (button.ariaPressed = `${modes[k][0] === mode}`));
      player.redraw();
    };
    choose(this.mode);
    // Choosing how to draw is asking to draw.
    const onchange = () => typeof this.mode === "string" && choose(tools[0]);
    const options = (/** @type {string[]} */ names) => names.map((name) => element("option", {}, name));
    this.shape = element("select", { ariaLabel: "Shape", onchange }, ...options(STROKE_SHAPES));
    this.eraser = element("input", { type: "checkbox", onchange });
    const [min, max, value] = [0.002, 0.25, 0.015].map((share) => `${Math.log(share)}`);
    this.size = element("input", { type: "range", min, max, step: "any", value });
    const oninput = () => player.redraw();
    this.axis = element("select", { ariaLabel: "Draw on a plane across", oninput }, ...options(["x", "y", "z"]));
    this.axis.selectedIndex = layers.some(({ shape }) => shape.kind === "surface") ? 1 : 2;
    this.share = element("input", { type: "range", min: "0", max: "1", step: "any", value: "0.5", oninput });
    const clear = () => {
      player.strokes = [];
      player.reset().catch(ignore);
    };
    const style = [this.shape, element("label", {}, this.eraser, "Erase"), element("label", {}, "Size", this.size)];
    const plane = is3d ? [element("label", {}, "Plane", this.share), this.axis] : [];
    if (modes.length > 1) byId("palette").append(...buttons);
    if (tools.length > 0)
      byId("palette").append(
        ...(modes.length > 1 ? [] : buttons),
        ...style,
        ...plane,
        element("button", { onclick: clear }, "Clear drawing"),
      );
  }

  /** That which is drawn on in 3D. @param {Box} view @returns {import("./projection.js").Plane} */
  plane([low, high]) {
    return {
      point: mix(low, high, +this.share.value),
      normal: [0, 1, 2].map((axis) => +(axis === this.axis.selectedIndex)),
    };
  }

  /** @param {Entry} tool @param {Vec} point @param {import("./picture.js").Picture} picture @param {boolean} erases @returns {Stroke} */
  strokeAt({ label }, point, picture, erases) {
    const [[low, high], hasDepth] = [picture.view(), picture.panel.is3d];
    const radius = Math.exp(+this.size.value) * Math.abs(high[1] - low[1]);
    return {
      tool: label,
      shape: this.shape.value,
      points: [point],
      hasDepth,
      radius,
      erases: erases || this.eraser.checked,
    };
  }
}
