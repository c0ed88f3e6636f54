//! Reads a text file a line at a time, as bytes, since old comments come in any encoding.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::error::{Problem, Result};

/// So that a file of another kind is refused without being held whole.
const MAX_LINE_BYTES: usize = 1 << 20;

type Decoded<R = File> = DecodeReaderBytes<R, Vec<u8>>;

/// Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8. Other bytes pass unchanged.
pub(crate) fn decode<R: Read>(bytes: R) -> Decoded<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub(crate) fn whole(file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Ok(decode(file).read_to_end(&mut bytes).map(|_| bytes)?)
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
        while self.read_line()? {
            self.number += 1;
            if self.line.len() >= MAX_LINE_BYTES {
                return Err(self.problem("this line is over a megabyte long; is it a text file?"));
            }
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// One that ends in LF, CRLF or CR alone.
    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        while self.line.len() < MAX_LINE_BYTES && !matches!(self.line.last(), Some(b'\n' | b'\r')) {
            let ready @ [_, ..] = self.reader.fill_buf()? else { break };
            let length = ready.iter().position(|byte| b"\n\r".contains(byte)).map_or(ready.len(), |end| end + 1);
            self.line.extend(&ready[..length]);
            self.reader.consume(length);
        }
        if self.line.ends_with(b"\r") && self.reader.fill_buf()?.starts_with(b"\n") {
            self.reader.consume(1);
        }
        Ok(!self.line.is_empty())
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
