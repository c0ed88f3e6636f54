// What the exporter in ../src writes, and the shapes that several modules share.

type Vec = number[];
/** Two corners. */
type Box = Vec[];
/** Where some of the page's bytes start and end. */
type ByteRange = [number, number];
type ScalarType = "bool" | "i32" | "u32" | "f32" | "f64";

interface Manifest {
  code: Code;
  sites: Record<number, { place: string; pieces: (string | { type: ScalarType })[] }>;
  fields: Fields;
  controls: Controls;
  drawing: Drawing;
  beginning: Beginning;
}

interface Script {
  settings: (inputs: Inputs) => number[];
  entries: ((inputs: Inputs, host: import("./host.js").Host) => Promise<unknown>)[];
}

interface Code {
  kernels: Kernel[];
  launches: Launch[];
  limits: Record<string, number>;
  mostIterations: number;
  blindGroups: { hardware: number; software: number };
  scratch: { bytes: number; firstPartial: number; firstTable: number; tables: ByteRange };
  /** The members after `mostLines` are positions of words, but for the last. */
  status: Record<
    | "bytes"
    | "lineStride"
    | "mostLines"
    | "claimed"
    | "launch"
    | "site"
    | "values"
    | "printCount"
    | "lines"
    | "tooManyIterations",
    number
  >;
}

interface Kernel {
  wgsl: string;
  /** Each holds the buffer of that one of the launch's fields. */
  bindings: number[];
  uniformBytes: number;
  /** A constant, the position of an argument in brackets, or null where only the device knows. */
  counts: (number | [number] | null)[];
  iterationsAGroup: number;
  mostGroups: number;
  mostGroupsADispatch: number;
  reduces: boolean;
}

interface Launch {
  kernel: number;
  entry: number;
  name: string;
  fields: number[];
  sites: number[];
  spill: number[];
}

interface Fields {
  places: { buffer: number; offset: number; growsBy: number | null }[];
  readings: Record<number, Reading>;
  /** By the names that `--save` takes. */
  parts: [string, { field: number; components: [number, number] }][];
  stopFlag: number | null;
}

interface Digit {
  axis: number;
  divisor: number;
  count: number;
}

interface Reading {
  shape: number[];
  extent: number;
  components: {
    type: "bool" | "i32" | "u32" | "f32" | "u8" | "i8" | "u16" | "i16" | "f16";
    offset: number;
    bytes: number;
  }[];
  /** If there are levels, the first is the slot in the last one's pool. */
  digits: (Digit & { stride: number })[];
  levels: { span: number; slots: number | null; digits: Digit[] }[];
  tensor: { values: number; levels: { axis: number; arrays: [number, number] | null }[] } | null;
}

interface Beginning {
  buffers: { bytes: number; pieces: { offset: number; bytes: ByteRange }[] }[];
  isResumed: boolean;
  frame: number;
  seed: number[];
  runsBegun: number;
  hasChanged: boolean;
  orbit: Orbit;
  params: string[][];
}

interface Controls {
  params: Param[];
  buttons: Entry[];
  tools: Entry[];
  setup: Stroke[];
  /** Of the mouse. */
  readsButtons: boolean;
  keys: string[];
  hasOnChange: boolean;
}

interface Entry {
  label: string;
  doc: string;
  entry: number;
}

interface Param {
  name: string;
  doc: string;
  type: ScalarType;
  control: {
    kind: "free" | "range" | "choice" | "color" | "handle";
    ends?: Vec | null;
    isLogarithmic?: boolean;
    names?: string[];
  };
}

type ParamValue = number | boolean | string | ArrayLike<number>;

interface Stroke {
  tool: string;
  shape: string;
  points: Vec[];
  hasDepth: boolean;
  radius: number;
  erases: boolean;
}

/** A flag is 0 or 1. */
interface Brush {
  shape: number;
  hasDepth: number;
  radius: number;
  erases: number;
  start: Vec;
  end: Vec;
  bounds: Box;
  view: Box;
  basis: Vec[];
  corners: Vec[];
  corner: number;
}

interface Hands {
  pos: Vec;
  delta: Vec;
  left: number;
  right: number;
  keys: Set<string>;
}

interface Inputs {
  frame: number;
  run: number;
  seed: number[];
  params: Vec[];
  mouse: { pos: Vec; delta: Vec; left: number; right: number; pressed: number; released: number };
  keys: Set<string>;
  pressedKeys: Set<string>;
  camera: Vec[];
  ray: Vec;
  brush: Brush | null;
}

interface Orbit {
  yaw: number;
  pitch: number;
  zoom: number;
  pan: Vec;
}

/** The position of a number among the settings. */
type Setting = number;
/** The two ends along x, and then along y. */
type Bounds = Setting[][];

interface Drawing {
  shaders: Record<string, string>;
  score: Score;
  colormaps: ByteRange;
  quads: { indices: number[]; anInstance: number };
  atlasColumns: number;
  mostPixels: number;
  background: Setting[] | null;
  isPale: Setting | null;
  panels: Panel[];
  plots: Plot[];
}

interface Panel {
  title: string;
  place: Bounds | null;
  view: Bounds | null;
  depth: Setting[] | null;
  is3d: boolean;
  gridAspect: number;
  camera: CameraKey[];
  layers: Layer[];
}

interface CameraKey {
  frame: number;
  position: Setting[] | null;
  target: Setting[] | null;
  fov: Setting | null;
}

interface Layer {
  shape:
    | { kind: "image" | "contours" | "surface" | "other" }
    | { kind: "slice"; axis: Setting; at: Setting; param: number | null }
    | { kind: "text"; isPlaced: boolean; size: Setting }
    | { kind: "axes"; titles: string[]; size: Setting }
    | { kind: "chart"; plot: number; size: Setting };
  visible: Setting;
  opacity: Setting;
  color: Setting[] | null;
  bounds: Bounds | null;
  bar: { isWanted: Setting; title: string | null; colormap: number } | null;
  letters: string[];
}

interface Plot {
  name: string;
  series: { name: string; field: number; isRow: boolean }[];
  hasAbscissa: boolean;
  isLogarithmic: boolean[];
}

/** A plot with the points of each series so far. */
interface Chart extends Plot {
  points: Vec[][];
}

interface Camera {
  eye: Vec;
  target: Vec;
  right: Vec;
  up: Vec;
  forward: Vec;
  lens: Vec;
  near: number;
}

interface Viewport {
  corners: Box;
  scale: Vec;
  shift: Vec;
  size: Vec;
  pixel: number;
  room: Box;
  letterSize: number;
}

interface Cells {
  cell: Vec;
  fontSize: number;
  isMonospaced: boolean;
  isDark: boolean;
}

interface Label extends Cells {
  isShown: number;
  origin: Vec;
  alignment: number;
  ink: Vec;
  ticks: { length: number; mostSteps: number; lineWidth: number } | null;
}

/** A panel in one picture. The score's formulas read it by the paths that `sight.rs` gives. */
interface Framed {
  picture: import("./picture.js").Picture;
  settings: number[];
  frame: number;
  place: Box;
  viewport: Viewport;
  camera: Camera;
  firstCamera: Camera;
  space: Box;
  background: Vec;
  layers: { memory: number; label: Label | null }[];
}

// The renderer's `score/mod.rs` says what these mean.

type Num = number | string | [number];
type Purpose = [string, Num];

interface Score {
  formulas: (string | [string, Num[]])[];
  commands: [Num, Command][];
}

type Command =
  | { kind: "clear"; buffer: ScoreBuffer; bytes: Num }
  | { kind: "copy"; from: ScoreTexture; to: ScoreTexture }
  | { kind: "dispatch"; program: Program; shader: string; entry: string; workgroups: Num[] }
  | { kind: "paint"; onto: Onto; calls: Call[] };

interface Area {
  start: Num[];
  end: Num[];
}

interface Onto {
  colors: ScoreTexture[];
  depths: ScoreTexture | null;
  resolved: ScoreTexture | null;
  clear: Num[] | null;
  blend: "replace" | "over" | "add";
  area: Area;
}

interface Call {
  when: Num;
  step: { shader: string; vertex: string; fragment: string };
  geometry: { kind: "quads" | "triangles"; count: Num };
  program: Program;
  area: Area;
}

interface Program {
  constants: [string, Num][];
  groups: Binding[][];
}

type Binding =
  | { kind: "texture" | "store"; of: ScoreTexture }
  | { kind: "sampler"; of: Num }
  | { kind: "comparison" }
  | { kind: "uniform"; of: Uniform }
  | { kind: "reads" | "writes"; of: ScoreBuffer };

interface Uniform {
  words: number[];
  open: [number, "float" | "whole" | "key", Num][];
  found: { buffer: ScoreBuffer; bytes: { start: number; end: number } }[];
}

type ScoreBuffer = { kind: "pooled" | "lasting"; purpose: Purpose; bytes: Num } | { kind: "field"; field: number };

interface ScoreTexture {
  kind: "plain" | "multisampled" | "voxels" | "sheet" | "target" | "colormaps" | "atlas";
  purpose: Purpose;
  size: Num[];
  format: GPUTextureFormat;
}

type NumberArray = Uint8Array | Int8Array | Uint16Array | Int16Array | Uint32Array | Int32Array | Float32Array;
