//! How VTK's XML formats pack an array's bytes: after their length, or in compressed blocks after a table of those.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::error::{Problem, Result, quote};
use crate::scanner::{Encoding, Scanner, Stored};
use crate::source::{MAX_UNPACKED_BYTES, too_much_to_unpack};

/// The most that LZ4 can shrink anything by.
const MAX_LZ4_RATIO: usize = 256;

pub(super) struct Packing {
    pub encoding: Encoding,
    pub header: Stored,
    pub compressor: Option<String>,
    /// In all arrays so far.
    pub unpacked_bytes: u64,
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("the data of an array is damaged: {cause}"))
}

/// A header may be encoded apart from its data, which leaves padding in the middle.
pub(super) fn from_base64(text: &[u8]) -> Result<Vec<u8>> {
    let (text, mut bytes) =
        (text.iter().copied().filter(|it| !it.is_ascii_whitespace()).collect::<Vec<_>>(), Vec::new());
    for piece in text.chunk_by(|&a, &b| a != b'=' || b == b'=') {
        BASE64_STANDARD.decode_vec(piece, &mut bytes).map_err(damaged)?;
    }
    Ok(bytes)
}

impl Packing {
    pub fn numbers(&mut self, packed: &[u8], stored: Stored) -> Result<Vec<f64>> {
        let bytes = if packed.is_empty() { Cow::Borrowed(packed) } else { self.unpack(packed)? };
        Scanner::new(&bytes, self.encoding).numbers(stored, bytes.len() / stored.bytes())
    }

    fn unpack<'a>(&mut self, packed: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let mut scanner = Scanner::new(packed, self.encoding);
        let first = scanner.count(self.header)?;
        let Some(compressor) = &self.compressor else { return scanner.take(first).map(Cow::Borrowed) };
        let (full_size, last_size, mut bytes) = (scanner.count(self.header)?, scanner.count(self.header)?, Vec::new());
        let sizes = (1..=first).map(|block| if block == first && last_size > 0 { last_size } else { full_size });
        let lengths = scanner.numbers(self.header, first)?;
        self.unpacked_bytes = sizes.clone().fold(self.unpacked_bytes, |total, size| total.saturating_add(size as u64));
        if self.unpacked_bytes > MAX_UNPACKED_BYTES {
            return Err(too_much_to_unpack());
        }
        for (size, length) in sizes.zip(lengths) {
            let (block, end) = (scanner.take(length as usize)?, bytes.len() + size);
            let mut append = |reader: &mut dyn Read| reader.take(size as u64).read_to_end(&mut bytes).map_err(damaged);
            match compressor.as_str() {
                "vtkZLibDataCompressor" => append(&mut flate2::bufread::ZlibDecoder::new(block))?,
                "vtkLZMADataCompressor" => append(&mut lzma_rust2::XzReader::new(block, false))?,
                "vtkLZ4DataCompressor" => {
                    let room = size.min(MAX_LZ4_RATIO * block.len());
                    append(&mut &lz4_flex::block::decompress(block, room).map_err(damaged)?[..])?
                }
                other => return Err(Problem::new(format!("the compressor {} is unknown", quote(other.as_bytes())))),
            };
            if bytes.len() != end {
                return Err(damaged("a block is too short"));
            }
        }
        Ok(Cow::Owned(bytes))
    }
}
