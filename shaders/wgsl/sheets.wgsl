// Copies from one sheet to another. Both hold premultiplied light.

@group(1) @binding(0) var sheet: texture_2d<f32>;

@fragment
fn lay_over(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureLoad(sheet, vec2u(pixel.xy), 0);
}

// Averages a panel's samples, and takes its alpha back out. Its top left is at `layer.shift`.
@fragment
fn develop(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let side = layer.number;
    var total = vec4f();
    for (var k = 0u; k < side * side; k++) {
        total += textureLoad(sheet, vec2u(pixel.xy - layer.shift) * side + vec2u(k % side, k / side), 0);
    }
    // Light that was added hides nothing, but a file needs an alpha to show it.
    let alpha = max(total.a, brightest(total.rgb));
    return vec4f(total.rgb / max(alpha, 1e-6), alpha / f32(side * side));
}
