//! The command line's grammar. The doc comments here are its help text.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use vortica_capture::Quality;
use vortica_runtime::{Backend, EngineOptions, Options};
use vortica_services::Look;

/// A physics sandbox. With no command, it opens the editor.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    /// A path, or the name of a gallery scene
    pub scene: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fill the window with a scene's picture, with its tools, sliders and plots laid over it
    Play {
        /// A path, or the name of a gallery scene
        scene: PathBuf,
    },
    /// Run `on start` and some frames, drawing nothing
    Run(Run),
    /// Draw after each frame, off screen, into a video, an animation or PNG files
    Record(Record),
    /// Run a scene for every combination of some values, on all cores, and write a row for each
    Sweep(Sweep),
    /// Write a scene as one web page that runs on the reader's GPU, or the whole gallery as a folder of them
    Export(Export),
    /// Run the tests of scenes, and check their `# error:` and `# fault:` marks
    Test {
        /// Files, folders or gallery names
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Report every error in scenes
    Check {
        /// Paths, or the names of gallery scenes
        #[arg(required = true)]
        scenes: Vec<PathBuf>,
    },
    /// Set the indentation and the spaces of scenes
    Fmt {
        /// Files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Change nothing, and fail if a file is not formatted
        #[arg(long)]
        check: bool,
    },
    /// Show where the fields lie in memory
    Layout {
        /// A path, or the name of a gallery scene
        scene: PathBuf,
        /// As JSON
        #[arg(long)]
        json: bool,
    },
    /// Print generated code
    Emit(Emit),
    /// Show compile time, and time and GB/s for each launch
    Bench {
        /// A path, or the name of a gallery scene
        scene: PathBuf,
        /// How many frames to time
        #[arg(long, default_value = "30", value_parser = count)]
        frames: NonZeroU32,
    },
    /// Name the gallery's scenes
    List,
    /// Print a built-in module, or name them all
    Module { name: Option<String> },
    /// Write a starter scene to NAME.vort
    New { name: PathBuf },
    /// List the adapters and their limits
    Info,
    /// Print the library's reference, in Markdown
    Reference,
    /// Serve another editor by the Language Server Protocol, on standard input and output
    Lsp {
        /// Accepted because some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Run {
    /// A path, or the name of a gallery scene
    pub scene: PathBuf,
    /// How many frames to run [default: 60, or the length of the take]
    #[arg(long)]
    pub frames: Option<u32>,
    /// Write the whole state after the last frame, or on Ctrl-C
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Go on from a checkpoint, in place of `on start`
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    /// Replay the mouse, keys, buttons, sliders and strokes of a take
    #[arg(long, value_name = "TAKE")]
    pub input: Option<PathBuf>,
    /// Write a field, or several as A,B,C, after the last frame: to .npy, .npz, .csv, .mtx, .tns, .stl, .ply, .obj,
    /// .vti, .vtp or .vtu; with %04d in the name, a series; repeatable
    #[arg(long, value_name = "FIELD=FILE", value_parser = assignment)]
    pub save: Vec<(String, String)>,
    /// Write the plots as a figure, to .svg or .png, or else their scalars as CSV, a row for each frame; repeatable
    #[arg(long, value_name = "FILE")]
    pub plots: Vec<PathBuf>,
    /// Draw, and save a series, only every Kth frame
    #[arg(long, value_name = "K", default_value = "1", value_parser = count)]
    pub every: NonZeroU32,
    /// Draw, and save in a series, none of the first K frames
    #[arg(long, value_name = "K", default_value_t = 0)]
    pub skip: u32,
}

#[derive(Args)]
pub struct Record {
    #[command(flatten)]
    pub run: Run,
    /// a.mp4, a.webm, a.gif, a.apng, dir/%04d.png, or a.png for the last frame alone
    #[arg(short, long)]
    pub output: PathBuf,
    /// In pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = size)]
    pub size: [u32; 2],
    /// Pictures a second when the capture is played
    #[arg(long, default_value_t = 60.0, value_parser = rate)]
    pub fps: f64,
    /// Make each pixel the mean of at least N samples, in a square: 4 is 2x2, and 16 is 4x4
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(Look::MAX_SAMPLES)))]
    pub samples: u32,
    /// Leave out the background, in a PNG or an APNG
    #[arg(long)]
    pub transparent: bool,
    /// Of a video: low, medium, high, best, lossless, or a number from 0 to 100 [default: high]
    #[arg(long)]
    pub quality: Option<Quality>,
}

#[derive(Args)]
pub struct Sweep {
    /// A path, or the name of a gallery scene
    pub scene: PathBuf,
    /// The values of a param, a const or the seed: as 50,100,200, 0..4 or '0..=1 by 0.25'; repeatable
    #[arg(long, value_name = "NAME=VALUES", value_parser = varied, required = true)]
    pub vary: Vec<(String, Vec<String>)>,
    /// How many frames each run has
    #[arg(long, default_value_t = 60)]
    pub frames: u32,
    /// A field of rank 0 to read after the last frame, or several as A,B,C; repeatable
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    pub collect: Vec<String>,
    /// Write fields as `run` does. In the path, {NAME} stands for a varied value; repeatable
    #[arg(long, value_name = "FIELD=FILE", value_parser = assignment)]
    pub save: Vec<(String, String)>,
    /// Save a series only every Kth frame
    #[arg(long, value_name = "K", default_value = "1", value_parser = count)]
    pub every: NonZeroU32,
    /// The CSV file. If the same sweep has left rows in it, only the others are run
    #[arg(short, long)]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Export {
    /// A path, or the name of a gallery scene
    #[arg(required_unless_present = "gallery")]
    pub scene: Option<PathBuf>,
    /// Every gallery scene that the web can run, with an index
    #[arg(long, conflicts_with_all = ["scene", "resume"])]
    pub gallery: bool,
    /// page.html, or with --gallery a folder
    #[arg(short, long)]
    pub output: PathBuf,
    /// Begin from a checkpoint, in place of `on start`
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
}

#[derive(Args)]
pub struct Emit {
    /// A path, or the name of a gallery scene
    pub scene: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value = "ir")]
    pub stage: StageName,
    /// Only the launches written in this kernel, or in `start` or `frame`
    #[arg(long)]
    pub kernel: Option<String>,
    /// The plan as JSON
    #[arg(long)]
    pub json: bool,
    /// Assembly for another processor, such as aarch64-unknown-linux-gnu
    #[arg(long)]
    pub target: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StageName {
    /// The IR before expansion, with calls, operations and edge rules as they are written
    Meaning,
    /// The IR after its passes
    Ir,
    /// The GPU's shaders
    Wgsl,
    /// The CPU's code as operations on vectors, before it is given to a processor
    Vector,
    /// Cranelift's IR
    Clif,
    /// The CPU's machine code
    Asm,
    /// The launches, in their order
    Plan,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    /// A hardware GPU that can run the scene, else the CPU
    Auto,
    /// Any adapter, software ones too
    Gpu,
    /// SIMD code on all cores
    Cpu,
    /// The reference interpreter
    Interp,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command that takes a scene")]
pub struct Common {
    /// What runs the scene
    #[arg(long, global = true, value_enum, default_value = "auto")]
    backend: BackendName,
    /// Replace a const or param; repeatable
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Fill a field from a file, or from FILE#PART: in place of its `from`, or else of what `on start` writes; repeatable
    #[arg(long, global = true, value_name = "FIELD=FILE", value_parser = assignment)]
    load: Vec<(String, String)>,
    /// Of the random numbers
    #[arg(long, global = true, default_value_t = 0)]
    seed: u64,
    /// Of the CPU back end, or how many runs of a sweep go at once [default: one for each core]
    #[arg(long, global = true, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// How often one `while` may pass in a row
    #[arg(long, global = true, value_name = "N", default_value_t = Options::default().loop_budget)]
    loop_budget: u32,
    /// Stop at the first NaN or infinity in a field, and name its kernel, index and frame
    #[arg(long, global = true)]
    stop_on_nan: bool,
    /// Run on the interpreter, and stop where the order of two iterations of a `forall` would matter
    #[arg(long, global = true)]
    check_races: bool,
}

impl Common {
    pub fn options(&self) -> Options {
        let loads = self.load.iter().map(|(field, path)| (field.clone(), path.into())).collect();
        Options {
            overrides: self.set.clone(),
            loop_budget: self.loop_budget,
            loads,
            stops_on_nan: self.stop_on_nan,
            checks_races: self.check_races,
            ..Options::default()
        }
    }

    pub fn engine_options(&self) -> EngineOptions {
        let backend = match self.backend {
            _ if self.check_races => Backend::Interp,
            BackendName::Auto => Backend::Auto,
            BackendName::Gpu => Backend::Gpu,
            BackendName::Cpu => Backend::Cpu,
            BackendName::Interp => Backend::Interp,
        };
        EngineOptions { backend, threads: self.threads.map(usize::from), seed: self.seed }
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().into(), value.trim().into()))
}

fn varied(text: &str) -> Result<(String, Vec<String>), String> {
    let (name, values) = assignment(text)?;
    Ok((name, crate::sweep::parse_values(&values)?))
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let pixels = |side: &str| side.trim().parse::<NonZeroU32>().ok().map(u32::from);
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([pixels(width)?, pixels(height)?]));
    sides.ok_or("expected a width and a height of at least 1, as 1280x720")
}

fn count(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "expected a whole number of at least 1")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|fps: &f64| fps.is_finite() && *fps > 0.0).ok_or("expected a number above 0")
}
