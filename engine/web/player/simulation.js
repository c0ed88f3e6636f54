// A running scene: its inputs, and the order in which its entry points run. `engine/runtime` has the same.

import { brushesOf } from "./brush.js";
import { cameraOf, rayOf } from "./camera.js";
import { Fault, unknown } from "./faults.js";
import { fieldsBehind, numbersOf } from "./fields.js";
import { Host } from "./host.js";
import { Kernels } from "./kernels.js";
import { Picture } from "./picture.js";
import { normalized, times } from "./vectors.js";

const ENTRY = { start: 0, frame: 1, draw: 2, plot: 3, change: 4 };
/** Of each number that is plotted against the frame. */
const KEPT_FRAMES = 20_000;

export class Simulation {
  /** @type {Host | null} */
  #host = null;
  #runsBegun = 0;
  #hasChanged = false;
  /** The camera's numbers, as the last frame saw them. */
  #lastCamera = "";
  /** Of the picture. */
  aspect = 16 / 9;
  /** @type {Chart[]} */
  charts = [];

  /**
   * @param {GPUDevice} device @param {Script} script @param {Manifest} manifest @param {Uint8Array<ArrayBuffer>} data
   * @param {Vec[]} params @param {(line: string) => void} onPrint
   */
  constructor(device, script, manifest, data, params, onPrint) {
    this.script = script;
    this.manifest = manifest;
    this.kernels = new Kernels(device, manifest.code);
    this.newHost = () => new Host(this.kernels, manifest, data, onPrint);
    this.orbit = manifest.beginning.orbit;
    /** @type {Inputs} */
    this.inputs = {
      frame: 0,
      run: 0,
      seed: manifest.beginning.seed,
      params: [...params],
      mouse: { pos: [0, 0], delta: [0, 0], left: 0, right: 0, pressed: 0, released: 0 },
      keys: new Set(),
      pressedKeys: new Set(),
      camera: [0, 1, 2, 3].map(() => [0, 0, 0]),
      ray: [0, 0, 0],
      brush: null,
    };
  }

  get host() {
    return (this.#host ??= this.newHost());
  }

  /** Compiles all but the buttons and the tools, which wait for their first use. */
  prepare() {
    return this.kernels.prepare(Object.values(ENTRY));
  }

  /** Starts, or starts again. Parameters keep their values. @param {Stroke[]} strokes They follow the scene's own. */
  async start(strokes) {
    const { beginning, controls, drawing } = this.manifest;
    this.#host?.destroy();
    [this.#host, this.#runsBegun, this.#lastCamera] = [null, beginning.runsBegun, ""];
    // A checkpoint was made with other values than those that a link or a slider has given since.
    const isAsStored = `${this.inputs.params}` === `${beginning.params.map((value) => value.map(Number))}`;
    this.#hasChanged = beginning.isResumed && (beginning.hasChanged || !isAsStored);
    this.#beginFrame(beginning.frame);
    this.charts = drawing.plots.map((plot) => ({ ...plot, points: plot.series.map(() => []) }));
    if (!beginning.isResumed) await this.#run(ENTRY.start);
    for (const stroke of [...(beginning.isResumed ? [] : controls.setup), ...strokes]) await this.draw(stroke);
  }

  async step() {
    await this.applyChanges();
    await this.#run(ENTRY.frame);
    this.#beginFrame((this.inputs.frame + 1) | 0);
  }

  /** Runs `on change`, if it is due. */
  async applyChanges() {
    const { controls, drawing } = this.manifest;
    this.#aimCamera();
    const camera = `${this.inputs.camera}`;
    const isDue =
      this.#hasChanged || (drawing.panels[0].is3d && this.#lastCamera !== "" && this.#lastCamera !== camera);
    [this.#hasChanged, this.#lastCamera] = [false, camera];
    if (isDue && controls.hasOnChange) await this.#run(ENTRY.change);
  }

  /** @param {Entry} button */
  press(button) {
    return this.#run(button.entry);
  }

  /** @param {Stroke} stroke */
  async draw(stroke) {
    const { tools } = this.manifest.controls;
    const tool = tools.find(({ label }) => label === stroke.tool);
    if (!tool)
      throw unknown(
        "tool",
        stroke.tool,
        tools.map(({ label }) => label),
      );
    for (const brush of brushesOf(stroke, this.picture().view())) {
      this.inputs.brush = brush;
      await this.#run(tool.entry);
    }
  }

  /** @param {number} param @param {Vec} value */
  set(param, value) {
    this.#hasChanged ||= `${value}` !== `${this.inputs.params[param]}`;
    this.inputs.params[param] = value;
  }

  /** The mouse and keys, for the frames from now on. @param {Hands} hands */
  hold({ keys, ...mouse }) {
    const { inputs } = this;
    const [pressed, released] = [+(mouse.left > inputs.mouse.left), +(mouse.left < inputs.mouse.left)];
    inputs.mouse = { ...mouse, pressed, released };
    inputs.pressedKeys = new Set([...keys].filter((key) => !inputs.keys.has(key)));
    inputs.keys = keys;
  }

  /** Of the first panel. */
  picture() {
    try {
      return new Picture(this.manifest.drawing, this.script.settings(this.inputs), this.inputs.frame, this.orbit);
    } catch (error) {
      throw this.#explained(error, this.inputs.frame);
    }
  }

  /** Fills the hidden fields that layers show. */
  async computePicture() {
    await this.#run(ENTRY.draw);
    this.host.submit();
  }

  /**
   * Sends off the work so far, with a reading of the plots. `done` comes when that has run. It fails with a fault, and
   * else says whether the scene has called `stop()`.
   * @param {number} frame The one that a fault would be of.
   */
  async conclude(frame = this.inputs.frame) {
    const [{ fields }, { charts, host }, now] = [this.manifest, this, this.inputs.frame];
    if (charts.length > 0) await this.#run(ENTRY.plot);
    const wanted = [
      ...charts.flatMap((chart) => chart.series.map(({ field }) => field)),
      ...[fields.stopFlag ?? []].flat(),
    ];
    const collected = host.collect(wanted.map((field) => host.memory.stretchOf(field)));
    const heed = (/** @type {DataView[]} */ views) => {
      const read = (/** @type {number} */ field) => numbersOf(fields, field, (it) => views[wanted.indexOf(it)]);
      for (const { series, points } of charts) {
        series.forEach(({ field, isRow }, k) => (points[k] = extended(points[k], isRow, now, read(field))));
      }
      return fields.stopFlag !== null && read(fields.stopFlag)[0] !== 0;
    };
    return { done: collected.then(heed, (error) => Promise.reject(this.#explained(error, frame))) };
  }

  /** Lets a scene that has called `stop()` go on. Other fields may share the flag's word. */
  async forgetStop() {
    const { buffer, start, bytes } = this.host.memory.stretchOf(this.manifest.fields.stopFlag ?? 0);
    const [view] = await this.host.copy([{ buffer, start, bytes }]);
    this.host.device.queue.writeBuffer(
      buffer,
      start - (start % 4),
      new Uint8Array(view.buffer).fill(0, start % 4, (start % 4) + bytes),
    );
  }

  /** A field, or a member of its structs, as `grains.x`. @param {string} name */
  async read(name) {
    const { fields } = this.manifest;
    const names = fields.parts.map(([known]) => known);
    const part = fields.parts[names.indexOf(name)]?.[1];
    const member = names.find((known) => known.startsWith(`${name}.`));
    if (!part)
      throw member
        ? new Error(`\`${name}\` holds structs; name one member, as \`${member}\``)
        : unknown("field", name, names);
    const wanted = fieldsBehind(fields, part.field);
    const views = await this.host.copy(wanted.map((field) => this.host.memory.stretchOf(field)));
    return numbersOf(fields, part.field, (field) => views[wanted.indexOf(field)], part.components);
  }

  /** @param {number} frame */
  #beginFrame(frame) {
    Object.assign(this.inputs, {
      frame,
      mouse: { ...this.inputs.mouse, pressed: 0, released: 0 },
      pressedKeys: new Set(),
    });
  }

  #aimCamera() {
    const { drawing } = this.manifest;
    const picture = drawing.panels[0].is3d ? this.picture() : new Picture(drawing, [], this.inputs.frame, this.orbit);
    const camera = cameraOf(picture, picture.panel.is3d ? picture.firstAspect(this.aspect) : this.aspect);
    const { eye, forward, right, up, lens } = camera;
    this.inputs.camera = [eye, forward, times(right, lens[0]), times(up, lens[1])].map((it) => it.map(Math.fround));
    this.inputs.ray = normalized(rayOf(camera, this.inputs.mouse.pos)) ?? forward;
  }

  /** @param {number} entry */
  async #run(entry) {
    this.#aimCamera();
    // Drawing must not change the random numbers that follow.
    if (entry !== ENTRY.draw && entry !== ENTRY.plot) this.#runsBegun = (this.#runsBegun + 1) >>> 0;
    this.inputs.run = this.#runsBegun;
    try {
      await this.script.entries[entry](this.inputs, this.host);
    } catch (error) {
      // A fault of the device is the earlier one.
      throw this.#explained(
        await this.host.collect([]).then(
          () => error,
          (earlier) => earlier,
        ),
        this.inputs.frame,
      );
    }
  }

  /** @param {unknown} error @param {number} frame */
  #explained(error, frame) {
    return error instanceof Fault ? error.explained(this.manifest, frame) : error;
  }
}

/** @param {Vec[]} points @param {boolean} isRow @param {number} frame @param {NumberArray} numbers */
function extended(points, isRow, frame, numbers) {
  if (isRow) return Array.from(numbers, (value, k) => [k, value]);
  if (points.at(-1)?.[0] === frame) points.pop();
  if (points.push([frame, numbers[0]]) > KEPT_FRAMES) points.shift();
  return points;
}
