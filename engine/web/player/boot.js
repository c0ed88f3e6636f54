// The one script that a page holds as plain text. It unpacks the player, and offers that as `window.vortica`.

/** A line of JSON comes first, and then the bytes that the manifest refers to. */
async function unpackAndStart() {
  const packed = Uint8Array.from(atob(document.getElementById("packed")?.textContent ?? ""), (it) => it.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf("\n".charCodeAt(0));
  const { manifest, player } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  /** @type {HTMLScriptElement & { start?: (manifest: Manifest, data: Uint8Array) => Promise<Record<string, Function>> }} */
  const script = Object.assign(document.createElement("script"), { text: player });
  document.body.append(script);
  if (!script.start) throw new Error("This browser is too old for the scene, which runs on WebGPU.");
  return script.start(manifest, bytes.subarray(end + 1));
}

const started = unpackAndStart();
const ready = started.then(() => {});
ready.catch(({ message }) => {
  Object.assign(document.getElementById("message") ?? {}, { textContent: message, hidden: false, className: "fault" });
});
const methods = ["pause", "play", "reset", "step", "set", "press", "read"].map((name) => [
  name,
  async (/** @type {unknown[]} */ ...given) => (await started)[name](...given),
]);
Object.assign(window, { vortica: { ready, ...Object.fromEntries(methods) } });

export {};
