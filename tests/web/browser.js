// Exports scenes, and opens their pages in Chromium on its software GPU.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";

const VORTICA = process.env.VORTICA ?? fileURLToPath(new URL("../../target/release/vortica", import.meta.url));
// Without one of the last three, compute works and the canvas stays white.
const WEBGPU = [
  "--enable-unsafe-webgpu",
  "--use-angle=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
];
// The software GPU may take longer over one shader than the watchdog allows.
const PATIENT = "--disable-gpu-watchdog";
const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

export const folder = mkdtempSync(join(tmpdir(), "vortica-web-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** Runs the program in `folder`, and gives what it printed. */
export function run(...words) {
  return execFileSync(VORTICA, words, { cwd: folder, encoding: "utf8", stdio: "pipe" });
}

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((place) => join(place, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("these tests need `chromium` on the PATH, or its path in CHROMIUM");
  return chromium.launch({ executablePath, args: [...WEBGPU, PATIENT, ...OFFLINE] });
}

/** A page that asks for less motion begins paused, at its first frame. `complaints` and `requests` grow while it is open. */
export async function open(browser, file, { hash = "", before, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 700, height: 400 }, reducedMotion: "reduce", ...options });
  const [complaints, requests] = [[], []];
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
  page.on("request", (request) => requests.push(request.url()));
  page.setDefaultTimeout(120_000);
  if (before) await page.addInitScript(before);
  await page.goto(pathToFileURL(join(folder, file)).href + hash);
  return Object.assign(page, { complaints, asked: requests });
}

export async function read(page, field) {
  const [kind, text] = await page.evaluate(async (name) => {
    const numbers = await vortica.read(name);
    return [numbers.constructor.name, new Uint8Array(numbers.buffer).toBase64()];
  }, field);
  return new globalThis[kind](Uint8Array.from(Buffer.from(text, "base64")).buffer);
}

export async function pictureOf(page) {
  return PNG.sync.read(await page.screenshot({ clip: await page.locator("#stage").boundingBox() }));
}
