//! What the tests of the binary and the window share.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The `vortica` of these tests' profile. `cargo test` does not build it; `cargo build --workspace` does.
pub fn binary() -> PathBuf {
    let test = std::env::current_exe().expect("a test has a path");
    let binary = test
        .ancestors()
        .nth(2)
        .expect("tests lie in target/PROFILE/deps")
        .join(format!("vortica{}", std::env::consts::EXE_SUFFIX));
    assert!(binary.exists(), "{} is missing: run `cargo build --workspace` in this profile first", binary.display());
    binary
}

/// A command for a program that SIGHUP reaches, even if the tests run under `nohup`.
#[cfg(target_os = "linux")]
pub fn open_to_hang_up(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("env");
    command.arg("--default-signal=HUP").arg(program);
    command
}

/// A path from the root of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// At any depth, and sorted.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().expect("the folder exists").flatten().map(|entry| entry.path());
    let mut files: Vec<PathBuf> =
        paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// How a call of the binary ended.
#[derive(Debug)]
pub struct Call {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Call {
    fn from(output: Output) -> Call {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("the output is UTF-8"));
        Call { status: output.status.code(), out, err }
    }
}

/// Runs the binary in `folder`.
pub fn vortica(folder: &Path, args: &[&str]) -> Call {
    Command::new(binary()).current_dir(folder).args(args).output().expect("the binary starts").into()
}

/// Compiles `tests/mocks/NAME.c` into a shared library in `folder`.
pub fn mock(name: &str, folder: &Path) -> PathBuf {
    let (source, library) = (in_repository(&format!("tests/mocks/{name}.c")), folder.join(format!("{name}.so")));
    let options = ["-Wall", "-Wextra", "-Werror", "-O1", "-shared", "-fPIC", "-o"];
    let status = Command::new("cc").args(options).args([&library, &source]).arg("-ldl").status();
    assert!(status.expect("there is a C compiler").success());
    library
}
