// Makes the pipelines of a scene's kernels.

/** The arguments, the status and the scratch come before the fields. */
const FIXED_BINDINGS = 3;

/** @typedef {{ layout: GPUBindGroupLayout, pipelines: GPUComputePipeline[] }} Compiled */

export class Kernels {
  /** @type {Compiled[]} */
  #compiled = [];

  /** @param {GPUDevice} device @param {Code} code */
  constructor(device, code) {
    this.device = device;
    this.code = code;
  }

  /** Compiles what these entry points launch, without holding up the browser. @param {number[]} entries */
  async prepare(entries) {
    const launches = this.code.launches.filter((launch) => entries.includes(launch.entry));
    const compile = async (/** @type {number} */ kernel) => {
      const { layout, descriptors } = this.#describe(kernel);
      const pipelines = await Promise.all(descriptors.map((it) => this.device.createComputePipelineAsync(it)));
      this.#compiled[kernel] = { layout, pipelines };
    };
    await Promise.all([...new Set(launches.map((launch) => launch.kernel))].map(compile));
  }

  /** One that reduces has a second pipeline, which combines the workgroups' parts. @param {number} kernel */
  get(kernel) {
    if (!this.#compiled[kernel]) {
      const { layout, descriptors } = this.#describe(kernel);
      this.#compiled[kernel] = { layout, pipelines: descriptors.map((it) => this.device.createComputePipeline(it)) };
    }
    return this.#compiled[kernel];
  }

  /** @param {number} kernel */
  #describe(kernel) {
    const { wgsl, bindings, reduces } = this.code.kernels[kernel];
    /** @type {GPUBindGroupLayoutEntry[]} */
    const entries = Array.from({ length: FIXED_BINDINGS + bindings.length }, (_, binding) => ({
      binding,
      visibility: GPUShaderStage.COMPUTE,
      buffer: binding === 0 ? { type: "uniform", hasDynamicOffset: true } : { type: "storage" },
    }));
    const layout = this.device.createBindGroupLayout({ entries });
    const module = this.device.createShaderModule({ code: wgsl });
    const whole = this.device.createPipelineLayout({ bindGroupLayouts: [layout] });
    const entryPoints = reduces ? ["main", "finish"] : ["main"];
    return {
      layout,
      descriptors: entryPoints.map((entryPoint) => ({ layout: whole, compute: { module, entryPoint } })),
    };
  }
}
