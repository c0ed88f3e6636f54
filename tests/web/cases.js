// Runs the tests of scene cases in a page, each as a button. Those that only a test can do, such as `advance`, are left out.

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { folder, run } from "./browser.js";
import { openAsRecorded } from "./compare.js";

export const CASES = fileURLToPath(new URL("../cases", import.meta.url));
cpSync(CASES, join(folder, "cases"), { recursive: true });

/** Gives the tests that are in the page, each with its first line and its lines. */
function exportAsButtons(name) {
  const [path, lines] = [join("cases", name), readFileSync(join(CASES, name), "utf8").split("\n")];
  const starts = lines.flatMap((line, first) => (line.startsWith('test "') ? [first] : []));
  let tests = starts.map((first) => {
    const count = /\{\s*(#.*)?$/.test(lines[first]) ? lines.indexOf("}", first) + 1 - first : 1;
    return { first, lines: lines.slice(first, first + count) };
  });
  while (tests.length > 0) {
    const asButton = (line, k) => line.replace(/^test "(\\.|[^"])*"/, `on button "${k}"`);
    const text = lines.map((line, k) => (tests.some(({ first }) => first === k) ? asButton(line, k) : line));
    writeFileSync(join(folder, path), text.join("\n"));
    try {
      run("export", path, "--backend", "cpu", "-o", "case.html");
      break;
    } catch (error) {
      if (error.status !== 1) throw error;
      const refused = [...error.stderr.matchAll(new RegExp(`${name}:(\\d+)`, "g"))].map((found) => found[1] - 1);
      const kept = tests.filter(
        ({ first, lines }) => !refused.some((line) => line >= first && line < first + lines.length),
      );
      tests = kept.length < tests.length ? kept : [];
    }
  }
  return tests;
}

/** Gives how many tests ran, and what went wrong. `name` is a path under `CASES`. */
export async function runCase(browser, name) {
  const [tests, failures] = [exportAsButtons(name), []];
  if (tests.length === 0) return { count: 0, failures };
  const page = await openAsRecorded(browser, "case.html");
  for (const { first, lines } of tests) {
    const press = (label) =>
      vortica
        .reset()
        .then(() => vortica.press(label))
        .then(
          () => "",
          (error) => error.message,
        );
    const [message, marked] = [
      await page.evaluate(press, `${first}`),
      lines.findIndex((line) => line.includes("# fault:")),
    ];
    const wanted = marked < 0 ? [] : [`:${first + marked + 1}:`, lines[marked].split("# fault:")[1].trim()];
    const holds = marked < 0 ? message === "" : wanted.every((part) => message.includes(part));
    if (!holds) failures.push(`${name}:${first + 1}: ${message || "no fault"}`);
  }
  await page.close();
  return { count: tests.length, failures: [...failures, ...page.complaints] };
}
