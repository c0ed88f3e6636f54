// Compares a page with the desktop: its fields with the CPU back end's, and its picture with that of `record`.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import { PNG } from "pngjs";
import { folder, open, pictureOf, read, run } from "./browser.js";

export const FRAMES = 10;
const [WIDTH, HEIGHT] = [320, 180];
/** A sparse field may have far more, nearly all of them zero. */
const MOST_ELEMENTS = 1 << 22;
/** Below this, a field may hold nothing but rounding errors. */
const LEAST_SCALE = 1e-3;
const ARRAYS = {
  f4: Float32Array,
  i4: Int32Array,
  u4: Uint32Array,
  b1: Uint8Array,
  u1: Uint8Array,
  i1: Int8Array,
  u2: Uint16Array,
  i2: Int16Array,
  c8: Float32Array,
};

function numbersIn(npy) {
  const start = 10 + npy.readUInt16LE(8);
  const kind = /'descr': *'.(\w+)'/.exec(npy.toString("latin1", 10, start))[1];
  const bytes = Uint8Array.from(npy.subarray(start)).buffer;
  if (kind !== "f2") return new ARRAYS[kind](bytes);
  return Float32Array.from(new Uint16Array(bytes), (half) => {
    const [exponent, fraction] = [(half >> 10) & 31, (half & 1023) / 1024];
    return (half >> 15 ? -1 : 1) * 2 ** (Math.max(exponent, 1) - 15) * (fraction + (exponent > 0));
  });
}

function fieldNames(file) {
  const packed = /id="packed"[^>]*>([^<]*)/.exec(readFileSync(join(folder, file), "utf8"))[1];
  const bytes = inflateSync(Buffer.from(packed, "base64"));
  const { parts, readings } = JSON.parse(bytes.toString("utf8", 0, bytes.indexOf("\n"))).manifest.fields;
  const isSmall = ([, { field }]) => readings[field].shape.reduce((count, size) => count * size, 1) <= MOST_ELEMENTS;
  return parts.filter(isSmall).map(([name]) => name);
}

/** The length of the difference over that of the expected numbers, which counts as at least `LEAST_SCALE` for each. */
function relativeError(found, expected) {
  if (found.length !== expected.length) return Infinity;
  let [misses, squares] = [0, 0];
  expected.forEach((number, k) => {
    if (Object.is(found[k], number) && !Number.isFinite(number)) return;
    [misses, squares] = [misses + (found[k] - number) ** 2, squares + number ** 2];
  });
  return misses === 0 ? 0 : Math.sqrt(misses / Math.max(squares, found.length * LEAST_SCALE ** 2)) || Infinity;
}

/** The mean over all channels, from 0 to 255. */
export function pictureError(a, b) {
  return a.data.reduce((sum, level, k) => sum + Math.abs(level - b.data[k]), 0) / (0.75 * a.data.length);
}

/** With the shape of a recording from the start, as a scene can read its camera. */
export function openAsRecorded(browser, file) {
  const style = `#stage { flex: none !important; width: ${WIDTH}px !important; height: ${HEIGHT}px !important } #guides { visibility: hidden }`;
  return open(browser, file, {
    before: `{ const sheet = new CSSStyleSheet(); sheet.replaceSync("${style}"); document.adoptedStyleSheets = [sheet]; }`,
  });
}

/** Gives the error of each field and of the picture, and both pictures. `options` are those that the page was exported with. */
export async function compare(browser, scene, file, options = []) {
  const names = fieldNames(file);
  const saves = names.flatMap((name) => ["--save", `${name}=${name}.npy`]);
  run(
    "record",
    scene,
    ...options,
    ...saves,
    "--backend",
    "cpu",
    "--frames",
    `${FRAMES}`,
    "--size",
    `${WIDTH}x${HEIGHT}`,
    "-o",
    "recorded.png",
  );
  const page = await openAsRecorded(browser, file);
  try {
    await page.evaluate((frames) => vortica.step(frames), FRAMES);
    const fields = {};
    for (const name of names)
      fields[name] = relativeError(await read(page, name), numbersIn(readFileSync(join(folder, `${name}.npy`))));
    const pictures = [await pictureOf(page), PNG.sync.read(readFileSync(join(folder, "recorded.png")))];
    if (page.complaints.length > 0) throw new Error(page.complaints.join("\n"));
    return { fields, picture: pictureError(...pictures), pictures };
  } catch (error) {
    throw new Error([error.message, ...page.complaints.slice(0, 2)].join("\n"), { cause: error });
  } finally {
    await page.close();
  }
}
