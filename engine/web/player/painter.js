// Carries out the renderer's score. `gpu/player.rs` does the same on the desktop, and no layer is known to either.

import { evaluate } from "./formulas.js";
import { atlasOf } from "./labels.js";
import { Pipelines } from "./pipelines.js";
import { Pool, sheetOptions } from "./pool.js";
import { bitsOfFloat, converted } from "./scalars.js";
import { greatest, least, minus } from "./vectors.js";

const COLORMAP_LEVELS = 256;

/** @type {Record<Uniform["open"][0][1], (value: number) => number>} */
const ENCODINGS = {
  float: bitsOfFloat,
  whole: (value) => converted(value, "u32"),
  key: (value) => (bitsOfFloat(value) >>> 31 ? ~bitsOfFloat(value) : bitsOfFloat(value) | (1 << 31)),
};

/** What all pictures of a page share. */
export class Painter {
  /** @param {GPUDevice} device @param {Drawing} drawing @param {Uint8Array<ArrayBuffer>} data @param {GPUCanvasContext} context */
  constructor(device, drawing, data, context) {
    this.device = device;
    this.drawing = drawing;
    this.context = context;
    context.configure({ device, ...sheetOptions() });
    this.pipelines = new Pipelines(device, drawing.shaders);
    this.pool = new Pool(device);
    this.colormaps = data.subarray(...drawing.colormaps);
    const linear = /** @type {const} */ ({ magFilter: "linear", minFilter: "linear" });
    this.samplers = [device.createSampler(), device.createSampler(linear)];
    this.comparison = device.createSampler({ ...linear, compare: "greater-equal" });
    const { indices, anInstance } = drawing.quads;
    const all = Uint16Array.from({ length: anInstance * indices.length }, (_, k) => {
      return 4 * Math.floor(k / indices.length) + indices[k % indices.length];
    });
    this.quads = device.createBuffer({ size: all.byteLength, usage: GPUBufferUsage.INDEX | GPUBufferUsage.COPY_DST });
    device.queue.writeBuffer(this.quads, 0, all);
  }

  /** @param {Framed[]} panels @param {import("./memory.js").Memory} memory */
  paint(panels, memory) {
    const painting = new Painting(this, panels, memory);
    for (const [when, command] of this.drawing.score.commands) {
      if (painting.value(when)) painting.carryOut(command);
    }
    this.device.queue.submit([painting.encoder.finish()]);
    this.pool.dropUnused();
  }
}

/** One picture, while it is encoded. */
class Painting {
  /** All are written before any pass runs, so each takes a buffer. */
  #uploads = 0;

  /** @param {Painter} painter @param {Framed[]} panels @param {import("./memory.js").Memory} memory */
  constructor(painter, panels, memory) {
    this.painter = painter;
    this.panels = panels;
    this.memory = memory;
    this.target = painter.context.getCurrentTexture();
    this.encoder = painter.device.createCommandEncoder();
    const [size, offsets] = [[this.target.width, this.target.height], memory.places.map(({ offset }) => offset)];
    this.value = evaluate(painter.drawing.score, { size, offsets, panels });
  }

  /** @param {Command} command */
  carryOut(command) {
    if (command.kind === "clear") {
      this.encoder.clearBuffer(this.#buffer(command.buffer), 0, this.value(command.bytes));
    } else if (command.kind === "copy") {
      const [from, to] = [this.#texture(command.from), this.#texture(command.to)];
      this.encoder.copyTextureToTexture({ texture: from }, { texture: to }, [from.width, from.height]);
    } else if (command.kind === "dispatch") {
      const [setup, [x, y, z]] = [this.#setUp(command.program), command.workgroups.map(this.value)];
      const pass = this.encoder.beginComputePass();
      pass.setPipeline(this.painter.pipelines.compute(command.shader, command.entry, setup));
      setup.groups.forEach(({ group }, k) => pass.setBindGroup(k, group));
      pass.dispatchWorkgroups(x, y, z);
      pass.end();
    } else {
      this.#paint(command.onto, command.calls);
    }
  }

  /** @param {Onto} onto @param {Call[]} calls */
  #paint(onto, calls) {
    const { pipelines, quads, drawing } = this.painter;
    const size = (onto.colors[0] ?? onto.depths).size.map(this.value);
    const prepared = calls.flatMap((call) => {
      const [own, shared] = [call.area, onto.area].map(({ start, end }) => [
        start.map(this.value),
        end.map(this.value),
      ]);
      const start = greatest(greatest(own[0], shared[0]), 0);
      const extent = minus(least(least(own[1], shared[1]), size), start);
      const isDue = this.value(call.when) && Math.min(...extent) > 0;
      return isDue ? [{ call, start, extent, setup: this.#setUp(call.program) }] : [];
    });
    const pass = this.#begin(onto);
    pass.setIndexBuffer(quads, "uint16");
    for (const { call, start, extent, setup } of prepared) {
      pass.setScissorRect(start[0], start[1], extent[0], extent[1]);
      pass.setPipeline(pipelines.render(call.step, onto, setup));
      setup.groups.forEach(({ group }, k) => pass.setBindGroup(k, group));
      const [count, { indices, anInstance }] = [converted(this.value(call.geometry.count), "u32"), drawing.quads];
      if (count === 0) continue;
      if (call.geometry.kind === "triangles") pass.draw(3 * count);
      else pass.drawIndexed(Math.min(count, anInstance) * indices.length, Math.ceil(count / anInstance));
    }
    pass.end();
  }

  /** @param {Onto} onto */
  #begin({ colors, depths, resolved, clear, blend }) {
    return this.encoder.beginRenderPass({
      colorAttachments: colors.map((color) => ({
        view: this.#view(color),
        resolveTarget: resolved ? this.#view(resolved) : undefined,
        clearValue: clear?.map(this.value),
        loadOp: clear ? "clear" : "load",
        storeOp: resolved ? "discard" : "store",
      })),
      depthStencilAttachment: depths
        ? {
            view: this.#view(depths),
            depthClearValue: 0,
            depthLoadOp: clear && blend === "replace" ? "clear" : "load",
            depthStoreOp: "store",
          }
        : undefined,
    });
  }

  /** @param {Program} program @returns {import("./pipelines.js").Setup} */
  #setUp({ constants, groups }) {
    const used = groups.slice(0, groups.findLastIndex((bindings) => bindings.length > 0) + 1);
    return {
      constants: Object.fromEntries(constants.map(([name, number]) => [name, this.value(number)])),
      groups: used.map((bindings) => this.painter.pipelines.bind(bindings.map((binding) => this.#bound(binding)))),
    };
  }

  /** @param {Binding} binding @returns {import("./pipelines.js").Bound} */
  #bound(binding) {
    const { VERTEX, FRAGMENT, COMPUTE } = GPUShaderStage;
    const visibility = FRAGMENT | COMPUTE | (binding.kind === "store" || binding.kind === "writes" ? 0 : VERTEX);
    switch (binding.kind) {
      case "texture": {
        const [{ kind, format }, resource] = [binding.of, this.#view(binding.of)];
        const [multisampled, viewDimension] = /** @type {const} */ ([
          kind === "multisampled",
          kind === "voxels" ? "3d" : "2d",
        ]);
        const isFiltered = !multisampled && format !== "rg32float";
        const sampleType = format === "depth32float" ? "depth" : isFiltered ? "float" : "unfilterable-float";
        return { resource, layout: { visibility, texture: { sampleType, viewDimension, multisampled } } };
      }
      case "store": {
        const storageTexture = /** @type {const} */ ({ format: binding.of.format, viewDimension: "3d" });
        return { resource: this.#view(binding.of), layout: { visibility, storageTexture } };
      }
      case "sampler":
        return { resource: this.painter.samplers[this.value(binding.of)], layout: { visibility, sampler: {} } };
      case "comparison":
        return { resource: this.painter.comparison, layout: { visibility, sampler: { type: "comparison" } } };
      case "uniform":
        return { resource: { buffer: this.#upload(binding.of) }, layout: { visibility, buffer: {} } };
      default: {
        const type = binding.kind === "reads" ? "read-only-storage" : "storage";
        return { resource: { buffer: this.#buffer(binding.of) }, layout: { visibility, buffer: { type } } };
      }
    }
  }

  /** @param {Uniform} uniform */
  #upload({ words, open, found }) {
    const filled = Uint32Array.from(words);
    for (const [position, encoding, number] of open) filled[position] = ENCODINGS[encoding](this.value(number));
    const whole = this.painter.pool.buffer(`upload ${this.#uploads++}`, filled.byteLength);
    this.painter.device.queue.writeBuffer(whole, 0, filled);
    for (const { buffer, bytes } of found) {
      const [source, length] = [this.#buffer(buffer), bytes.end - bytes.start];
      this.encoder.copyBufferToBuffer(source, source.size - length, whole, bytes.start, length);
    }
    return whole;
  }

  /** @param {ScoreBuffer} buffer */
  #buffer(buffer) {
    if (buffer.kind === "field") return this.memory.bufferOf(buffer.field);
    const [name, number] = buffer.purpose;
    return this.painter.pool.buffer(`${buffer.kind} ${name} ${this.value(number)}`, this.value(buffer.bytes));
  }

  /** @param {ScoreTexture} texture */
  #view(texture) {
    return this.#texture(texture).createView({ format: texture.format });
  }

  /** @param {ScoreTexture} texture */
  #texture(texture) {
    const [{ pool, colormaps, drawing }, { kind, purpose, format }] = [this.painter, texture];
    const number = this.value(purpose[1]);
    if (kind === "target") return this.target;
    if (kind === "colormaps") {
      return pool.filled(
        "lasting colormaps",
        format,
        [COLORMAP_LEVELS, colormaps.length / 4 / COLORMAP_LEVELS],
        () => colormaps,
      );
    }
    if (kind !== "atlas") return pool.texture(`${purpose[0]} ${number}`, texture, texture.size.map(this.value));
    const { letters } = drawing.panels.flatMap(({ layers }) => layers)[number];
    const label = /** @type {Label} */ (this.panels.flatMap(({ layers }) => layers)[number].label);
    const { size, texels } = atlasOf(letters, label, drawing.atlasColumns);
    return pool.filled(`atlas ${number} ${label.fontSize} ${label.isDark}`, format, size, texels);
  }
}
