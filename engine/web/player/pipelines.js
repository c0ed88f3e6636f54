// The pipelines and bind groups of a picture. Each pipeline is compiled on first use, and then kept.

/** @typedef {{ resource: GPUBindingResource, layout: Omit<GPUBindGroupLayoutEntry, "binding"> }} Bound */
/** @typedef {{ key: string, layout: GPUBindGroupLayout, group: GPUBindGroup }} Group */
/** @typedef {{ constants: Record<string, number>, groups: Group[] }} Setup */

/** @type {Record<Onto["blend"], GPUBlendComponent | null>} */
const BLENDS = {
  replace: null,
  over: { operation: "add", srcFactor: "one", dstFactor: "one-minus-src-alpha" },
  add: { operation: "add", srcFactor: "one", dstFactor: "one" },
};

/** @template T @param {Map<string, T>} map @param {string} key @param {() => T} make */
export function kept(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

export class Pipelines {
  /** @type {Map<string, GPUShaderModule>} */
  #modules = new Map();
  /** @type {Map<string, GPUBindGroupLayout>} */
  #layouts = new Map();
  /** @type {Map<string, GPURenderPipeline>} */
  #render = new Map();
  /** @type {Map<string, GPUComputePipeline>} */
  #compute = new Map();

  /** @param {GPUDevice} device @param {Record<string, string>} shaders */
  constructor(device, shaders) {
    this.device = device;
    this.shaders = shaders;
  }

  /** @param {Bound[]} bound In order, from binding 0. @returns {Group} */
  bind(bound) {
    const entries = bound.map(({ layout }, binding) => ({ binding, ...layout }));
    const key = JSON.stringify(entries);
    const layout = kept(this.#layouts, key, () => this.device.createBindGroupLayout({ entries }));
    const group = this.device.createBindGroup({
      layout,
      entries: bound.map(({ resource }, binding) => ({ binding, resource })),
    });
    return { key, layout, group };
  }

  /** @param {string} shader @param {string} entryPoint @param {Setup} setup */
  compute(shader, entryPoint, setup) {
    return kept(this.#compute, keyOf([shader, entryPoint], setup), () => {
      const compute = { module: this.#module(shader), entryPoint, constants: setup.constants };
      return this.device.createComputePipeline({ layout: this.#layout(setup), compute });
    });
  }

  /** @param {Call["step"]} step @param {Onto} onto @param {Setup} setup */
  render(step, { colors, depths, blend }, setup) {
    const [formats, count] = [
      colors.map(({ format }) => format),
      (colors[0] ?? depths).kind === "multisampled" ? 4 : 1,
    ];
    return kept(this.#render, keyOf([step, formats, count, !depths, blend], setup), () => {
      const [stage, sum] = [{ module: this.#module(step.shader), constants: setup.constants }, BLENDS[blend]];
      const targets = formats.map((format) => ({ format, blend: sum ? { color: sum, alpha: sum } : undefined }));
      return this.device.createRenderPipeline({
        layout: this.#layout(setup),
        vertex: { ...stage, entryPoint: step.vertex },
        fragment: step.fragment ? { ...stage, entryPoint: step.fragment, targets } : undefined,
        multisample: { count },
        depthStencil: depths
          ? { format: depths.format, depthWriteEnabled: blend === "replace", depthCompare: "greater-equal" }
          : undefined,
      });
    });
  }

  /** @param {string} shader */
  #module(shader) {
    return kept(this.#modules, shader, () =>
      this.device.createShaderModule({ label: shader, code: this.shaders[shader] }),
    );
  }

  /** @param {Setup} setup */
  #layout({ groups }) {
    return this.device.createPipelineLayout({ bindGroupLayouts: groups.map(({ layout }) => layout) });
  }
}

/** @param {unknown[]} own @param {Setup} setup */
function keyOf(own, { constants, groups }) {
  return JSON.stringify([own, constants]) + groups.map(({ key }) => key);
}
