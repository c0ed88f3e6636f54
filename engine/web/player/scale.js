// Round numbers along an axis, as in the renderer's `figure/scale.rs`.

export class Scale {
  /** @param {Vec} ends */
  constructor(ends, isLogarithmic = false) {
    this.ends = ends;
    this.isLogarithmic = isLogarithmic;
  }

  /** Onto the line along which the axis is even. @param {number} value */
  warped(value) {
    return this.isLogarithmic ? Math.log10(Math.max(value, 1e-300)) : value;
  }

  /** @param {number} value */
  unwarped(value) {
    return this.isLogarithmic ? 10 ** value : value;
  }

  /** 0 at the first end, and 1 at the second. @param {number} value */
  shareOf(value) {
    const [start, end, at] = [this.warped(this.ends[0]), this.warped(this.ends[1]), this.warped(value)];
    return start === end ? +(at > end) : (at - start) / (end - start);
  }

  /** Powers of ten, or else multiples of 1, 2 or 5 times one. @param {number} mostSteps */
  ticks(mostSteps) {
    const [low, high] = [Math.min(...this.ends), Math.max(...this.ends)];
    const [first, last] = [Math.ceil(this.warped(low) - 1e-4), Math.floor(this.warped(high) + 1e-4)];
    if (this.isLogarithmic && last > first) {
      const raised = (/** @type {number} */ power) =>
        [...`${power}`].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[+sign] ?? "⁻").join("");
      const powers = multiples(Math.ceil((last - first) / mostSteps), first, last, mostSteps);
      return powers.map((power) => ({ value: 10 ** power, label: `10${raised(power)}` }));
    }
    if (!(low < high)) return [{ value: low, label: `${low}` }];
    const [shortestStep, largest] = [((high - low) / mostSteps) * 0.999, Math.max(high, -low)];
    const unit = 10 ** Math.floor(Math.log10(shortestStep));
    const step = unit * ([2, 5].find((factor) => shortestStep <= factor * unit) ?? 10);
    return multiples(step, low, high, mostSteps).map((value) => ({ value, label: tickLabel(value, step, largest) }));
  }
}

/** @param {number} step @param {number} low @param {number} high @param {number} mostSteps */
function multiples(step, low, high, mostSteps) {
  const first = Math.ceil(low / step - 1e-3);
  return Array.from({ length: mostSteps + 1 }, (_, k) => (first + k) * step + 0).filter(
    (it) => it <= high + 1e-3 * step,
  );
}

/** With every digit down to the step's. @param {number} value @param {number} step @param {number} largest */
function tickLabel(value, step, largest) {
  const decade = (/** @type {number} */ number) => Math.floor(Math.log10(Math.abs(number)) + 1e-9);
  if (value === 0) return "0";
  const isPlain = largest >= 1e-3 && largest < 1e7;
  const digits = Math.max((isPlain ? 0 : decade(value)) - decade(step), 0);
  return (isPlain ? value.toFixed(digits) : value.toExponential(digits)).replace("+", "").replaceAll("-", "−");
}
