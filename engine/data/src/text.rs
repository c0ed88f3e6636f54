//! Reads a text file a line at a time, as bytes, since old comments come in any encoding.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::error::{Problem, Result};

/// So that a file of another kind is refused without being held whole.
const MAX_LINE_BYTES: u64 = 1 << 20;

type Decoded = DecodeReaderBytes<File, Vec<u8>>;

/// Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8. Other bytes pass unchanged.
pub(crate) fn decode(file: File) -> Decoded {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}

pub(crate) struct Lines {
    reader: BufReader<Decoded>,
    line: Vec<u8>,
    /// Of the current line, from 1.
    pub number: u64,
}

impl Lines {
    pub fn new(file: File) -> Lines {
        Lines { reader: BufReader::with_capacity(1 << 16, decode(file)), line: Vec::new(), number: 0 }
    }

    /// Moves to the next line that is not blank. False at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            let length = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)?;
            if length == 0 {
                return Ok(false);
            }
            self.number += 1;
            // Such a file arrives as one line, which could pass for a single entry of a very high rank.
            if self.number == 1 && self.text().contains(&b'\r') {
                return Err(self.problem("the lines end in CR alone; save the file with LF or CRLF"));
            }
            if length as u64 == MAX_LINE_BYTES {
                return Err(self.problem("this line is over a megabyte long; is it a text file?"));
            }
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
    }

    pub fn text(&self) -> &[u8] {
        self.line.trim_ascii()
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::at(self.number, message)
    }
}

pub(crate) fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
