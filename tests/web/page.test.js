// Uses a page as a reader and as an embedding script would.

import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { folder, launch, open, pictureOf, read, run } from "./browser.js";
import { pictureError } from "./compare.js";

const browser = await launch();
after(() => browser.close());

function exported(name, text, ...options) {
  writeFileSync(join(folder, `${name}.vort`), text);
  run("export", join(folder, `${name}.vort`), "--backend", "cpu", ...options, "-o", `${name}.html`);
  return `${name}.html`;
}

async function ready(file, options) {
  const page = await open(browser, file, options);
  await page.evaluate(() => vortica.ready);
  return page;
}

const step = (page, frames = 1) => page.evaluate((count) => vortica.step(count), frames);
const numbers = async (page, field) => [...(await read(page, field))];
const failureOf = (page, call) => page.evaluate(`${call}.then(() => "no failure", (error) => error.message)`);

/** Of a place in a square view that runs from 0 to 1. */
async function pixelAt(page, x, y) {
  const box = await page.locator("#stage").boundingBox();
  const side = Math.min(box.width, box.height);
  return [box.x + box.width / 2 + (x - 0.5) * side, box.y + box.height / 2 - (y - 0.5) * side];
}

async function drag(page, from, to, options) {
  await page.mouse.move(...from);
  await page.mouse.down(options);
  await page.mouse.move(...to, { steps: 4 });
  await page.mouse.up(options);
}

const BOARD = `## A board
param rate = 1.0 in 0..10
param kind = "low" in ["low", "high"]
param tint = "#ff0000"
param is_on = false
param spot = vec2(0.8, 0.8) handle
field board: f32[16, 16]
field total, presses, changes, taps: f32
field seen: [f32; 6]
field clicked: vec2
on frame {
    total += rate
    seen = [f32(kind == "high"), tint.x, tint.y, f32(is_on), spot.x, spot.y]
    if mouse.pressed { clicked = mouse.pos }
    if key_pressed("a") { taps += 1 }
}
on change { changes += 1 }
on button "Count" { presses += 1 }
on tool "Fill" { paint(board, 1) }
draw image(board, range: 0..1, colorbar: false)
plot "total" total
`;
const board = exported("board", BOARD);

test("the controls reach the scene, and a link carries them", async () => {
  const page = await ready(board);
  await page.getByRole("slider", { name: "rate" }).fill("4");
  await page.getByLabel("kind", { exact: true }).selectOption("high");
  await page.getByLabel("tint", { exact: true }).fill("#00ff00");
  await page.getByRole("checkbox", { name: "is_on" }).check();
  await page.getByRole("button", { name: "Count" }).click();
  await drag(page, await pixelAt(page, 0.8, 0.8), await pixelAt(page, 0.25, 0.5));
  await step(page, 2);
  const seen = await numbers(page, "seen");
  assert.deepEqual([await numbers(page, "total"), await numbers(page, "presses")], [[8], [1]]);
  assert.deepEqual(
    seen.map((it) => +it.toFixed(2)),
    [1, 0, 1, 1, 0.25, 0.5],
  );
  assert.ok((await numbers(page, "changes"))[0] >= 1);
  await page.waitForURL(/#rate=4&kind=high&tint=0,1,0&is_on=true&spot=0\.2/);

  const linked = await ready(board, { hash: new URL(page.url()).hash });
  await step(linked);
  assert.deepEqual([await numbers(linked, "total"), await numbers(linked, "seen")], [[4], seen]);
  assert.deepEqual(
    [page.complaints, page.asked.filter((url) => !url.startsWith("data:"))],
    [[], [pathToFileURL(join(folder, board)).href]],
  );
});

test("a tool draws, erases, and is drawn again after a reset", async () => {
  const page = await ready(board);
  const [blank, filled] = [
    await pictureOf(page),
    async () => (await numbers(page, "board")).filter((it) => it > 0.5).length,
  ];
  await page.getByRole("button", { name: "Fill" }).click();
  await page.getByLabel("Shape").selectOption("box");
  await drag(page, await pixelAt(page, 0.01, 0.01), await pixelAt(page, 0.5, 0.25));
  assert.deepEqual([await filled(), (await numbers(page, "board"))[7 * 16 + 3]], [32, 1]);
  await drag(page, await pixelAt(page, 0.01, 0.01), await pixelAt(page, 0.25, 0.25), { button: "right" });
  await page.evaluate(() => vortica.reset());
  assert.equal(await filled(), 16);
  assert.ok(pictureError(await pictureOf(page), blank) > 3);
  await page.getByRole("button", { name: "Clear drawing" }).click();
  assert.equal(await filled(), 0);
});

test("a click, a touch and a key between two frames are seen", async () => {
  const page = await ready(board, { hasTouch: true, viewport: { width: 360, height: 700 } });
  await page.mouse.click(...(await pixelAt(page, 0.25, 0.75)));
  await page.keyboard.press("a");
  await step(page, 2);
  assert.deepEqual(
    (await numbers(page, "clicked")).map((it) => +it.toFixed(2)),
    [0.25, 0.75],
  );
  await page.touchscreen.tap(...(await pixelAt(page, 0.5, 0.25)));
  await step(page);
  assert.deepEqual(
    (await numbers(page, "clicked")).map((it) => +it.toFixed(2)),
    [0.5, 0.25],
  );
  assert.deepEqual(
    [await numbers(page, "taps"), await page.evaluate("document.documentElement.scrollWidth")],
    [[1], 360],
  );
});

test("it plays, rests while it is hidden, and pauses", async () => {
  const page = await ready(board, { reducedMotion: "no-preference" });
  const frames = () =>
    page.evaluate(async () => {
      // Not a time: on a busy machine, a frame that was asked for can come after any.
      for (let turn = 0; turn < 10; turn++) await new Promise(requestAnimationFrame);
      return (await vortica.read("total"))[0];
    });
  const setHidden = (hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  await page.getByText(/^frame [1-9]/).waitFor();
  await page.evaluate(setHidden, true);
  const rested = await frames();
  assert.equal(await frames(), rested);
  await page.evaluate(setHidden, false);
  while ((await frames()) === rested);
  await page.getByRole("button", { name: "Pause" }).click();
  assert.equal(await frames(), await frames());
});

test("a drag, the wheel and the keys orbit, and the scene sees its camera move", async () => {
  const text = `field eye: vec3\non frame { eye = camera.position }\ndraw circle(vec3(0.2, 0.5, 0.9), radius: 0.2)`;
  const page = await ready(exported("ball", text));
  const look = async () =>
    step(page).then(async () => ({
      eye: (await numbers(page, "eye")).map((it) => it - 0.5),
      picture: await pictureOf(page),
    }));
  const first = await look();
  await drag(page, [200, 200], [300, 200]);
  const turned = await look();
  const [yaw, reach] = [({ eye }) => Math.atan2(eye[0], eye[2]), ({ eye }) => Math.hypot(...eye)];
  assert.ok(Math.abs(yaw(turned) - yaw(first) + 0.8) < 1e-3 && pictureError(first.picture, turned.picture) > 1);
  await page.mouse.wheel(0, -100);
  await page.keyboard.press("+");
  assert.ok(Math.abs(reach(await look()) / reach(first) - Math.exp(-0.3)) < 1e-3);
  await page.keyboard.press("Home");
  assert.deepEqual((await look()).eye, first.eye);
});

test("a fault, a wrong name and a lost GPU each say what they are", async () => {
  const text = `param k: i32 = 0 in 0..9\nfield a: f32[4]\non frame { forall i in a { a[i + k] += 1 }\nprint("sum", sum(a)) }`;
  const before = `{ const ask = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function (wish) { return (window.device = await ask.call(this, wish)); } }`;
  const page = await ready(exported("faulty", text), { before });
  await step(page, 2);
  assert.equal(await page.locator("#printed").textContent(), "sum 4.0\nsum 8.0\n");
  assert.match(await failureOf(page, `vortica.set("q", 1)`), /no parameter is called `q`; the scene has k/);
  assert.match(await failureOf(page, `vortica.set("k", 0.5)`), /`k` takes 1 whole number/);
  assert.match(await failureOf(page, `vortica.read("b")`), /no field is called `b`/);
  await page.evaluate(() => vortica.set("k", 1));
  assert.match(await failureOf(page, "vortica.step(5)"), /^faulty\.vort:3:\d+: .*4.* outside .*\(frame 2\)$/);
  assert.match(await page.getByRole("alert").textContent(), /^faulty\.vort:3/);
  await page.evaluate(() => vortica.set("k", 0).then(vortica.reset).then(vortica.step));
  assert.deepEqual([await numbers(page, "a"), await page.getByRole("alert").count()], [[1, 1, 1, 1], 0]);
  await page.evaluate("device.destroy()");
  await page.getByText("The GPU was lost").waitFor();
});

test("a fault fails one call and names its own frame, however soon the next call comes", async () => {
  const text = `param k: i32 = 1 in 0..9\nfield a: f32[4]
on frame { forall i in a { a[i + k] += 1 }\nassert frame < 1 or k == 0 }`;
  const page = await ready(exported("soon", text));
  const mended = async () => {
    const message = await vortica.step(5).catch((error) => error.message);
    await vortica.set("k", 0);
    await vortica.reset();
    await vortica.step(2);
    return message;
  };
  assert.match(await page.evaluate(mended), /^soon\.vort:3:\d+: .* outside .*\(frame 0\)$/);
  assert.deepEqual(await numbers(page, "a"), [2, 2, 2, 2]);
});

test("`stop()` ends a step early, and the scene can go on", async () => {
  const page = await ready(exported("stops", "field n: i32\non frame { n += 1\nif n % 3 == 0 { stop() } }"));
  assert.deepEqual(
    [await step(page, 10).then(() => numbers(page, "n")), await step(page, 10).then(() => numbers(page, "n"))],
    [[3], [6]],
  );
});

test("without WebGPU there is a still picture, the reason and the source, which stays text", async () => {
  const odd = `</script><script>window.leak = 1</script><!-- {{title}} & "`;
  const text = `## ${odd}\n## ${odd}\n\n## ${odd}\nparam p = 1\non button "</script><b>" {}\ndraw text("</script>")\n`;
  const file = exported("odd", text);
  const page = await open(browser, file, { before: "delete Navigator.prototype.gpu" });
  assert.match(await failureOf(page, "vortica.ready"), /no WebGPU/);
  assert.match(await page.getByRole("alert").textContent(), /no WebGPU/);
  assert.deepEqual(
    [await page.title(), await page.evaluate("[still.naturalWidth, window.leak]")],
    [odd, [960, undefined]],
  );
  await page.getByText("Source").click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link").click()]);
  assert.deepEqual([download.suggestedFilename(), readFileSync(await download.path(), "utf8")], ["odd.vort", text]);
  const live = await ready(file);
  assert.deepEqual(
    [await live.locator("#buttons").textContent(), await live.evaluate("window.leak"), live.complaints],
    ["</script><b>", undefined, []],
  );
});

test("a page begins with its data, its seed and its checkpoint, inside a frame too", async () => {
  writeFileSync(join(folder, "given.csv"), "1\n2\n3\n");
  const text =
    "param by = 1.0\nfield given, noise: f32[3]\non start { given = 7 }\non frame { given += by\nnoise = random() }";
  const options = ["--load", "given=given.csv", "--seed", "12345678901", "--set", "by=10"];
  const loaded = await ready(exported("loaded", text, ...options));
  run("run", "loaded.vort", ...options, "--backend", "cpu", "--frames", "2", "--checkpoint", "two.checkpoint");
  exported("resumed", text, "--resume", "two.checkpoint");
  writeFileSync(join(folder, "outer.html"), '<iframe src="resumed.html" width="400" height="300"></iframe>');
  const resumed = (await open(browser, "outer.html")).frames()[1];
  await Promise.all([
    step(loaded, 3),
    step(resumed, 4).then(() => resumed.evaluate(() => vortica.reset().then(vortica.step))),
  ]);
  assert.deepEqual(await numbers(loaded, "given"), [31, 32, 33]);
  for (const field of ["given", "noise"]) assert.deepEqual(await numbers(resumed, field), await numbers(loaded, field));
});

test("the page of ink is under 300 kB", () => {
  run("export", "ink", "--backend", "cpu", "-o", "ink.html");
  assert.ok(statSync(join(folder, "ink.html")).size < 300_000);
});
