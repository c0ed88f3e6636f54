//! Walks a file whose keywords are text, and whose numbers are either text or binary.

use crate::error::{Problem, Result, quote};
use crate::number;

/// How a binary file stores a number, with its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stored {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

pub(crate) struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    pub encoding: Encoding,
}

impl Stored {
    pub fn bytes(self) -> usize {
        let (Stored::Signed(bytes) | Stored::Unsigned(bytes) | Stored::Float(bytes)) = self;
        bytes
    }

    fn decode(self, bytes: &[u8], encoding: Encoding) -> f64 {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits =
            if encoding == Encoding::BigEndian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        match self {
            Stored::Unsigned(_) => bits as f64,
            Stored::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Stored::Float(4) => f32::from_bits(bits as u32).into(),
            Stored::Float(_) => f64::from_bits(bits),
        }
    }
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8], encoding: Encoding) -> Scanner<'a> {
        Scanner { bytes, at: 0, encoding }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// About what was read last. Binary data has no lines to count.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        if self.encoding != Encoding::Text {
            return Problem::new(message);
        }
        let above = self.bytes[..self.at].trim_ascii_end();
        let ends_line = |&k: &usize| above[k] == b'\n' || (above[k] == b'\r' && above.get(k + 1) != Some(&b'\n'));
        Problem::at(1 + (0..above.len()).filter(ends_line).count() as u64, message)
    }

    fn cut_off(&self) -> Problem {
        self.problem("the file ends before all that it promises; is it cut off?")
    }

    /// It is empty at the end of the file.
    pub fn word(&mut self) -> &'a [u8] {
        let rest = self.rest().trim_ascii_start();
        let length = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
        self.at = self.bytes.len() - rest.len() + length;
        &rest[..length]
    }

    /// Passes the next word only if it is this one, in any letter case.
    pub fn accept(&mut self, keyword: &str) -> bool {
        let before = self.at;
        let is_there = self.word().eq_ignore_ascii_case(keyword.as_bytes());
        self.at = if is_there { self.at } else { before };
        is_there
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        match self.word() {
            b"" => Err(self.cut_off()),
            word if word.eq_ignore_ascii_case(keyword.as_bytes()) => Ok(()),
            word => Err(self.problem(format!("expected `{keyword}`, found {}", quote(word)))),
        }
    }

    /// What is left of the line, trimmed. Binary data begins after that.
    pub fn line(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(rest.len());
        self.at += (length + 1 + usize::from(rest[length..].starts_with(b"\r\n"))).min(rest.len());
        rest[..length].trim_ascii()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let taken = self.rest().get(..count).ok_or_else(|| self.cut_off())?;
        self.at += count;
        Ok(taken)
    }

    /// One that is text in any encoding.
    pub fn written_number(&mut self) -> Result<f64> {
        match self.word() {
            b"" => Err(self.cut_off()),
            word => number::real(word).map_err(|message| self.problem(message)),
        }
    }

    pub fn written_count(&mut self) -> Result<usize> {
        self.written_number().and_then(|number| self.as_count(number))
    }

    pub fn number(&mut self, stored: Stored) -> Result<f64> {
        match self.encoding {
            Encoding::Text => self.written_number(),
            encoding => Ok(stored.decode(self.take(stored.bytes())?, encoding)),
        }
    }

    pub fn count(&mut self, stored: Stored) -> Result<usize> {
        self.number(stored).and_then(|number| self.as_count(number))
    }

    pub fn as_count(&self, number: f64) -> Result<usize> {
        // Far beyond any file, and small enough that two of them can be multiplied in `f64`.
        const GREATEST: f64 = (1u64 << 52) as f64;
        if (0.0..=GREATEST).contains(&number) && number::is_whole(number) {
            Ok(number as usize)
        } else {
            Err(self.problem(format!("expected a count or an index, found {number:?}")))
        }
    }

    pub fn numbers(&mut self, stored: Stored, count: usize) -> Result<Vec<f64>> {
        if count > self.rest().len() {
            return Err(self.cut_off());
        }
        (0..count).map(|_| self.number(stored)).collect()
    }

    pub fn vector(&mut self, stored: Stored) -> Result<glam::DVec3> {
        Ok(glam::DVec3::new(self.number(stored)?, self.number(stored)?, self.number(stored)?))
    }
}
