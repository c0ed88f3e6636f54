//! Holds back a program that reads outside its scene's folder, until the user has seen those files and agreed.

use std::path::{Path, PathBuf};

use vortica_runtime::{Options, Program, Sources};

pub struct Consent {
    /// Canonical, as all paths here are.
    pub allowed: Vec<PathBuf>,
    /// So that each further edit does not ask again.
    refused: Vec<PathBuf>,
    /// By `--load`, and so chosen by the user.
    given: Vec<PathBuf>,
    withheld: Option<Withheld>,
}

struct Withheld {
    program: Program,
    files: Vec<PathBuf>,
}

/// Where a path leads, through `..` and links.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// The used files and data files, at any depth of `use`, that lie neither in the scene's folder nor below it.
fn outside_files(sources: &Sources) -> Vec<PathBuf> {
    let (scene, used) = sources.files.split_first().expect("a scene has its own file");
    let folder = resolved(&Path::new(".").join(scene.path.with_file_name("")));
    let read =
        used.iter().filter(|file| !file.is_override && !file.is_built_in()).map(|file| &file.path).chain(&sources.data);
    let mut files: Vec<PathBuf> = read.map(|path| resolved(path)).filter(|path| !path.starts_with(&folder)).collect();
    files.sort();
    files.dedup();
    files
}

impl Consent {
    pub fn new(options: &Options) -> Consent {
        let given =
            options.loads.iter().filter_map(|(_, path)| Some(resolved(&vortica_runtime::data_file(path)?))).collect();
        Consent { allowed: Vec::new(), refused: Vec::new(), given, withheld: None }
    }

    /// Gives the program back if it may run, and else keeps it.
    pub fn admit(&mut self, program: Program) -> Option<Program> {
        let mut files = outside_files(program.scene().sources());
        files.retain(|file| !self.allowed.contains(file) && !self.given.contains(file));
        if files.is_empty() {
            return Some(program);
        }
        self.withheld = Some(Withheld { program, files });
        None
    }

    /// The program that was kept is out of date.
    pub fn drop_withheld(&mut self) {
        self.withheld = None;
    }

    /// The files to ask about.
    pub fn question(&self) -> Option<&[PathBuf]> {
        let files = &self.withheld.as_ref()?.files;
        files.iter().any(|file| !self.refused.contains(file)).then_some(files)
    }

    /// Gives the program that was kept.
    pub fn allow(&mut self) -> Option<Program> {
        let Withheld { program, files } = self.withheld.take()?;
        self.allowed.extend(files);
        Some(program)
    }

    pub fn refuse(&mut self) {
        self.refused.extend(self.withheld.iter().flat_map(|withheld| withheld.files.clone()));
    }

    pub fn forget_refusals(&mut self) {
        self.refused.clear();
    }
}
