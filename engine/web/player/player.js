// Plays a simulation on a screen. All that touches the two waits its turn in one queue.

import { Latch } from "./latch.js";
import { Projection } from "./projection.js";

const FRAME_MILLISECONDS = 1000 / 60;
/** After so many slow frames in a row, a dense display gets fewer pixels. */
const MOST_SLOW_FRAMES = 20;

/** It tells of a `picture`, of new `params`, and of a change of `state`. */
export class Player extends EventTarget {
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #queued = 0;
  /** The frames that the GPU may still be at. @type {Promise<boolean>[]} */
  #inFlight = [];
  #clock = { isScheduled: false, due: 0, last: 0, slowFrames: 0 };
  #needsPicture = false;
  #isSeen = true;
  #isBroken = false;
  isPlaying = false;
  /** What has stopped the run. @type {Error | null} */
  failure = null;
  /** What the reader has drawn, which a reset draws again. @type {Stroke[]} */
  strokes = [];
  latch = new Latch();

  /** @param {import("./simulation.js").Simulation} simulation @param {import("./screen.js").Screen} screen */
  constructor(simulation, screen) {
    super();
    this.simulation = simulation;
    this.screen = screen;
    this.params = [...simulation.inputs.params];
    const watcher = new IntersectionObserver((entries) => {
      this.#isSeen = entries[entries.length - 1].isIntersecting;
      this.#schedule();
    });
    watcher.observe(screen.canvas);
    new ResizeObserver(() => this.redraw()).observe(screen.canvas);
    document.addEventListener("visibilitychange", () => this.#schedule());
  }

  /** Null before the first picture. */
  get projection() {
    return this.screen.panels.length > 0 ? new Projection(this.screen) : null;
  }

  play() {
    this.latch.forgetPast();
    this.#setPlaying(true);
  }

  pause() {
    this.#setPlaying(false);
    return this.#inTurn(() => this.#show()).catch(ignore);
  }

  reset() {
    const strokes = [...this.strokes];
    return this.#inTurn(async () => {
      await this.#settle(0).catch(ignore);
      if (this.#isBroken) throw this.failure;
      this.failure = null;
      this.latch.forgetPast();
      this.dispatchEvent(new Event("state"));
      await this.simulation.start(strokes);
      await this.#conclude();
      await this.#show();
    });
  }

  /** It ends early if the scene calls `stop()`. @param {number} frames */
  step(frames) {
    return this.#change(async () => {
      for (let frame = 0; frame < frames && !(await this.#advance()); frame++);
      this.screen.forget();
      await this.#show();
    });
  }

  /** @param {number} param @param {Vec} value */
  set(param, value) {
    this.params[param] = value;
    this.dispatchEvent(new Event("params"));
    return this.#inTurn(async () => {
      this.simulation.set(param, value);
      this.redraw();
    });
  }

  /** @param {Entry} button */
  press(button) {
    return this.#change(async () => {
      await this.simulation.press(button);
      await this.#conclude();
      await this.#settle(0);
      this.redraw();
    });
  }

  /** @param {Stroke} stroke */
  draw(stroke) {
    if (this.failure) return;
    this.strokes.push(stroke);
    this.#change(() => this.simulation.draw(stroke)).then(() => this.redraw(), ignore);
  }

  /** @param {string} name */
  read(name) {
    const numbers = this.#queue.then(() => this.simulation.read(name));
    this.#queue = numbers.catch(ignore);
    return numbers;
  }

  /** Waits until the picture shows all that has been asked for. */
  refresh() {
    return this.#inTurn(() => this.#catchUp());
  }

  /** @param {Orbit} orbit */
  look(orbit) {
    this.simulation.orbit = orbit;
    this.redraw();
  }

  redraw() {
    this.#needsPicture = true;
    this.#schedule();
  }

  /** For a failure of the GPU, which no reset mends. @param {Error} error */
  breakDown(error) {
    if (!this.#isBroken) [this.#isBroken, this.failure] = [true, error];
    this.dispatchEvent(new Event("state"));
  }

  get isBroken() {
    return this.#isBroken;
  }

  /** @param {boolean} isPlaying */
  #setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    this.dispatchEvent(new Event("state"));
    this.#schedule();
  }

  /** @param {() => Promise<unknown>} work */
  #inTurn(work) {
    this.#queued++;
    const done = this.#queue.then(async () => {
      const [width, height] = this.screen.size();
      this.simulation.aspect = width / height;
      try {
        await work();
      } catch (error) {
        // The first fault is the one to show, with the fields as it left them. It may be that of a frame in flight.
        const first = await this.#settle(0).then(
          () => error,
          (earlier) => earlier,
        );
        if (!this.failure) this.redraw();
        this.failure ??= first;
        this.dispatchEvent(new Event("state"));
        throw this.failure;
      } finally {
        this.#queued--;
      }
    });
    this.#queue = done.catch(ignore);
    return done;
  }

  /** Nothing more runs after a fault. @param {() => Promise<unknown>} work */
  #change(work) {
    return this.#inTurn(() => (this.failure ? Promise.reject(this.failure) : work()));
  }

  #schedule() {
    const hasWork = this.#needsPicture || (this.isPlaying && !this.failure);
    if (this.#clock.isScheduled || !hasWork || this.#isBroken || !this.#isSeen || document.hidden) return;
    this.#clock.isScheduled = true;
    requestAnimationFrame((now) => {
      this.#clock.isScheduled = false;
      if (this.#queued === 0) this.#tick(now);
      this.#schedule();
    });
  }

  /** @param {number} now */
  #tick(now) {
    const clock = this.#clock;
    if (!this.isPlaying || this.failure) {
      if (this.#needsPicture) this.refresh().catch(ignore);
    } else if (now > clock.due - FRAME_MILLISECONDS / 4) {
      clock.slowFrames = now - clock.last > 2.5 * FRAME_MILLISECONDS ? clock.slowFrames + 1 : 0;
      if (clock.slowFrames > MOST_SLOW_FRAMES) this.screen.mostDensity = 1;
      [clock.last, clock.due] = [now, Math.max(clock.due + FRAME_MILLISECONDS, now)];
      this.#change(() => this.#advance().then(() => this.#paint())).catch(ignore);
    }
  }

  /** Runs a frame, and says whether the scene has called `stop()`. */
  async #advance() {
    const { simulation, projection } = this;
    const { frame } = simulation.inputs;
    simulation.hold(this.latch.take((place) => projection?.toView(place) ?? place));
    await simulation.step();
    await this.#conclude(frame);
    return this.#settle(simulation.manifest.fields.stopFlag === null ? 1 : 0);
  }

  /** @param {number} [frame] */
  async #conclude(frame) {
    const { done } = await this.simulation.conclude(frame);
    done.catch(ignore);
    this.#inFlight.push(done);
  }

  /** Waits until the GPU is at no more than so many frames, and says whether one called `stop()`. @param {number} most */
  async #settle(most) {
    const awaited = this.#inFlight.splice(0, this.#inFlight.length - most);
    const landed = await Promise.all(awaited).catch(async (error) => {
      // Later frames only repeat the fault, and would fail whatever waited for them next.
      await Promise.allSettled([...awaited, ...this.#inFlight.splice(0)]);
      throw error;
    });
    if (!landed.includes(true)) return false;
    this.#setPlaying(false);
    await this.simulation.forgetStop();
    return true;
  }

  /** While paused, `on change` does not wait for a frame. */
  async #catchUp() {
    if (!this.failure) {
      await this.simulation.applyChanges();
      await this.#conclude();
    }
    await this.#show();
  }

  /** Paints, and waits for that. */
  async #show() {
    await this.#settle(0);
    await this.#paint();
    await this.screen.painter.device.queue.onSubmittedWorkDone();
  }

  async #paint() {
    const { simulation, screen } = this;
    this.#needsPicture = false;
    if (!this.failure) await simulation.computePicture();
    screen.paint(simulation.picture(), simulation.host.memory);
    screen.drawFigures(simulation.charts);
    this.dispatchEvent(new Event("picture"));
  }
}

/** For an error that the page shows, and that nobody else waits for. */
export function ignore() {}
