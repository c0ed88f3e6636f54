// Draws one line of a monospaced font, one quad for each cell. Numbers are written here, since their values never
// leave the device. The renderer's `label.rs` makes the codes.

// Below these, a code is a cell of the atlas. The low bits say which number, or which part of the bar.
const NUMBER = 0x10000u;
const RANGE_END = 0x20000u;
const BAR = 0x40000u;
const BAR_CELLS = 20.0;
const NOTHING = 0x80000u;

// The atlas starts with "0123456789.-eNainf ".
const POINT = 10u;
const MINUS = 11u;
const LETTER_E = 12u;
const LETTERS_NAN = vec3u(13u, 14u, 13u);
const LETTERS_INF = vec3u(15u, 16u, 17u);
const SPACE = 18u;
const ATLAS_COLUMNS = 16u;

const BACKING = vec4f(0.004, 0.004, 0.007, 0.94);
const BAR_INK = vec4f(0.85, 0.87, 0.9, 1.0);

@group(1) @binding(0) var atlas: texture_2d<f32>;

struct Cell {
    @builtin(position) corner: vec4f,
    // In pixels from its top left.
    @location(0) local: vec2f,
    @location(1) @interpolate(flat) code: u32,
    @location(2) @interpolate(flat) ink: vec4f,
}

// The line is written out in full for each cell, which keeps only its own code.
struct Pen {
    wanted: u32,
    written: u32,
    code: u32,
}

var<private> pen: Pen;

fn put(code: u32) {
    pen.code = select(pen.code, code, pen.written == pen.wanted);
    pen.written++;
}

// With a point before the last `decimals` digits.
fn put_digits(digits: u32, decimals: i32) {
    var unit = 1u;
    var place = 0;
    while place < decimals || digits / unit >= 10u {
        unit *= 10u;
        place++;
    }
    for (; place >= 0; place--) {
        put(digits / unit % 10u);
        if place == decimals && decimals > 0 { put(POINT); }
        unit = max(unit / 10u, 1u);
    }
}

fn put_number(bits: u32, significant: i32) {
    let size = abs(to_finite(bits));
    if bits >= SIGN && !is_nan(bits) && size >= 1e-37 { put(MINUS); }
    if !is_finite(bits) {
        let letters = select(LETTERS_INF, LETTERS_NAN, is_nan(bits));
        for (var k = 0; k < 3; k++) { put(letters[k]); }
        return;
    }
    var exponent = i32(floor(log2(max(size, 1e-37)) * 0.30103));
    if size < 1e-37 || (size < 1e7 && exponent >= significant - 1) {
        put_digits(u32(size + 0.5), 0);
        return;
    }
    let one = u32(pow(10.0, f32(significant - 1)) + 0.5);
    var digits = u32(size / pow(10.0, f32(exponent)) * f32(one) + 0.5);
    if digits >= 10u * one {
        digits /= 10u;
        exponent++;
    }
    let is_plain = exponent >= -3 && exponent < significant;
    var decimals = significant - 1 - select(0, exponent, is_plain);
    for (; decimals > 0 && digits % 10u == 0u; decimals--) { digits /= 10u; }
    put_digits(digits, decimals);
    if is_plain { return; }
    put(LETTER_E);
    if exponent < 0 { put(MINUS); }
    put_digits(u32(abs(exponent)), 0);
}

fn write_line() {
    for (var k = 0u; k < layer.label.length; k++) {
        let code = layer.label.codes[k / 4u][k % 4u];
        let which = code % NUMBER;
        if (code & (NUMBER | RANGE_END)) == 0u {
            put(code);
            continue;
        }
        let end = from_ordered(select(~layer.range.x, layer.range.y, which == 1u));
        var bits = bitcast<u32>(end);
        if (code & NUMBER) != 0u { bits = load(POSITION, locate(POSITION, along(which)), 0u); }
        put_number(bits, select(3, 4, (code & NUMBER) != 0u));
    }
}

fn cell_at(vertex: u32, ink: vec4f) -> Cell {
    pen = Pen(vertex >> 2u, 0u, NOTHING);
    write_line();
    if pen.code == NOTHING { return Cell(NOWHERE, vec2f(), 0u, vec4f()); }
    let local = vec2f(quad_corner(vertex)) * layer.label.cell;
    let across = floor((f32(pen.wanted) - layer.label.alignment * f32(pen.written)) * layer.label.cell.x);
    return Cell(pixel_to_clip(layer.label.origin + vec2f(across, 0.0) + local), local, pen.code, ink);
}

@vertex
fn place_text(@builtin(vertex_index) vertex: u32) -> Cell {
    return cell_at(vertex, light_at(vec3u()));
}

@vertex
fn place_bar(@builtin(vertex_index) vertex: u32) -> Cell {
    return cell_at(vertex, BAR_INK);
}

@fragment
fn paint_cell(cell: Cell) -> @location(0) vec4f {
    let share = cell.local / layer.label.cell;
    let is_bar = (cell.code & BAR) != 0u;
    if is_bar && abs(share.y - 0.5) < 0.22 {
        let color = colormap((f32(cell.code % NUMBER) + share.x) / BAR_CELLS);
        return vec4f(to_light(color.rgb), 1.0);
    }
    let glyph = select(cell.code, SPACE, is_bar);
    let corner = vec2f(vec2u(glyph % ATLAS_COLUMNS, glyph / ATLAS_COLUMNS)) * layer.label.cell;
    let ink = cell.ink * textureLoad(atlas, vec2u(corner + cell.local), 0).r;
    return ink + BACKING * cell.ink.a * (1.0 - ink.a);
}
