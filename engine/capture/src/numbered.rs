//! Writes a PNG for each picture. One that must be kept under another name does not cost those after it.

use super::{CaptureError, Sequence, write_png};

pub struct NumberedPngs {
    sequence: Sequence,
    size: [u32; 2],
    next: u64,
    first_kept: Option<CaptureError>,
    others_kept: u64,
}

impl NumberedPngs {
    pub fn new(sequence: Sequence, size: [u32; 2]) -> NumberedPngs {
        NumberedPngs { sequence, size, next: 0, first_kept: None, others_kept: 0 }
    }

    pub fn add(&mut self, rgba: &[u8]) -> Result<(), CaptureError> {
        let written = write_png(&self.sequence.path(self.next), self.size, rgba);
        self.next += 1;
        match written {
            Err(error) if matches!(&error, CaptureError::Write { cause, .. } if vortica_files::is_kept(cause)) => {
                self.others_kept += u64::from(self.first_kept.is_some());
                self.first_kept.get_or_insert(error);
                Ok(())
            }
            written => written,
        }
    }

    pub fn finish(self) -> Result<(), CaptureError> {
        match (self.first_kept, self.others_kept) {
            (None, _) => Ok(()),
            (Some(only), 0) => Err(only),
            (Some(first), others) => Err(CaptureError::KeptElsewhere { first: first.into(), others }),
        }
    }
}
