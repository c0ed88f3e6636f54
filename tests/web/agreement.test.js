// A few pages against the desktop. `all.js` does the whole gallery, every layer and the cases.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch, run } from "./browser.js";
import { runCase } from "./cases.js";
import { compare } from "./compare.js";

const browser = await launch();
after(() => browser.close());

const SCENES = [
  ["ink"],
  ["scenes/storage.vort"],
  ["scenes/switches.vort"],
  ["scenes/switches.vort", "--set", "is_on=true"],
  ["../cases/pictures/figure.vort"],
];

for (const [name, ...options] of SCENES) {
  test(`${[name, ...options].join(" ")} has the desktop's fields and picture`, async () => {
    const scene = name.endsWith(".vort") ? fileURLToPath(new URL(name, import.meta.url)) : name;
    run("export", scene, ...options, "--backend", "cpu", "-o", "page.html");
    const { fields, picture } = await compare(browser, scene, "page.html", options);
    assert.deepEqual(
      Object.entries(fields).filter(([, error]) => error > 1e-4),
      [],
    );
    assert.ok(Object.keys(fields).length > 0 && picture < 2.5, `the pictures differ by ${picture}`);
  });
}

for (const name of ["core/conversions.vort", "core/common_loads.vort", "computations/scan.vort"]) {
  test(`the tests of ${name} pass in a page`, async () => {
    const { count, failures } = await runCase(browser, name);
    assert.deepEqual([count > 0, failures], [true, []]);
  });
}
