// Puts a field's numbers in C order, whatever its layout.

/** @typedef {(field: number) => DataView} Bytes Of each field that `fieldsBehind` names. */
/** @typedef {(position: number, offset: number) => void} Visit Takes an element's place in C order, and in the bytes. */

/** @type {Record<Reading["components"][0]["type"], { array: { new (length: number): NumberArray }, get: (view: DataView, at: number) => number }>} */
const SCALARS = {
  bool: { array: Uint8Array, get: (view, at) => view.getUint8(at) },
  u8: { array: Uint8Array, get: (view, at) => view.getUint8(at) },
  i8: { array: Int8Array, get: (view, at) => view.getInt8(at) },
  u16: { array: Uint16Array, get: (view, at) => view.getUint16(at, true) },
  i16: { array: Int16Array, get: (view, at) => view.getInt16(at, true) },
  u32: { array: Uint32Array, get: (view, at) => view.getUint32(at, true) },
  i32: { array: Int32Array, get: (view, at) => view.getInt32(at, true) },
  f16: { array: Float32Array, get: (view, at) => view.getFloat16(at, true) },
  f32: { array: Float32Array, get: (view, at) => view.getFloat32(at, true) },
};

const MOST_NUMBERS = 1 << 28;

/** Those whose bytes it takes to read one. @param {Fields} fields @param {number} field */
export function fieldsBehind(fields, field) {
  const { tensor, levels } = fields.readings[field];
  if (tensor) return [tensor.values, ...tensor.levels.flatMap((level) => level.arrays ?? [])];
  return [field, ...levels.flatMap((level) => level.slots ?? [])];
}

/**
 * With zeros for what a sparse field does not store.
 * @param {Fields} fields @param {number} field @param {Bytes} bytesOf @param {[number, number]} [range] Of components.
 */
export function numbersOf(fields, field, bytesOf, range) {
  const reading = fields.readings[field];
  const components = range ? reading.components.slice(...range) : reading.components;
  const { array, get } = SCALARS[components[0].type];
  const count = reading.shape.reduce((product, size) => product * size, components.length);
  if (count > MOST_NUMBERS) throw new Error(`with its zeros the field has ${count} numbers, which is too many to read`);
  const numbers = new array(count);
  const view = bytesOf(reading.tensor?.values ?? field);
  /** @type {Visit} */
  const visit = (position, offset) => {
    components.forEach(
      (component, k) => (numbers[position * components.length + k] = get(view, offset + component.offset)),
    );
  };
  if (reading.tensor) eachEntry(reading, bytesOf, fields.places[reading.tensor.values].growsBy ?? 0, visit);
  else eachElement(reading, bytesOf, visit);
  return numbers;
}

/** @param {Digit} digit @param {number[]} index */
function digitOf({ axis, divisor, count }, index) {
  return Math.floor(index[axis] / divisor) % count;
}

/** Slot 0 of a pool holds zeros, and stands for every inactive cell. @param {Reading} reading @param {Bytes} bytesOf @param {Visit} visit */
function eachElement({ shape, digits, levels }, bytesOf, visit) {
  const [index, count] = [shape.map(() => 0), shape.reduce((product, size) => product * size, 1)];
  for (let position = 0; position < count; position++) {
    let container = 0;
    for (const { span, slots, digits } of levels) {
      const key = container * span + digits.reduce((outer, digit) => outer * digit.count + digitOf(digit, index), 0);
      container = slots === null ? key : bytesOf(slots).getUint32(4 * key, true);
    }
    const steps = (/** @type {number} */ k) => (k === 0 && levels.length > 0 ? container : digitOf(digits[k], index));
    visit(
      position,
      digits.reduce((offset, digit, k) => offset + digit.stride * steps(k), 0),
    );
    for (let axis = shape.length - 1; axis >= 0 && ++index[axis] === shape[axis]; axis--) index[axis] = 0;
  }
}

/** @param {Reading} reading @param {Bytes} bytesOf @param {number} elementBytes @param {Visit} visit */
function eachEntry({ shape, tensor }, bytesOf, elementBytes, visit) {
  const word = (/** @type {number} */ field, /** @type {number} */ k) => bytesOf(field).getUint32(4 * k, true);
  /** @param {number} depth @param {number} parent @param {number} position */
  const descend = (depth, parent, position) => {
    if (!tensor?.levels[depth]) return visit(position, parent * elementBytes);
    const { axis, arrays } = tensor.levels[depth];
    const stride = shape.slice(axis + 1).reduce((product, size) => product * size, 1);
    const [start, end] = [parent, parent + 1].map((k) => (arrays ? word(arrays[0], k) : k * shape[axis]));
    for (let k = start; k < end; k++)
      descend(depth + 1, k, position + stride * (arrays ? word(arrays[1], k) : k - start));
  };
  descend(0, 0, 0);
}
