#!/usr/bin/env node
// Compares the pages of the gallery and of the manual's layers with the desktop, and runs the scene cases in pages. Its
// arguments pick some of `gallery`, `layers` and `cases`. It needs `tests/run` to have run once.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { folder, launch, run } from "./browser.js";
import { CASES, runCase } from "./cases.js";
import { compare } from "./compare.js";

const [MOST_FIELD_ERROR, MOST_PICTURE_ERROR] = [0.01, 3];
/** Fields that the desktop's GPU and CPU do not agree on either, and what is computed from them. */
const UNSETTLED = {
  embers: [/^(ends|flux|G)$/, "its wires are numbered as threads arrive"],
  frost: [/^(radius|zoom|walkers\..*)$/, "its walkers race to freeze"],
  keep: [/\.axes$/, "equal moments leave the principal axes free"],
  "lines.vort": [/^path$/, "the Lorenz attractor is chaotic"],
  sand: [/^world\./, "rounding decides two cells on the rim of its drawing, and moves spread that"],
  slime: [/^(agents\..*|trail)$/, "its agents part ways on the desktop's back ends too"],
};

const browser = await launch();
const parts = process.argv.length > 2 ? process.argv.slice(2) : ["gallery", "layers", "cases"];

function report(name, text, isWrong) {
  console.log(`${isWrong ? "FAILED" : "ok"} ${name}: ${text}`);
  process.exitCode ||= +isWrong;
}

async function check(name, scene, page) {
  try {
    const { fields, picture } = await compare(browser, scene, page);
    const [unsettled, why] = UNSETTLED[name] ?? [];
    const settled = Object.entries(fields).filter(([field]) => !unsettled?.test(field));
    const [field, error] = settled.reduce((worst, it) => (it[1] > worst[1] ? it : worst), ["fields", 0]);
    const text = `picture ${picture.toFixed(2)}, ${field} ${error.toPrecision(2)}${why ? `, but ${why}` : ""}`;
    report(name, text, error > MOST_FIELD_ERROR || picture > MOST_PICTURE_ERROR);
  } catch (error) {
    report(name, error.message, true);
  }
}

if (parts.includes("gallery")) {
  console.log(run("export", "--gallery", "-o", "gallery").trim());
  for (const name of run("list").trim().split("\n")) {
    const page = `gallery/${name}.html`;
    if (existsSync(join(folder, page))) await check(name, name, page);
    else console.log(`left out ${name}`);
  }
}
if (parts.includes("layers")) {
  const layers = fileURLToPath(new URL("../../docs/layers", import.meta.url));
  for (const name of readdirSync(layers).filter((it) => it.endsWith(".vort"))) {
    run("export", join(layers, name), "--backend", "cpu", "-o", "layer.html");
    await check(name, join(layers, name), "layer.html");
  }
}
if (parts.includes("cases")) {
  for (const name of readdirSync(CASES, { recursive: true }).filter(
    (it) => /\.vort$/.test(it) && !/big_|_f64/.test(it),
  )) {
    const { count, failures } = await runCase(browser, name);
    // The software GPU binds 10 storage buffers, and each array of a tensor takes one.
    if (failures.some((it) => it.includes("too small for the scene"))) console.log(`left out ${name}`);
    else if (count > 0) report(name, [`${count} tests`, ...failures].join("\n"), failures.length > 0);
  }
}
await browser.close();
