//! Which code the CPU back end makes.

use std::fmt;

use crate::x86::Extension;

const VARIABLE: &str = "VORTICA_CPU";
const INTERPRETED_WIDTHS: [usize; 4] = [4, 8, 16, 32];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// Cranelift's code, with vectors of 128 bits.
    Portable,
    Avx2,
    Avx512,
    /// No machine code: the vector IR is interpreted, with this many lanes.
    Interpreted(usize),
}

impl Processor {
    /// Those whose code this machine runs, the fastest last.
    pub fn available() -> Vec<Processor> {
        let all = [Processor::Portable, Processor::Avx2, Processor::Avx512];
        all.into_iter().filter(|processor| processor.runs_here()).collect()
    }

    pub fn runs_here(self) -> bool {
        match self {
            Processor::Interpreted(width) => INTERPRETED_WIDTHS.contains(&width),
            _ => self.extension().is_none_or(Extension::is_here),
        }
    }

    /// The one that `VORTICA_CPU` names, or else the fastest.
    pub fn chosen() -> Result<Processor, String> {
        let (available, name) = (Processor::available(), std::env::var_os(VARIABLE).unwrap_or_default());
        if name.is_empty() {
            return Ok(*available.last().expect("the portable code runs everywhere"));
        }
        let mut all = available.iter().copied().chain(INTERPRETED_WIDTHS.map(Processor::Interpreted));
        all.find(|processor| name.eq_ignore_ascii_case(processor.to_string())).ok_or_else(|| {
            let names: Vec<String> = available.iter().map(|processor| format!("`{processor}`")).collect();
            format!("{VARIABLE} is `{}`, but this processor runs only {}", name.display(), names.join(", "))
        })
    }

    pub(crate) fn extension(self) -> Option<Extension> {
        match self {
            Processor::Avx2 => Some(Extension::Avx2),
            Processor::Avx512 => Some(Extension::Avx512),
            Processor::Portable | Processor::Interpreted(_) => None,
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Processor::Portable => f.write_str("portable"),
            Processor::Avx2 => f.write_str("avx2"),
            Processor::Avx512 => f.write_str("avx512"),
            Processor::Interpreted(width) => write!(f, "interpreted{width}"),
        }
    }
}
