// Works out the numbers of a score, as `Op` in the renderer's `score/numbers.rs` does.

/** @type {Record<string, (a: number, b: number, c: number) => number>} */
const OPS = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  min: (a, b) => (a < b || Number.isNaN(b) ? a : b),
  max: (a, b) => (a > b || Number.isNaN(b) ? a : b),
  power: Math.pow,
  abs: Math.abs,
  floor: Math.floor,
  tan: Math.tan,
  less: (a, b) => +(a < b),
  equal: (a, b) => +(a === b),
  choose: (a, b, c) => (a === 0 ? c : b),
};

/** What is not given, such as the label of a hidden layer, counts as 0. @param {Score} score @param {object} given */
export function evaluate({ formulas }, given) {
  /** @type {number[]} */
  const values = [];
  const valueOf = (/** @type {Num} */ number) => (typeof number === "object" ? values[number[0]] : Number(number));
  const lookUp = (/** @type {string} */ path) =>
    Number(path.split(".").reduce((/** @type {any} */ whole, name) => whole?.[name], given) ?? 0);
  for (const formula of formulas) {
    if (typeof formula === "string") values.push(lookUp(formula));
    else values.push(OPS[formula[0]](valueOf(formula[1][0]), valueOf(formula[1][1]), valueOf(formula[1][2])));
  }
  return valueOf;
}
