// The buffers that hold a scene's fields.

/** @typedef {{ buffer: GPUBuffer, start: number, bytes: number }} Stretch */

/** It can be bound as vectors of four words. @param {GPUDevice} device @param {number} bytes */
export function storageBuffer(device, bytes) {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  return device.createBuffer({ size: Math.ceil(Math.max(bytes, 1) / 16) * 16, usage });
}

export class Memory {
  /**
   * With the fields as the page begins.
   * @param {GPUDevice} device @param {Manifest} manifest @param {Uint8Array<ArrayBuffer>} data
   */
  constructor(device, { beginning, fields }, data) {
    this.device = device;
    this.fields = fields;
    /** After swaps, a field lives where the layout put another. */
    this.places = [...fields.places];
    this.buffers = beginning.buffers.map(({ bytes, pieces }) => {
      const buffer = storageBuffer(device, bytes);
      for (const piece of pieces) {
        const words = new Uint8Array(Math.ceil((piece.bytes[1] - piece.bytes[0]) / 4) * 4);
        words.set(data.subarray(...piece.bytes));
        device.queue.writeBuffer(buffer, piece.offset, words);
      }
      return buffer;
    });
  }

  /** @param {number} field */
  bufferOf(field) {
    return this.buffers[this.places[field].buffer];
  }

  /** The bytes that hold it, and perhaps other fields in between. @param {number} field @returns {Stretch} */
  stretchOf(field) {
    const [buffer, { offset, growsBy }] = [this.bufferOf(field), this.places[field]];
    return { buffer, start: offset, bytes: growsBy === null ? this.fields.readings[field].extent : buffer.size };
  }

  /** @param {number} a @param {number} b */
  swap(a, b) {
    [this.places[a], this.places[b]] = [this.places[b], this.places[a]];
  }

  /** Makes room in a growing field. Gives the buffer that this replaced, if any. @param {number} field @param {number} count */
  reserve(field, count) {
    const [{ buffer, growsBy }, most] = [this.places[field], this.device.limits.maxStorageBufferBindingSize];
    const [bytes, old] = [count * (growsBy ?? 0), this.buffers[buffer]];
    if (bytes <= old.size) return null;
    if (bytes > most) throw new Error(`a sparse tensor needs a buffer of ${bytes} bytes, and this page has ${most}`);
    this.buffers[buffer] = storageBuffer(this.device, Math.min(1.125 * bytes, most));
    return old;
  }

  destroy() {
    this.buffers.forEach((buffer) => buffer.destroy());
  }
}
