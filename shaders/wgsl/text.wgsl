// Draws a line of text or the ticks of a colour bar, one quad for each cell. Numbers are written here, since their
// values never leave the device. The renderer's `label.rs` makes the codes.

// Below these, a code is a cell of the atlas. The low bits say which number, or which part of the bar.
const NUMBER = 0x10000u;
const RANGE_END = 0x20000u;
const BAR = 0x40000u;
const BAR_CELLS = 20.0;
const NOTHING = 0x80000u;
const TICK = 0x100000u;

// The atlas starts with "0123456789.-eNainf ".
const POINT = 10u;
const MINUS = 11u;
const LETTER_E = 12u;
const LETTERS_NAN = vec3u(13u, 14u, 13u);
const LETTERS_INF = vec3u(15u, 16u, 17u);
const SPACE = 18u;
const ATLAS_COLUMNS = 16u;

// Behind light ink, and behind dark.
const DARK_BACKING = vec4f(0.004, 0.004, 0.007, 0.94);
const PALE_BACKING = vec4f(0.94);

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
    // How many decimal points came before the wanted cell. In a tick's number they are half as wide as a digit.
    points: f32,
}

var<private> pen: Pen;

fn put(code: u32) {
    pen.code = select(pen.code, code, pen.written == pen.wanted);
    pen.points += select(0.0, select(1.0, 0.5, pen.written == pen.wanted), code == POINT && pen.written <= pen.wanted);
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

const HIDDEN = Cell(NOWHERE, vec2f(), 0u, vec4f());

// `cells` is how far along the line the vertex's cell begins.
fn cell_at(vertex: u32, origin: vec2f, cells: f32, ink: vec4f) -> Cell {
    let local = vec2f(quad_corner(vertex)) * layer.label.cell;
    let corner = pixel_to_clip(origin + vec2f(floor(cells * layer.label.cell.x), 0.0) + local);
    return Cell(select(corner, NOWHERE, pen.code == NOTHING), local, pen.code, ink);
}

fn cell_of_line(vertex: u32, origin: vec2f, ink: vec4f) -> Cell {
    pen = Pen(vertex >> 2u, 0u, NOTHING, 0.0);
    write_line();
    return cell_at(vertex, origin, f32(pen.wanted) - layer.label.alignment * f32(pen.written), ink);
}

@vertex
fn place_text(@builtin(vertex_index) vertex: u32) -> Cell {
    var origin = layer.label.origin;
    if HAS_POSITIONS {
        let middle = point_at(DETAIL, vec3u());
        let clip = to_clip(middle.at);
        if !middle.is_finite || clip.w < clip.z { return HIDDEN; }
        origin = floor(clip_to_pixel(clip) - vec2f(0.0, layer.label.cell.y / 2.0) + 0.501);
    }
    return cell_of_line(vertex, origin, light_at(vec3u()));
}

@vertex
fn place_bar(@builtin(vertex_index) vertex: u32) -> Cell {
    return cell_of_line(vertex, layer.label.origin, layer.label.ink);
}

fn log10(value: f32) -> f32 {
    return log2(value) * 0.30103;
}

// The `k`th tick of the range and the digits that tell it from the next, as the renderer's `ticks.rs` chooses them. The
// digits are 0 if there is no such tick.
fn tick(k: f32) -> vec2f {
    let ends = ends_of(layer.range);
    let low = min(ends.x, ends.y);
    let high = max(ends.x, ends.y);
    if low == high { return vec2f(low, f32(k == 0.0) * 3.0); }
    let decades = vec2f(ceil(log10(max(low, 1e-37)) - 1e-4), floor(log10(max(high, 1e-37)) + 1e-4));
    if IS_LOGARITHMIC && decades.y > decades.x {
        let step = ceil((decades.y - decades.x) / layer.label.most_steps);
        let power = (ceil(decades.x / step) + k) * step;
        return vec2f(pow(10.0, min(power, 38.0)), f32(power <= decades.y) * 3.0);
    }
    let least = (high / 2.0 - low / 2.0) / layer.label.most_steps * 1.998;
    let power = floor(log10(least));
    let unit = pow(10.0, power);
    let step = unit * select(select(10.0, 5.0, least <= 5.0 * unit), 2.0, least <= 2.0 * unit);
    let value = (ceil(low / step - 1e-3) + k) * step;
    let digits = clamp(floor(log10(max(-low, high)) + 1e-4) - power + 1.0, 3.0, 7.0);
    return vec2f(value, select(0.0, digits, value <= high + 1e-3 * step));
}

// Each has a short line and then its number, in so many cells as `label.length` says.
@vertex
fn place_tick(@builtin(vertex_index) vertex: u32) -> Cell {
    let found = tick(f32((vertex >> 2u) / layer.label.length));
    if found.y == 0.0 { return HIDDEN; }
    pen = Pen((vertex >> 2u) % layer.label.length, 0u, NOTHING, 0.0);
    put(TICK);
    put_number(bitcast<u32>(found.x), i32(found.y));
    let up = level(found.x) * layer.label.bar_length + layer.label.cell.y / 2.0;
    return cell_at(vertex, floor(layer.label.origin - vec2f(0.0, up) + 0.5), f32(pen.wanted) - pen.points / 2.0, layer.label.ink);
}

fn glyph_coverage(glyph: u32, local: vec2f) -> f32 {
    let corner = vec2f(vec2u(glyph % ATLAS_COLUMNS, glyph / ATLAS_COLUMNS)) * layer.label.cell;
    return textureLoad(atlas, vec2u(corner + local), 0).r;
}

@fragment
fn paint_tick(cell: Cell) -> @location(0) vec4f {
    let from_middle = cell.local - layer.label.cell / 2.0;
    let is_on_line = from_middle.x < 0.0 && abs(from_middle.y + 0.25) < layer.measure / 2.0;
    return cell.ink * select(glyph_coverage(cell.code % NUMBER, cell.local), f32(is_on_line), cell.code == TICK);
}

@fragment
fn paint_cell(cell: Cell) -> @location(0) vec4f {
    let share = cell.local / layer.label.cell;
    let is_bar = (cell.code & BAR) != 0u;
    if is_bar && abs(share.y - 0.5) < 0.22 {
        let color = colormap((f32(cell.code % NUMBER) + share.x) / BAR_CELLS);
        return vec4f(to_light(color.rgb), 1.0);
    }
    let ink = cell.ink * glyph_coverage(select(cell.code, SPACE, is_bar), cell.local);
    let backing = select(DARK_BACKING, PALE_BACKING, brightest(cell.ink.rgb) < 0.1 * cell.ink.a);
    return ink + backing * cell.ink.a * (1.0 - ink.a);
}
