//! Names numbered files after a pattern such as `frames/%04d.png`.

use std::path::{Path, PathBuf};

/// A pattern for the names of numbered files.
#[derive(Clone, Debug)]
pub struct Sequence {
    folder: PathBuf,
    prefix: String,
    digits: u8,
    suffix: String,
}

impl Sequence {
    /// Looks for the first `%d` or `%0Nd` in the file's name.
    pub fn parse(pattern: &Path) -> Option<Sequence> {
        let (folder, name) = (pattern.parent()?, pattern.file_name()?.to_str()?);
        name.match_indices('%').find_map(|(at, _)| {
            let (width, suffix) = name[at + 1..].split_once('d')?;
            let digits = if width.is_empty() { 0 } else { width.strip_prefix('0')?.parse().ok()? };
            Some(Sequence { folder: folder.to_owned(), prefix: name[..at].into(), digits, suffix: suffix.into() })
        })
    }

    /// Where the files go, which is empty for a bare name. Nothing here makes it.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What the files' names share, without the extension.
    pub fn stem(&self) -> String {
        let rest = self.suffix.rsplit_once('.').map_or("", |(rest, _)| rest);
        format!("{}{rest}", self.prefix).trim_matches(['_', '-', '.', ' ']).into()
    }

    pub fn path(&self, frame: u64) -> PathBuf {
        self.folder.join(format!("{}{frame:0digits$}{}", self.prefix, self.suffix, digits = usize::from(self.digits)))
    }
}
