//! Reads scenes, and replaces a file only once its new content is whole.

use std::fs::Permissions;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use vortica_lang::MAX_SOURCE_BYTES;

/// New content for a file, written beside it. Dropped without `commit`, it leaves the old file as it was.
pub struct Replacement {
    writer: BufWriter<NamedTempFile>,
    path: PathBuf,
    old_permissions: Option<Permissions>,
}

impl Replacement {
    pub fn new(path: &Path) -> io::Result<Replacement> {
        // Through a link, the file that it points to is replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        // Made as any new file is, and not private as temporary files are.
        let file = tempfile::Builder::new()
            .prefix(".vortica-")
            .make_in(path.with_file_name(""), |path| std::fs::File::create_new(path))?;
        let old_permissions = old.map(|old| old.permissions());
        old_permissions.clone().map_or(Ok(()), |old| file.as_file().set_permissions(writable(old)))?;
        Ok(Replacement { writer: BufWriter::new(file), path, old_permissions })
    }

    /// The absolute path of the new content, for a writer that opens it by name. It must be done before `commit`.
    pub fn temporary_path(&self) -> &Path {
        self.writer.get_ref().path()
    }

    pub fn commit(self) -> io::Result<()> {
        let file = self.writer.into_inner()?;
        self.old_permissions.map_or(Ok(()), |old| file.as_file().set_permissions(old))?;
        file.as_file().sync_data()?;
        file.persist(self.path).map(drop).map_err(|failed| failed.error)
    }
}

/// Lets the owner open the temporary file again, even if it replaces a read-only one.
fn writable(mut permissions: Permissions) -> Permissions {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() | 0o200);
    }
    #[cfg(not(unix))]
    #[expect(clippy::permissions_set_readonly_false, reason = "only on Unix does this open it to everyone")]
    permissions.set_readonly(false);
    permissions
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut replacement = Replacement::new(path)?;
    replacement.write_all(contents)?;
    replacement.commit()
}

/// A scene's text. It reads no more than the compiler takes, so that any file is refused quickly.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut file = std::fs::File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1);
    let text = utf8(io::read_to_string(&mut file));
    if file.limit() == 0 {
        Err(io::Error::other(format!("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20)))
    } else {
        text
    }
}

/// With its length. A pipe would wait forever.
pub(crate) fn open_regular(path: &Path) -> io::Result<(std::fs::File, u64)> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((std::fs::File::open(path)?, metadata.len()))
}

/// What tells one version of a data file from the next.
pub type Stamp = Option<(u64, std::time::SystemTime)>;

pub fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok()
}

/// Says what to do about a file in another encoding.
pub(crate) fn utf8(read: io::Result<String>) -> io::Result<String> {
    read.map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => io::Error::other("it is not UTF-8 text; save it with the encoding UTF-8"),
        _ => error,
    })
}

/// `a.mp4`, or else `a-2.mp4`, and so on.
pub fn unused_path(path: &Path) -> PathBuf {
    let numbered = (2..).map(|number| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    });
    [path.into()]
        .into_iter()
        .chain(numbered)
        .find(|path: &PathBuf| !path.exists())
        .expect("there are numbers without end")
}
