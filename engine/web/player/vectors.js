// Arithmetic on arrays of numbers. A single number stands for all of a vector's.

/** @param {(a: number, b: number) => number} join @returns {(a: Vec, b: Vec | number) => Vec} */
function byComponents(join) {
  return (a, b) => a.map((component, axis) => join(component, typeof b === "number" ? b : b[axis]));
}

export const plus = byComponents((a, b) => a + b);
export const minus = byComponents((a, b) => a - b);
export const times = byComponents((a, b) => a * b);
export const over = byComponents((a, b) => a / b);
export const least = byComponents(Math.min);
export const greatest = byComponents(Math.max);

/** @param {Vec} a @param {Vec} b */
export function dot(a, b) {
  return a.reduce((sum, component, axis) => sum + component * b[axis], 0);
}

/** @param {Vec} a @param {Vec} b */
export function cross(a, b) {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

/** @param {Vec} a @param {Vec} b @param {number} share */
export function mix(a, b, share) {
  return plus(a, times(minus(b, a), share));
}

/** @param {Vec} a @param {Vec} b */
export function distance(a, b) {
  return Math.hypot(...minus(a, b));
}

/** Null if it has no direction. @param {Vec} vector */
export function normalized(vector) {
  const length = Math.hypot(...vector);
  return length > 0 && Number.isFinite(length) ? over(vector, length) : null;
}
