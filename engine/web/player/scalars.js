// The operations on scalars that JavaScript lacks. A scene's script calls them by these names.

const bits = new DataView(new ArrayBuffer(8));

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** @param {number} value */
export function bitsOfFloat(value) {
  bits.setFloat32(0, value);
  return bits.getUint32(0);
}

/** @param {number} word */
export function floatOfBits(word) {
  bits.setUint32(0, word);
  return bits.getFloat32(0);
}

/** The low one first. @param {number} value */
export function wordsOfDouble(value) {
  bits.setFloat64(0, value);
  return [bits.getUint32(4), bits.getUint32(0)];
}

/** @param {number} low @param {number} high */
export function doubleOfWords(low, high) {
  bits.setUint32(0, high);
  bits.setUint32(4, low);
  return bits.getFloat64(0);
}

/** @param {number} value */
export function roundToEven(value) {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** @param {number} word */
export function countOnes(word) {
  return word.toString(2).replaceAll("0", "").length;
}

/** @param {number} word @param {ScalarType} type */
export function scalarOfWord(word, type) {
  return type === "f32" ? floatOfBits(word) : type === "i32" ? word | 0 : word;
}

/** As the language converts a number. @param {number} value @param {ScalarType} type */
export function converted(value, type) {
  if (type === "i32") return clamp(value, -0x80000000, 0x7fffffff) | 0;
  if (type === "u32") return clamp(value, 0, 0xffffffff) >>> 0;
  return type === "bool" ? +(value !== 0) : type === "f32" ? Math.fround(value) : value;
}

/** With the fewest digits that read back as it. @param {number} value @param {ScalarType} type */
export function shortest(value, type) {
  if (type !== "f32") return value;
  let digits = 1;
  while (digits < 9 && Math.fround(+value.toPrecision(digits)) !== value) digits++;
  return +value.toPrecision(digits);
}

/** As `print` writes it. @param {number} value @param {ScalarType} type */
export function spelt(value, type) {
  if (type === "bool") return String(value !== 0);
  if (type === "i32" || type === "u32" || !Number.isFinite(value)) return String(value).replace("Infinity", "inf");
  const [number, size] = [shortest(value, type), Math.abs(value)];
  if (size >= 1e16 || (size < 1e-4 && size > 0)) return number.toExponential().replace("+", "");
  return (Object.is(value, -0) ? "-" : "") + (Number.isInteger(number) ? number.toFixed(1) : number);
}
