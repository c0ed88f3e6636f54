// A plot with its axes and its legend, as in the renderer's `figure/chart.rs`.

import { Axes, marginsOfAxes } from "./axes.js";
import { DIGIT_HEIGHT, faded, isDark, ruleWidth, widthOf } from "./figure.js";
import { clamp } from "./scalars.js";
import { Scale } from "./scale.js";
import { minus, over, plus, times } from "./vectors.js";
import { boxOf, clipped } from "./viewport.js";

const SERIES_COLORS = [0x3d8fe0, 0xf28e2b, 0x45ad68, 0xe15759, 0xa97bd6, 0x3fb8c4, 0xc9a81c, 0xd878b0];
/** Where a chart with no `box` lies, in shares of the view with y down. */
const USUAL_PLACE = [
  [0.58, 0.63],
  [0.985, 0.975],
];

/** @typedef {import("./figure.js").Figure} Paper */
/** @typedef {import("./figure.js").Ink} ChartInk */

/** @param {Paper} figure @param {Framed} panel @param {Layer} layer @param {Chart[]} charts */
export function drawChartLayer(figure, { picture, viewport }, layer, charts) {
  const area = clipped(viewport, boxOf(picture, viewport, layer));
  if (layer.shape.kind !== "chart" || !area) return;
  const usual = USUAL_PLACE.map((share) => plus(area[0], times(share, minus(area[1], area[0]))).map(Math.round));
  const corners = layer.bounds ? area : usual;
  const fitting = Math.max(Math.min(...over(minus(corners[1], corners[0]), [20, 12])), 7);
  const size = Math.min(0.85 * viewport.letterSize, fitting) * clamp(picture.settings[layer.shape.size], 0.1, 10);
  const ink = { color: picture.colorOf(layer), alpha: picture.fraction(layer.opacity) };
  const backing = isDark(ink.color) ? { color: [1, 1, 1], alpha: 0.96 } : { color: [0.05, 0.05, 0.08], alpha: 0.86 };
  figure.fill(corners, { ...backing, alpha: backing.alpha * ink.alpha });
  figure.frame(corners, ruleWidth(size), faded(ink, 0.15));
  if (size > 0) drawChart(figure, charts[layer.shape.plot], corners, size, ink);
}

/** @param {Paper} figure @param {Chart} chart @param {Box} room @param {number} size @param {ChartInk} ink */
export function drawChart(figure, chart, room, size, ink) {
  const [start, end] = [plus(room[0], 0.7 * size), minus(room[1], times([1.3, 0.5], size))];
  const curves = curvesOf(chart);
  const [x, y] = [0, 1].map((axis) => scaleOf(chart, curves, axis));
  const counted = chart.series.every(({ isRow }) => isRow) ? "index" : "frame";
  const across = chart.hasAbscissa ? chart.series[curves.length].name : counted;
  const titles = [shortened(across, (end[0] - start[0]) / size - 4), ""];
  const top = start[1] + drawLegend(figure, chart, [start, end], size, ink);
  const bottom = end[1] - marginsOfAxes(titles, y, 0)[1] * size;
  const left = start[0] + marginsOfAxes(titles, y, (bottom - top) / size)[0] * size;
  const corners = [[left, top].map(Math.round), [end[0], bottom].map(Math.round)];
  const [width, height] = minus(corners[1], corners[0]);
  if (!(width > 0 && height > 0)) return;
  new Axes(figure, titles, size, ink).drawAround(corners, [x, y], faded(ink, isDark(ink.color) ? 0.2 : 0.05));
  curves.forEach((curve, k) => {
    /** @type {Vec[][]} */
    const runs = [[]];
    for (const point of curve) {
      if (!point) runs.push([]);
      else
        runs[runs.length - 1].push([
          corners[0][0] + x.shareOf(point[0]) * width,
          corners[1][1] - y.shareOf(point[1]) * height,
        ]);
    }
    for (const run of runs.filter((it) => it.length > 0)) figure.path(run, lineWidthOf(size), seriesInk(k, ink));
  });
}

/** Of the series on the vertical axis. A point that the axes have no place for is null. @param {Chart} chart */
function curvesOf({ points, hasAbscissa, isLogarithmic }) {
  const across = hasAbscissa ? points[points.length - 1] : null;
  const hasPlace = (/** @type {number} */ value, /** @type {number} */ axis) =>
    Number.isFinite(value) && (value > 0 || !isLogarithmic[axis]);
  return (across ? points.slice(0, -1) : points).map((series) =>
    series
      .map((own, k) => (across ? [across[k]?.[1], own[1]] : own))
      .map((point) => (point.every(hasPlace) ? point : null)),
  );
}

/** @param {Chart} chart @param {(Vec | null)[][]} curves @param {number} axis */
function scaleOf({ isLogarithmic, hasAbscissa }, curves, axis) {
  let [lowest, highest] = [Infinity, -Infinity];
  for (const point of curves.flat()) {
    if (point) [lowest, highest] = [Math.min(lowest, point[axis]), Math.max(highest, point[axis])];
  }
  const scale = new Scale(lowest <= highest ? [lowest, highest] : [1, 1], isLogarithmic[axis]);
  const [low, high] = scale.ends.map((end) => scale.warped(end));
  const alone = scale.isLogarithmic || high === 0 ? 1 : Math.abs(high) / 10;
  const slack = high - low > 1e-12 * Math.abs(high) ? ((high - low) / 20) * +(axis === 1 || hasAbscissa) : alone;
  return new Scale([scale.unwarped(low - slack), scale.unwarped(high + slack)], scale.isLogarithmic);
}

/** Gives the height that it takes. @param {Paper} figure @param {Chart} chart @param {Box} corners @param {number} size @param {ChartInk} ink */
function drawLegend(figure, { name, series, hasAbscissa }, [start, end], size, ink) {
  const room = (end[0] - start[0]) / size;
  figure.write({ letters: shortened(name, room), at: start, anchor: [0, 0], size }, ink);
  let [x, y] = plus(start, times([widthOf(name) + 1.2, DIGIT_HEIGHT / 2], size));
  (hasAbscissa ? series.slice(0, -1) : series).forEach((one, k) => {
    const letters = shortened(one.name, room - 1.6);
    const width = (widthOf(letters) + 1.6) * size;
    if (x + width > end[0]) [x, y] = [start[0], y + 1.25 * size];
    figure.path(
      [x, x + 1.2 * size].map((at) => [at, y]),
      lineWidthOf(size),
      seriesInk(k, ink),
    );
    figure.write({ letters, at: [x + 1.6 * size, y], anchor: [0, 0.5], size }, ink);
    x += width + size;
  });
  return y + 1.1 * size - start[1];
}

/** @param {number} letterSize */
function lineWidthOf(letterSize) {
  return Math.max(letterSize / 8, 1.5);
}

/** @param {number} k @param {ChartInk} ink */
function seriesInk(k, { alpha }) {
  return { color: [16, 8, 0].map((shift) => ((SERIES_COLORS[k % SERIES_COLORS.length] >> shift) & 255) / 255), alpha };
}

/** To a width in the size of its letters. @param {string} text @param {number} room */
function shortened(text, room) {
  if (widthOf(text) <= room) return text;
  const letters = [...text];
  while (letters.length > 0 && widthOf(`${letters.join("")}…`) > room) letters.pop();
  return `${letters.join("")}…`;
}
