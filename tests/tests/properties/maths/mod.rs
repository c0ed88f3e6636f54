//! The maths library against plain Rust, over the whole range of `f32` and `f64`.

mod complex;
mod geometry;
mod matrices;
mod numbers;
mod scalars;

use vortica_tests::vortica;

use self::numbers::{Numbers, Width};
use crate::runner::{Round, Seeds, holds, scenes_pass};
use crate::scene::Scene;

/// A number that must come out, and how far from it the library may be.
#[derive(Clone, Copy)]
struct Wanted {
    value: f64,
    slack: f64,
}

/// The arguments of one call, and its results.
type Sample = (Vec<f64>, Vec<Wanted>);

/// A scene with one test for each function, in one width.
struct Comparison<'a> {
    scene: Scene,
    numbers: Numbers<'a>,
    /// A field that holds the least subnormal number.
    least: String,
}

/// Even seeds take `f32`, and odd ones `f64`. Neither may use the other.
fn agrees_with_rust(fill: impl Fn(&mut Comparison)) {
    let generate = |round: &mut Round| {
        let width = if round.seed.is_multiple_of(2) { Width::F32 } else { Width::F64 };
        let mut scene = Scene::default();
        let least = scene.data("least", width.name, &[1], &[width.least_normal() * width.epsilon]);
        let mut comparison = Comparison { scene, numbers: Numbers { rng: &mut round.rng, width }, least };
        fill(&mut comparison);
        (comparison.scene, width)
    };
    scenes_pass(Seeds { cpu: 4, interp: 2, gpu: 2 }, |round| generate(round).0);
    // A listing leaves out tests.
    let with_buttons = |round: &mut Round| {
        let (mut scene, width) = generate(round);
        scene.text = scene.text.replace("\ntest ", "\non button ");
        (scene, width)
    };
    holds(2, with_buttons, |folder, &width| {
        let (ir, other) =
            (vortica(folder, &["emit", "scene.vort"]).out, if width == Width::F32 { "f64" } else { "f32" });
        assert!(ir.contains(width.name) && !ir.contains(other), "an {} scene computes in {other}", width.name);
    });
}

impl Comparison<'_> {
    /// Tests `body` on `count` samples. It finds the arguments in the vector `x`, and ends with a vector or a list of
    /// results. `T` stands for the width.
    fn test(&mut self, title: &str, body: &str, count: usize, mut sample: impl FnMut(&mut Numbers) -> Option<Sample>) {
        let width = self.numbers.width;
        let has_subnormal =
            |(arguments, _): &Sample| arguments.iter().any(|x| *x != 0.0 && x.abs() < width.least_normal());
        let mut samples: Vec<Sample> =
            std::iter::repeat_with(|| sample(&mut self.numbers)).flatten().take(count).collect();
        samples.sort_by_key(has_subnormal);
        let normal = samples.partition_point(|sample| !has_subnormal(sample));
        let (inputs, outputs) = (samples[0].0.len(), samples[0].1.len());

        let arguments: Vec<f64> = samples.iter().flat_map(|(arguments, _)| arguments.clone()).collect();
        assert!(arguments.iter().all(|&x| x.is_nan() || width.rounded(x) == x), "an argument of {title} is not exact");
        let results = samples.iter().flat_map(|(_, results)| results);
        let limits: Vec<f64> = results.flat_map(|wanted| width.limits(wanted.value, wanted.slack)).collect();
        let given = self.scene.data("given", width.name, &[count, inputs], &arguments);
        let limits = self.scene.data("limits", width.name, &[count, outputs, 2], &limits);

        let (steps, results) = body.rsplit_once("; ").map_or(("", body), |parts| parts);
        // A `while` is not unrolled, and so compiles faster.
        let lines = [
            "# A back end can take subnormal numbers for zero.".into(),
            format!("forall i in 0..where(3 * {}[0] > 0, {count}, {normal}) {{", self.least),
            format!("    var x, k = vec<{inputs}, T>(0), 0"),
            format!("    while k < {inputs} {{ x[k] = {given}[i, k]; k += 1 }}"),
            format!("    {steps}"),
            format!("    let got = vec<{outputs}, T>({results})"),
            format!("    k = {outputs}"),
            "    while k > 0 {".into(),
            "        k -= 1".into(),
            format!("        let low, high = {limits}[i, k, 0], {limits}[i, k, 1]"),
            "        let is_right = is_nan(got[k]) == is_nan(low) and (is_nan(low) or low <= got[k] <= high)".into(),
            "        if not is_right { print(x, \"gives\", got[k], \"at\", k, \"and not\", low, \"to\", high) }".into(),
            "        assert is_right".into(),
            "    }".into(),
            "}".into(),
        ];
        let lines = lines.map(|line| line.replace("T>", &format!("{}>", width.name)));
        self.scene.block(&format!("test \"{title}\""), &lines);
    }
}

/// `size` arguments from `first` on, parted by commas.
fn listed(first: usize, size: usize) -> String {
    (first..first + size).map(|k| format!("x[{k}]")).collect::<Vec<_>>().join(", ")
}
