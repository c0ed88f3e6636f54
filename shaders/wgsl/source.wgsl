// Reads a layer's numbers from fields of any layout and scalar type.
//
// Values travel as the bits of an f32, since a driver may assume that no float is NaN or infinite.

const COLOR = 0u;
const POSITION = 1u;
// Radii, indices, the far end of a segment, or where arrows or a text stand.
const DETAIL = 2u;
const COUNT = 3u;

const TYPE_I32 = 1u;
const TYPE_F32 = 2u;
const TYPE_F64 = 3u;
// The small ones go on with `i8`, `u16` and `i16`.
const TYPE_U8 = 4u;
const TYPE_F16 = 8u;

const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;

// A bit for each source. A software rasteriser runs both sides of a branch, so these are settled before compiling.
override FIXED_SOURCES: u32;
override TILED_SOURCES: u32;
override F64_SOURCES: u32;
override SMALL_SOURCES: u32;

@group(0) @binding(0) var<storage> color_words: array<u32>;
@group(0) @binding(1) var<storage> position_words: array<u32>;
@group(0) @binding(2) var<storage> detail_words: array<u32>;
@group(0) @binding(3) var<storage> count_words: array<u32>;

fn is_among(sources: u32, source: u32) -> bool {
    return ((sources >> source) & 1u) != 0u;
}

fn is_nan(bits: u32) -> bool {
    return (bits & ~SIGN) > INFINITY;
}

fn is_finite(bits: u32) -> bool {
    return (bits & ~SIGN) < INFINITY;
}

// An infinity becomes the greatest finite value.
fn to_finite(bits: u32) -> f32 {
    return bitcast<f32>((bits & SIGN) | min(bits & ~SIGN, INFINITY - 1u));
}

// The one that holds this byte.
fn word(source: u32, byte: u32) -> u32 {
    let at = byte >> 2u;
    if source == COLOR { return color_words[at]; }
    if source == POSITION { return position_words[at]; }
    if source == DETAIL { return detail_words[at]; }
    return count_words[at];
}

fn narrow_f64(low: u32, high: u32) -> u32 {
    let wide_exponent = (high >> 20u) & 0x7ffu;
    let exponent = i32(wide_exponent) - 1023 + 127;
    let fraction = ((high & 0xfffffu) << 3u) | (low >> 29u);
    let rounded = (u32(exponent) << 23u) + fraction + ((low >> 28u) & 1u);
    let magnitude = select(select(rounded, INFINITY, exponent > 254), 0u, exponent < 1);
    let was_nan = wide_exponent == 0x7ffu && (fraction | low) != 0u;
    return (high & SIGN) | select(magnitude, ~SIGN, was_nan);
}

fn widen_f16(half: u32) -> u32 {
    let size = half & 0x7fffu;
    let normal = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
    return ((half & 0x8000u) << 16u) | select(normal, bitcast<u32>(f32(size) / 16777216.0), size < 0x400u);
}

// The first word of a scalar. A small one comes as a whole `i32` or `f32`.
fn first_word(source: u32, byte: u32, scalar_type: u32) -> u32 {
    let whole = word(source, byte);
    if !is_among(SMALL_SOURCES, source) || scalar_type < TYPE_U8 { return whole; }
    let unused = select(16u, 24u, scalar_type < TYPE_U8 + 2u);
    let raised = (whole >> (8u * (byte & 3u))) << unused;
    let integer = select(raised >> unused, bitcast<u32>(bitcast<i32>(raised) >> unused), (scalar_type & 1u) != 0u);
    return select(integer, widen_f16(integer), scalar_type == TYPE_F16);
}

// How far an element lies past the first.
fn locate(source: u32, index: vec3u) -> u32 {
    var element = dot(index, layer.sources[source].strides);
    if is_among(TILED_SOURCES, source) {
        for (var k = 0u; k < layer.sources[source].digit_count; k++) {
            let digit = layer.sources[source].digits[k];
            element += index[digit.axis] / digit.divisor % digit.count * digit.stride;
        }
    }
    return element;
}

fn load(source: u32, element: u32, component: u32) -> u32 {
    let offset = layer.sources[source].offsets[component];
    if is_among(FIXED_SOURCES, source) { return offset; }
    let scalar_type = layer.sources[source].types[component];
    let first = first_word(source, element + offset, scalar_type);
    if is_among(F64_SOURCES, source) {
        if scalar_type == TYPE_F64 { return narrow_f64(first, word(source, element + offset + 4u)); }
    }
    let integer = select(f32(first), f32(bitcast<i32>(first)), scalar_type >= TYPE_I32);
    return select(bitcast<u32>(integer), first, scalar_type == TYPE_F32 || scalar_type == TYPE_F16);
}

// An integer, which an f32 could not hold. A negative one is past the end of every field.
fn load_index(element: u32, component: u32) -> u32 {
    return first_word(DETAIL, element + layer.sources[DETAIL].offsets[component], layer.sources[DETAIL].types[component]);
}

fn along(k: u32) -> vec3u {
    return vec3u(k, 0u, 0u);
}

// How many of so many things `count` leaves.
fn counted(most: u32) -> u32 {
    let count = load(COUNT, 0u, 0u);
    return select(min(u32(clamp(to_finite(count), 0.0, 4e9)), most), 0u, is_nan(count));
}

fn drawn_count() -> u32 {
    return counted(layer.elements);
}
