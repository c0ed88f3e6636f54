// Textures and buffers that are made when a picture first needs them, and kept while each next one does.

import { kept } from "./pipelines.js";

/** Of a texture that holds a picture, and has a view that blends in linear light. */
export function sheetOptions() {
  const { RENDER_ATTACHMENT, TEXTURE_BINDING, COPY_SRC, COPY_DST } = GPUTextureUsage;
  /** @type {{ format: GPUTextureFormat, viewFormats: GPUTextureFormat[] }} */
  const formats = { format: "rgba8unorm", viewFormats: ["rgba8unorm-srgb"] };
  return { ...formats, usage: RENDER_ATTACHMENT | TEXTURE_BINDING | COPY_SRC | COPY_DST };
}

export class Pool {
  /** @type {Map<string, GPUTexture>} */
  #textures = new Map();
  /** @type {Map<string, GPUBuffer>} */
  #buffers = new Map();
  /** @type {Set<string>} */
  #used = new Set();

  /** @param {GPUDevice} device */
  constructor(device) {
    this.device = device;
  }

  /** @param {string} purpose @param {ScoreTexture} texture @param {Vec} size */
  texture(purpose, { kind, format }, size) {
    const { RENDER_ATTACHMENT, TEXTURE_BINDING, STORAGE_BINDING } = GPUTextureUsage;
    return kept(this.#textures, this.#use(`${kind} ${purpose} ${size}`), () => {
      if (kind === "sheet") return this.device.createTexture({ size, ...sheetOptions() });
      const usage = TEXTURE_BINDING | (kind === "voxels" ? STORAGE_BINDING : RENDER_ATTACHMENT);
      const [dimension, sampleCount] = /** @type {const} */ ([
        kind === "voxels" ? "3d" : "2d",
        kind === "multisampled" ? 4 : 1,
      ]);
      return this.device.createTexture({ label: purpose, size, format, usage, dimension, sampleCount });
    });
  }

  /** @param {string} key @param {GPUTextureFormat} format @param {Vec} size @param {() => Uint8Array<ArrayBuffer>} texels */
  filled(key, format, size, texels) {
    return kept(this.#textures, this.#use(key), () => {
      const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_DST;
      const [texture, bytes] = [this.device.createTexture({ size, format, usage }), texels()];
      this.device.queue.writeTexture({ texture }, bytes, { bytesPerRow: bytes.length / size[1] }, size);
      return texture;
    });
  }

  /** @param {string} purpose @param {number} size */
  buffer(purpose, size) {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    return kept(this.#buffers, this.#use(`${purpose} ${size}`), () =>
      this.device.createBuffer({ label: purpose, size, usage }),
    );
  }

  dropUnused() {
    for (const resources of [this.#textures, this.#buffers]) {
      for (const [key, resource] of resources) {
        if (this.#used.has(key) || key.startsWith("lasting")) continue;
        resource.destroy();
        resources.delete(key);
      }
    }
    this.#used.clear();
  }

  /** @param {string} key */
  #use(key) {
    this.#used.add(key);
    return key;
  }
}
