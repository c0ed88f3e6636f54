//! Replaces a file only once its new content is whole. Whole content is never thrown away.

pub mod leftovers;

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// New content for a file, written beside it. Dropped without `commit`, it leaves the old file as it was.
pub struct Replacement {
    writer: BufWriter<File>,
    temporary: Temporary,
    path: PathBuf,
    old_permissions: Option<Permissions>,
}

/// The cause of a failed commit whose content is safe.
#[derive(Debug, thiserror::Error)]
#[error("{cause}; the result is kept as {}", path.display())]
struct Kept {
    cause: io::Error,
    path: PathBuf,
}

/// Whether a commit that failed has kept its content under another name.
pub fn is_kept(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<Kept>())
}

/// The name of a file that goes when this is dropped, or when the process must end at once.
struct Temporary(PathBuf);

impl Temporary {
    fn beside(path: &Path) -> io::Result<(File, Temporary)> {
        let mut leftovers = leftovers::hold();
        // Made as any new file is, and not private as temporary files are.
        let made = tempfile::Builder::new()
            .prefix(".vortica-")
            .disable_cleanup(true)
            .make_in(path.with_file_name(""), |path| File::create_new(path))?;
        leftovers.add_file(made.path());
        let (file, name) = made.into_parts();
        Ok((file, Temporary(name.to_path_buf())))
    }

    fn rename(&self, path: &Path) -> io::Result<()> {
        let mut leftovers = leftovers::hold();
        fs::rename(&self.0, path).map(|()| _ = leftovers.forget_file(&self.0))
    }

    /// Keeps the file as `a.unsaved.npy` beside `a.npy`, or else under the name that it has. None if it is gone.
    fn keep_beside(&self, path: &Path) -> Option<PathBuf> {
        let mut leftovers = leftovers::hold();
        leftovers.forget_file(&self.0);
        let spare =
            unused_path(&path.with_extension("unsaved").with_added_extension(path.extension().unwrap_or_default()));
        let mut name = TempPath::try_from_path(&self.0).ok()?;
        name.disable_cleanup(true);
        let kept = name.persist_noclobber(&spare).map_or_else(|_| self.0.clone(), |()| spare);
        kept.exists().then_some(kept)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut leftovers = leftovers::hold();
        if leftovers.forget_file(&self.0) {
            let _ = fs::remove_file(&self.0);
        }
    }
}

impl Replacement {
    pub fn new(path: &Path) -> io::Result<Replacement> {
        // Through a link, the file that it points to is replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (file, temporary) = Temporary::beside(&path)?;
        let old_permissions = old.map(|old| old.permissions());
        old_permissions.clone().map_or(Ok(()), |old| file.set_permissions(writable(old)))?;
        Ok(Replacement { writer: BufWriter::new(file), temporary, path, old_permissions })
    }

    /// The absolute path of the new content, for a writer that opens it by name. It must be done before `commit`.
    pub fn temporary_path(&self) -> &Path {
        &self.temporary.0
    }

    /// If the content is whole but cannot take the file's place, it is kept under another name, which the error gives.
    pub fn commit(self) -> io::Result<()> {
        let file = self.writer.into_inner()?;
        let settled =
            self.old_permissions.map_or(Ok(()), |old| file.set_permissions(old)).and_then(|()| file.sync_data());
        // Some network file systems rename no file that is open.
        drop(file);
        settled.and_then(|()| self.temporary.rename(&self.path)).map_err(|cause| {
            match self.temporary.keep_beside(&self.path) {
                Some(path) => io::Error::new(cause.kind(), Kept { cause, path }),
                None => cause,
            }
        })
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

/// For the editor's own files, which are written again at each change, so that a spare copy would be litter.
pub fn refresh(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut replacement = Replacement::new(path)?;
    replacement.write_all(contents)?;
    let file = replacement.writer.into_inner()?;
    // Where the file system refuses this, the file still outlives the process.
    let _ = file.sync_data();
    drop(file);
    replacement.temporary.rename(&replacement.path)
}

/// With its length. A pipe would wait forever.
pub fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((File::open(path)?, metadata.len()))
}

/// What tells one version of a data file from the next.
pub type Stamp = Option<(u64, std::time::SystemTime)>;

pub fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok()
}

/// Says what to do about a file in another encoding.
pub fn utf8(read: io::Result<String>) -> io::Result<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_that_can_take_no_other_name_keeps_its_temporary_one() {
        let folder = tempfile::tempdir().unwrap();
        // The longest name that there is, so that the spare one is refused too.
        let path = folder.path().join("a".repeat(255));
        let mut replacement = Replacement::new(&path).unwrap();
        replacement.write_all(b"new").unwrap();
        fs::create_dir(&path).unwrap();
        let message = replacement.commit().unwrap_err().to_string();
        assert_eq!(fs::read(message.split_once("kept as ").expect(&message).1).unwrap(), b"new");
    }
}
