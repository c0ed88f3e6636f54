//! A file for each frame, and for VTK's formats the `.pvd` that gives ParaView their times.

use std::path::{Path, PathBuf};

use anyhow::Context;
use vortica_capture::Sequence;
use vortica_runtime::{Error, FRAMES_A_SECOND, Simulation};
use vortica_services::data_files::{is_vtk, save_collection};

pub struct Series<'a> {
    fields: &'a str,
    sequence: Sequence,
    collection: Option<PathBuf>,
    /// The time and the name of each file so far.
    files: Vec<(f64, String)>,
    /// How many of them the collection lists.
    listed: usize,
}

impl<'a> Series<'a> {
    pub fn new(fields: &'a str, sequence: Sequence, simulation: &Simulation) -> anyhow::Result<Series<'a>> {
        let folder = sequence.folder();
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        simulation.check_save(fields, &sequence.path(0))?;
        let stem = Some(sequence.stem()).filter(|stem| !stem.is_empty()).unwrap_or_else(|| fields.replace(',', "_"));
        let collection = is_vtk(&sequence.path(0)).then(|| folder.join(stem + ".pvd"));
        Ok(Series { fields, sequence, collection, files: Vec::new(), listed: 0 })
    }

    pub fn add(&mut self, simulation: &mut Simulation, number: u32) -> Result<(), Error> {
        let path = self.sequence.path(number.into());
        simulation.save(self.fields, &path)?;
        let name = path.file_name().map(Path::new).unwrap_or(&path).display().to_string();
        self.files.push((f64::from(simulation.frame()) / FRAMES_A_SECOND, name));
        Ok(())
    }

    pub fn list(&mut self) -> anyhow::Result<()> {
        let Some(path) = self.collection.as_ref().filter(|_| self.listed < self.files.len()) else { return Ok(()) };
        self.listed = self.files.len();
        save_collection(&self.files, path).with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Drop for Series<'_> {
    /// The frames before a fault are the ones that its user wants to see.
    fn drop(&mut self) {
        self.list().unwrap_or_else(|error| _ = crate::commands::report(&error));
    }
}
