//! Reduces a frame to the 256 colours that a GIF can hold.
//!
//! A frame with no more, such as one colormap, keeps its colours exactly. Any other gets a palette by splitting its
//! histogram where it varies most, and ordered dithering, which unlike error diffusion does not crawl between frames.

use std::array::from_fn;

use rustc_hash::FxHashMap;

const COLORS: usize = 256;
/// The histogram keeps six bits of each channel.
const CELLS: usize = 1 << 18;
const BAYER: [[i32; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

type Rgb = [i32; 3];

pub struct Indexed {
    pub palette: Vec<[u8; 3]>,
    pub pixels: Vec<u8>,
}

/// Ignores alpha.
pub fn reduce(pixels: &[[u8; 4]], width: usize) -> Indexed {
    exact(pixels).unwrap_or_else(|| dither(pixels, width, choose_palette(pixels)))
}

fn exact(pixels: &[[u8; 4]]) -> Option<Indexed> {
    let mut indexed = Indexed { palette: Vec::new(), pixels: Vec::with_capacity(pixels.len()) };
    let mut indices = FxHashMap::default();
    for run in pixels.chunk_by(|a, b| a == b) {
        let [red, green, blue, _] = run[0];
        let index = *indices.entry(u32::from_le_bytes([red, green, blue, 0])).or_insert_with(|| {
            indexed.palette.push([red, green, blue]);
            indexed.palette.len() - 1
        });
        indexed.pixels.extend(std::iter::repeat_n(u8::try_from(index).ok()?, run.len()));
    }
    Some(indexed)
}

fn rgb(pixel: [u8; 4]) -> Rgb {
    from_fn(|channel| i32::from(pixel[channel]))
}

fn cell(color: Rgb) -> usize {
    color.iter().fold(0, |cell, &channel| cell << 6 | channel.clamp(0, 255) as usize >> 2)
}

/// The pixels of one cell of the histogram.
struct Bin {
    count: f64,
    mean: [f64; 3],
}

/// Bins that share one colour of the palette.
struct Cluster {
    bins: Vec<Bin>,
    mean: [f64; 3],
    /// The channel that varies most, and its sum of squared errors.
    widest: usize,
    error: f64,
}

impl Cluster {
    fn new(bins: Vec<Bin>) -> Cluster {
        let total = |of: &dyn Fn(&Bin) -> f64| bins.iter().map(|bin| bin.count * of(bin)).sum::<f64>();
        let count = total(&|_| 1.0);
        let mean: [f64; 3] = from_fn(|channel| total(&|bin| bin.mean[channel]) / count);
        let errors = (0..3).map(|channel| (channel, total(&|bin| (bin.mean[channel] - mean[channel]).powi(2))));
        let (widest, error) = errors.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are three channels");
        Cluster { bins, mean, widest, error }
    }

    fn split(self) -> [Cluster; 2] {
        let (low, high) = self.bins.into_iter().partition(|bin| bin.mean[self.widest] < self.mean[self.widest]);
        [low, high].map(Cluster::new)
    }
}

fn choose_palette(pixels: &[[u8; 4]]) -> Vec<Rgb> {
    let mut sums = vec![[0u64; 4]; CELLS];
    for &pixel @ [red, green, blue, _] in pixels {
        let sum = &mut sums[cell(rgb(pixel))];
        *sum = from_fn(|k| sum[k] + u64::from([red, green, blue, 1][k]));
    }
    let bin = |sum: &[u64; 4]| Bin { count: sum[3] as f64, mean: from_fn(|k| sum[k] as f64 / sum[3] as f64) };
    let mut clusters = vec![Cluster::new(sums.iter().filter(|sum| sum[3] > 0).map(bin).collect())];
    while clusters.len() < COLORS {
        let divisible = (0..clusters.len()).filter(|&k| clusters[k].bins.len() > 1);
        let Some(worst) = divisible.max_by(|&a, &b| clusters[a].error.total_cmp(&clusters[b].error)) else { break };
        let halves = clusters.swap_remove(worst).split();
        clusters.extend(halves);
    }
    clusters.iter().map(|cluster| cluster.mean.map(|channel| channel.round() as i32)).collect()
}

/// Mixes the nearest colour with one on the pixel's other side, so a colour in the palette stays flat.
fn dither(pixels: &[[u8; 4]], width: usize, palette: Vec<Rgb>) -> Indexed {
    let mut nearest_to_cell = vec![None; CELLS];
    let mut nearest = |color: Rgb| {
        let distance = |index: &usize| {
            let gap = difference(color, palette[*index]);
            dot(gap, gap)
        };
        let search = || (0..palette.len()).min_by_key(distance).expect("a frame has a colour") as u8;
        *nearest_to_cell[cell(color)].get_or_insert_with(search)
    };
    let mut indices = Vec::with_capacity(pixels.len());
    for (row, thresholds) in pixels.chunks(width).zip(BAYER.iter().cycle()) {
        indices.extend(row.iter().zip(thresholds.iter().cycle()).map(|(&pixel, threshold)| {
            let color = rgb(pixel);
            let near = nearest(color);
            let error = difference(color, palette[usize::from(near)]);
            let far = nearest(from_fn(|channel| color[channel] + 2 * error[channel]));
            let step = difference(palette[usize::from(far)], palette[usize::from(near)]);
            // Whether the pixel lies further along the step than the threshold, in sixteenths, and a half.
            if 32 * dot(error, step) > (2 * threshold + 1) * dot(step, step) { far } else { near }
        }));
    }
    Indexed { palette: palette.iter().map(|color| color.map(|channel| channel as u8)).collect(), pixels: indices }
}

fn difference(a: Rgb, b: Rgb) -> Rgb {
    from_fn(|channel| a[channel] - b[channel])
}

fn dot(a: Rgb, b: Rgb) -> i32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
