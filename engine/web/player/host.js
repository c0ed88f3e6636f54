// What a scene's script calls: it encodes launches, and learns of their faults and prints. `engine/gpu` does the same.

import { Fault, textOf, valuesOf } from "./faults.js";
import { Memory, storageBuffer } from "./memory.js";
import { scalarOfWord } from "./scalars.js";

/** Few enough that a submission ends before a system takes the GPU for hung. */
const DISPATCHES_A_SUBMISSION = 512;
const UNIFORM_ALIGNMENT = 256;

/** One run of a scene, from a reset to the next. */
export class Host {
  /** @type {{ encoder: GPUCommandEncoder, pass: GPUComputePassEncoder, dispatches: number } | null} */
  #recording = null;
  #uniformWords = 0;
  /** @type {Map<string, GPUBindGroup>} */
  #bindGroups = new Map();

  /**
   * @param {import("./kernels.js").Kernels} kernels @param {Manifest} manifest @param {Uint8Array<ArrayBuffer>} data
   * @param {(line: string) => void} onPrint
   */
  constructor(kernels, manifest, data, onPrint) {
    const [{ device }, { code }] = [kernels, manifest];
    this.kernels = kernels;
    this.device = device;
    this.manifest = manifest;
    this.onPrint = onPrint;
    this.memory = new Memory(device, manifest, data);
    this.status = storageBuffer(device, code.status.bytes);
    this.scratch = storageBuffer(device, code.scratch.bytes);
    device.queue.writeBuffer(this.scratch, 4 * code.scratch.firstTable, data.subarray(...code.scratch.tables));
    const widest = code.kernels.reduce((most, kernel) => Math.max(most, kernel.uniformBytes), 0);
    const size = DISPATCHES_A_SUBMISSION * (widest + UNIFORM_ALIGNMENT);
    this.uniforms = new Uint32Array(size / 4);
    this.uniformBuffer = device.createBuffer({ size, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
    this.blindGroups = device.adapterInfo?.isFallbackAdapter ? code.blindGroups.software : code.blindGroups.hardware;
  }

  /** @param {number} id @param {number[]} words Its arguments. */
  launch(id, words) {
    const launch = this.manifest.code.launches[id];
    const kernel = this.manifest.code.kernels[launch.kernel];
    const { layout, pipelines } = this.kernels.get(launch.kernel);
    const [groups, bindGroup] = [this.#groups(launch, kernel, words), this.#bindGroup(launch, kernel, layout)];
    const most = Math.min(kernel.mostGroupsADispatch, this.device.limits.maxComputeWorkgroupsPerDimension);
    for (let first = 0; first < groups; first += most) {
      this.#dispatch(
        pipelines[0],
        bindGroup,
        this.#addUniforms(id, words, first, groups),
        Math.min(most, groups - first),
      );
    }
    if (kernel.reduces) this.#dispatch(pipelines[1], bindGroup, this.#addUniforms(id, words, 0, groups), 1);
  }

  /** @param {number} a @param {number} b */
  swap(a, b) {
    this.memory.swap(a, b);
  }

  /** @param {number} field @param {number} count */
  reserve(field, count) {
    const old = this.memory.reserve(field, count);
    if (!old) return;
    this.submit();
    old.destroy();
    this.#bindGroups.clear();
  }

  /** @param {number} slot @param {ScalarType} type */
  async fetch(slot, type) {
    const [word] = await this.collect([{ buffer: this.scratch, start: 8 * slot, bytes: 4 }]);
    return scalarOfWord(word.getUint32(0, true), type);
  }

  /** Sends off what has been launched. */
  submit() {
    if (!this.#recording) return;
    this.#recording.pass.end();
    this.device.queue.writeBuffer(this.uniformBuffer, 0, this.uniforms, 0, this.#uniformWords);
    this.device.queue.submit([this.#recording.encoder.finish()]);
    [this.#recording, this.#uniformWords] = [null, 0];
  }

  /**
   * Gives these bytes as they are once all launches have run. Fails with the first fault.
   * @param {import("./memory.js").Stretch[]} stretches
   */
  async collect(stretches) {
    const { status } = this.manifest.code;
    const copied = this.copy([{ buffer: this.status, start: 0, bytes: status.bytes }, ...stretches]);
    if (status.lineStride > 0) this.device.queue.writeBuffer(this.status, 4 * status.printCount, new Uint32Array(1));
    const [report, ...views] = await copied;
    this.#heed(new Uint32Array(report.buffer, 0, status.bytes / 4));
    return views;
  }

  /** The same, whether or not there was a fault. @param {import("./memory.js").Stretch[]} stretches */
  async copy(stretches) {
    this.submit();
    const sizes = stretches.map(({ start, bytes }) => Math.ceil(((start % 4) + bytes) / 4) * 4);
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const stagings = sizes.map((size) => this.device.createBuffer({ size, usage }));
    const encoder = this.device.createCommandEncoder();
    stretches.forEach(({ buffer, start }, k) => {
      encoder.copyBufferToBuffer(buffer, start - (start % 4), stagings[k], 0, sizes[k]);
    });
    this.device.queue.submit([encoder.finish()]);
    await Promise.all(stagings.map((staging) => staging.mapAsync(GPUMapMode.READ)));
    return stagings.map((staging, k) => {
      const view = new DataView(staging.getMappedRange().slice(0), stretches[k].start % 4);
      staging.destroy();
      return view;
    });
  }

  destroy() {
    this.memory.destroy();
    [this.status, this.scratch, this.uniformBuffer].forEach((buffer) => buffer.destroy());
  }

  /** @param {Uint32Array} words The status. */
  #heed(words) {
    const [{ manifest }, { status, launches }] = [this, this.manifest.code];
    const [count, kept] = [words[status.printCount], Math.min(words[status.printCount], status.mostLines)];
    for (let at = status.lines; at < status.lines + kept * status.lineStride; at += status.lineStride) {
      const site = launches[words[at]].sites[words[at + 1]];
      const lowWords = words.slice(at + 2, at + status.lineStride).filter((_, k) => k % 2 === 0);
      this.onPrint(textOf(manifest, site, valuesOf(manifest, site, lowWords)));
    }
    if (count > kept) this.onPrint(`(${count - kept} more lines were dropped in this frame)`);
    if (!words[status.claimed]) return;
    const launch = launches[words[status.launch]];
    if (words[status.site] === status.tooManyIterations) throw this.#tooManyIterations(launch);
    const site = launch.sites[words[status.site]];
    throw new Fault(site, valuesOf(manifest, site, words.slice(status.values, status.printCount)));
  }

  /** @param {Launch} launch */
  #tooManyIterations({ name }) {
    return new Error(`a \`forall\` in \`${name}\` has more than ${this.manifest.code.mostIterations} iterations`);
  }

  /** @param {Launch} launch @param {Kernel} kernel @param {number[]} words */
  #groups(launch, kernel, words) {
    let iterations = 1;
    for (const count of kernel.counts) {
      if (count === null) return this.blindGroups;
      iterations *= Math.max(typeof count === "number" ? count : words[count[0]] | 0, 0);
    }
    if (iterations > this.manifest.code.mostIterations) throw this.#tooManyIterations(launch);
    return Math.min(Math.ceil(iterations / kernel.iterationsAGroup), kernel.mostGroups);
  }

  /** @param {Launch} launch @param {Kernel} kernel @param {GPUBindGroupLayout} layout */
  #bindGroup(launch, kernel, layout) {
    const positions = kernel.bindings.map((field) => this.memory.places[launch.fields[field]].buffer);
    const key = `${launch.kernel} ${positions}`;
    let group = this.#bindGroups.get(key);
    if (!group) {
      const storage = [this.status, this.scratch, ...positions.map((position) => this.memory.buffers[position])];
      const resources = [
        { buffer: this.uniformBuffer, size: kernel.uniformBytes },
        ...storage.map((buffer) => ({ buffer })),
      ];
      group = this.device.createBindGroup({
        layout,
        entries: resources.map((resource, binding) => ({ binding, resource })),
      });
      this.#bindGroups.set(key, group);
    }
    return group;
  }

  /**
   * In the order of `engine/wgsl/src/interface.rs`. Gives their offset in bytes.
   * @param {number} id @param {number[]} words @param {number} firstGroup @param {number} groups
   */
  #addUniforms(id, words, firstGroup, groups) {
    const { launches, scratch, status } = this.manifest.code;
    // A page reads the status after each frame, so its shaders need not say in which one a fault was.
    const all = [id, 0, firstGroup, groups, scratch.firstPartial, status.lineStride];
    for (const field of launches[id].fields) all.push(this.memory.places[field].offset);
    for (const word of words) all.push(word, 0);
    all.push(...launches[id].spill);
    const offset = Math.ceil((4 * this.#uniformWords) / UNIFORM_ALIGNMENT) * UNIFORM_ALIGNMENT;
    this.uniforms.set(all, offset / 4);
    this.#uniformWords = offset / 4 + all.length;
    return offset;
  }

  /** @param {GPUComputePipeline} pipeline @param {GPUBindGroup} bindGroup @param {number} offset @param {number} groups */
  #dispatch(pipeline, bindGroup, offset, groups) {
    if (!this.#recording) {
      const encoder = this.device.createCommandEncoder();
      this.#recording = { encoder, pass: encoder.beginComputePass(), dispatches: 0 };
    }
    this.#recording.pass.setPipeline(pipeline);
    this.#recording.pass.setBindGroup(0, bindGroup, [offset]);
    this.#recording.pass.dispatchWorkgroups(groups);
    if (++this.#recording.dispatches === DISPATCHES_A_SUBMISSION) this.submit();
  }
}
