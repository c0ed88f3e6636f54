// Opens the reader's GPU, or says why the scene cannot run on it.

/** Every adapter has these. */
const DEFAULT_LIMITS = {
  maxBufferSize: 256 << 20,
  maxStorageBufferBindingSize: 128 << 20,
  maxStorageBuffersPerShaderStage: 8,
  maxComputeWorkgroupStorageSize: 16 << 10,
};

/** @param {Record<string, number>} needs */
export async function openDevice(needs) {
  if (!navigator.gpu) {
    throw new Error(
      isSecureContext
        ? "This browser has no WebGPU, which the scene runs on. A current Chrome, Edge, Safari or Firefox has it."
        : "A browser gives WebGPU only to a page from a file or from an https address, and this is neither.",
    );
  }
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) {
    throw new Error(
      "This browser found no GPU for WebGPU, which the scene runs on. Its settings may have turned that off.",
    );
  }
  /** @type {Record<string, number>} */
  const requiredLimits = {};
  for (const [name, usual] of Object.entries(DEFAULT_LIMITS)) {
    const offered = Reflect.get(adapter.limits, name);
    if (needs[name] > offered) {
      throw new Error(
        `This GPU is too small for the scene, which needs a ${name} of ${needs[name]}. It has ${offered}.`,
      );
    }
    if (needs[name] > usual) requiredLimits[name] = needs[name];
  }
  return adapter.requestDevice({ requiredLimits });
}
