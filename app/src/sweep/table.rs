//! The CSV file of a sweep. Each row is added as its run ends, and all are put in order at the end.
//!
//! A second file beside it says what the rows depend on, so that a later sweep goes on from them only if that is the same.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use vortica_capture::Sequence;
use vortica_services::as_text;
use vortica_services::exchange::data_sources;

use super::{Grid, Row, Saves, Study};

pub struct Table {
    path: PathBuf,
    headings: Vec<String>,
    /// For each run that has ended, its varied values and what came of it.
    rows: Vec<Option<(Vec<String>, Row)>>,
    end: File,
    /// It is locked, which keeps a second sweep away.
    _origin: File,
    /// What became of an earlier file, for the user.
    pub note: Option<String>,
}

impl Table {
    /// Runs that failed earlier, or whose files are gone, count as not done.
    pub fn open(path: &Path, study: &Study, grid: &Grid, saves: &Saves) -> anyhow::Result<Table> {
        let cannot_write = |path: &Path| format!("cannot write {}", path.display());
        vortica_files::Replacement::new(path).with_context(|| cannot_write(path))?;
        let origin_path = path.with_added_extension("sweep");
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(&origin_path);
        let mut origin_file = opened.with_context(|| cannot_write(&origin_path))?;
        if let Err(TryLockError::WouldBlock) = origin_file.try_lock() {
            bail!("another sweep is writing {}", path.display());
        }
        let (origin, mut earlier_origin) = (origin(study, saves)?, Vec::new());
        origin_file.read_to_end(&mut earlier_origin)?;

        let headings = [&study.plan.varied[..], &study.columns, &[study.error_heading()]].concat();
        let earlier = if path.exists() {
            fs::read(path).with_context(|| format!("cannot read {}", path.display()))?
        } else {
            Vec::new()
        };
        let is_same_study = earlier_origin == origin.as_bytes();
        let known = is_same_study.then(|| read_rows(&earlier, &headings, study.plan.varied.len())).flatten();
        let mut unused: HashSet<&Vec<String>> = known.iter().flat_map(HashMap::keys).collect();
        let kept = |run: usize| {
            let values = grid.values(run);
            let (key, cells) = known.as_ref()?.get_key_value(&values.iter().map(|it| cell(it)).collect::<Vec<_>>())?;
            unused.remove(key);
            let is_there = |(_, path): &(String, PathBuf)| {
                path.exists() || Sequence::parse(path).is_some_and(|it| it.path(0).exists())
            };
            saves.of(grid, run).iter().all(is_there).then(|| (values, Ok(cells.clone())))
        };
        let rows: Vec<_> = (0..grid.runs()).map(kept).collect();

        let why_not = match &known {
            _ if earlier.is_empty() => None,
            Some(_) => (!unused.is_empty()).then_some("it has rows for other values"),
            None if is_same_study => Some("its columns or its separator have been changed"),
            None => Some("it is not of this scene, with these data and options"),
        };
        let done = rows.iter().flatten().count();
        let mut note = (done > 0).then(|| format!("{done} of {} runs are in {} already", rows.len(), path.display()));
        if let Some(why) = why_not {
            let spare = path.with_extension("previous").with_added_extension(path.extension().unwrap_or_default());
            vortica_files::replace(&spare, &earlier).with_context(|| cannot_write(&spare))?;
            note = Some(format!("the earlier {} is kept as {}, as {why}", path.display(), spare.display()));
        }
        write_all(path, &headings, &rows)?;
        // Only now, so that a kill in between leaves no old rows under the new origin.
        origin_file
            .set_len(0)
            .and_then(|()| origin_file.rewind())
            .and_then(|()| origin_file.write_all(origin.as_bytes()))?;
        let end = File::options().append(true).open(path).with_context(|| cannot_write(path))?;
        Ok(Table { path: path.into(), headings, rows, end, _origin: origin_file, note })
    }

    pub fn row(&self, run: usize) -> Option<&Row> {
        self.rows[run].as_ref().map(|(_, row)| row)
    }

    pub fn add(&mut self, grid: &Grid, run: usize, row: Row) -> anyhow::Result<()> {
        let line = lines([record(self.rows[run].insert((grid.values(run), row)), self.headings.len())]);
        self.end.write_all(&line).with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn finish(self) -> anyhow::Result<()> {
        drop(self.end);
        write_all(&self.path, &self.headings, &self.rows)
    }
}

fn cell(text: &str) -> String {
    if text.parse::<f64>().is_ok() { text.into() } else { as_text(text.into()) }
}

fn record((values, row): &(Vec<String>, Row), columns: usize) -> Vec<String> {
    let mut record: Vec<String> = values.iter().chain(row.iter().flatten()).map(|text| cell(text)).collect();
    record.resize(columns - 1, String::new());
    record.push(row.as_ref().err().map_or(String::new(), |message| cell(message)));
    record
}

fn lines(records: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    records.into_iter().try_for_each(|record| writer.write_record(record)).expect("they have one length");
    writer.into_inner().expect("memory takes any bytes")
}

fn write_all(path: &Path, headings: &[String], rows: &[Option<(Vec<String>, Row)>]) -> anyhow::Result<()> {
    let records = rows.iter().flatten().map(|row| record(row, headings.len()));
    let text = lines([headings.to_vec()].into_iter().chain(records));
    vortica_files::replace(path, &text).with_context(|| format!("cannot write {}", path.display()))
}

/// The cells of the runs that went well, by their varied values. None unless the headings are these.
fn read_rows(text: &[u8], headings: &[String], varied: usize) -> Option<HashMap<Vec<String>, Vec<String>>> {
    // A kill can cut the last line off.
    let whole_lines = &text[..text.iter().rposition(|byte| b"\r\n".contains(byte))?];
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(whole_lines);
    reader.headers().ok()?.iter().eq(headings).then_some(())?;
    let went_well = |record: csv::StringRecord| {
        let mut values: Vec<String> = record.iter().map(String::from).collect();
        (values.len() == headings.len() && values.pop()?.is_empty()).then_some(())?;
        let cells: Vec<String> =
            values.split_off(varied).iter().map(|it| it.to_lowercase().replace("nan", "NaN")).collect();
        let is_scalar = |cell: &String| cell.parse::<f64>().is_ok() || cell.parse::<bool>().is_ok();
        cells.iter().all(is_scalar).then_some((values, cells))
    };
    Some(reader.into_records().flatten().filter_map(went_well).collect())
}

/// All that a row depends on, but for its varied values.
fn origin(study: &Study, saves: &Saves) -> anyhow::Result<String> {
    let (scene, plan, options) = (&study.scene, &study.plan, study.scene.options());
    let texts: Vec<u32> = scene.sources().files.iter().map(|file| crc32fast::hash(file.text.as_bytes())).collect();
    let mut data = Vec::new();
    for source in data_sources(scene) {
        let checksum = checksum(&source.file).with_context(|| format!("cannot read {}", source.file.display()))?;
        data.push((source.field, source.part, checksum));
    }
    let origin = serde_json::json!({
        "texts": texts, "data": data, "set": options.overrides, "seed": plan.seed, "frames": plan.frames,
        "varied": plan.varied, "collected": plan.collected, "saved": saves.0, "every": plan.every,
        "backend": format!("{:?}", study.engine.backend()), "stop_on_nan": options.stops_on_nan,
    });
    Ok(format!("{origin}\n"))
}

fn checksum(path: &Path) -> io::Result<u32> {
    let (mut reader, mut hasher) = (io::BufReader::new(vortica_files::open_regular(path)?.0), crc32fast::Hasher::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
    Ok(hasher.finalize())
}
