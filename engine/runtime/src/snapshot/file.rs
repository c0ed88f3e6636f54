//! A snapshot as a checkpoint file. `docs/formats.md` describes it.

use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use vortica_files::{Replacement, open_regular};

use super::{Header, Snapshot, version_1};
use crate::Error;
use crate::contents::{Contents, Entries};
use crate::error::cannot_write;
use crate::room::check_fits;

const MAGIC: &[u8; 16] = b"VORTICA-SNAPSHOT";
pub(super) const VERSION: u32 = 2;
const CUT_OFF: &str = "it is cut off";

#[derive(Serialize, Deserialize)]
struct Contained {
    #[serde(flatten)]
    header: Header,
    /// Of each field: its indices, if it is sparse, and its elements.
    bytes: Vec<(Option<u64>, u64)>,
}

impl Snapshot {
    /// Replaces the file only once the new one is whole.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let mut file = Replacement::new(path).map_err(cannot_write(path))?;
        self.write(&mut file).and_then(|()| file.commit()).map_err(cannot_write(path))
    }

    /// Reads a checkpoint.
    pub fn load(path: &Path) -> Result<Snapshot, Error> {
        let read = || {
            let (file, length) = open_regular(path).map_err(|error| error.to_string())?;
            check_fits(length).map_err(|error| error.to_string())?;
            Snapshot::read(io::BufReader::new(file), length)
        };
        read().map_err(|why| Error::Data(format!("cannot read the checkpoint {}: {why}", path.display())))
    }

    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let bytes = self.contents.iter().map(|contents| {
            let [indices, elements] = contents.parts().map(|part| part.len() as u64);
            (matches!(contents, Contents::Sparse(_)).then_some(indices), elements)
        });
        let header = serde_json::to_vec(&Contained { header: self.header.clone(), bytes: bytes.collect() })?;
        let front = [&MAGIC[..], &VERSION.to_le_bytes(), &(header.len() as u32).to_le_bytes(), &header];
        let mut checksum = crc32fast::Hasher::new();
        for part in front.into_iter().chain(self.contents.iter().flat_map(Contents::parts)) {
            checksum.update(part);
            out.write_all(part)?;
        }
        out.write_all(&checksum.finalize().to_le_bytes())
    }

    pub(crate) fn read(source: impl Read, length: u64) -> Result<Snapshot, String> {
        let mut reader = Reader { source, left: length, checksum: crc32fast::Hasher::new() };
        if reader.bytes(length.min(MAGIC.len() as u64))? != MAGIC {
            return Err("it is not a checkpoint of Vortica's".into());
        }
        let version = reader.word()?;
        if !(1..=VERSION).contains(&version) {
            return Err(format!("it has version {version}, and this Vortica reads versions 1 to {VERSION}"));
        }
        let header = reader.word().and_then(|length| reader.bytes(length.into()))?;
        let Contained { header, bytes } =
            serde_json::from_slice(&header).map_err(|error| format!("its header is damaged: {error}"))?;
        let field = |(indices, elements): (Option<u64>, u64)| {
            Ok(match indices.map(|length| reader.bytes(length)).transpose()? {
                None => Contents::Dense(reader.bytes(elements)?),
                Some(indices) => Contents::Sparse(Entries {
                    indices: bytemuck::pod_collect_to_vec(&indices),
                    elements: reader.bytes(elements)?,
                }),
            })
        };
        let mut contents: Vec<Contents> = bytes.into_iter().map(field).collect::<Result<_, String>>()?;
        let expected = reader.checksum.clone().finalize();
        if reader.word()? != expected || reader.left > 0 || contents.len() != header.fields.len() {
            return Err("it is damaged: its checksum does not match".into());
        }
        if version == 1 {
            header
                .fields
                .iter()
                .zip(&mut contents)
                .try_for_each(|(key, contents)| version_1::migrate(key, contents))?;
        }
        Ok(Snapshot { version, header, contents })
    }
}

struct Reader<R> {
    source: R,
    /// No length that the file claims is believed beyond this.
    left: u64,
    checksum: crc32fast::Hasher,
}

impl<R: Read> Reader<R> {
    fn bytes(&mut self, length: u64) -> Result<Vec<u8>, String> {
        self.left = self.left.checked_sub(length).ok_or(CUT_OFF)?;
        let mut bytes = vec![0; length as usize];
        self.source.read_exact(&mut bytes).map_err(|error| error.to_string())?;
        self.checksum.update(&bytes);
        Ok(bytes)
    }

    fn word(&mut self) -> Result<u32, String> {
        self.bytes(4).map(|bytes| u32::from_le_bytes(bytes.try_into().expect("four bytes")))
    }
}
