//! What the editor and the commands need of data files, besides loading and saving fields.

use std::io;
use std::path::Path;

use vortica_data::{DataError, Format, Kind, Source, Table, Want};
use vortica_files::Replacement;

pub fn is_data(path: &Path) -> bool {
    Format::of(path).is_ok()
}

pub fn is_vtk(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Vti | Format::Vtp | Format::Vtu))
}

/// A `.pvd`, from the time and the name of each file of a series.
pub fn save_collection(files: &[(f64, String)], path: &Path) -> io::Result<()> {
    let mut file = Replacement::new(path)?;
    vortica_data::write_collection(files, &mut file).and_then(|()| file.commit())
}

/// The text of a scene in `folder`, with lines at its end that load the file and draw it.
pub fn with_data_file(text: &str, folder: Option<&Path>, file: &Path) -> Result<String, DataError> {
    let near = folder.and_then(|folder| file.strip_prefix(folder.canonicalize().ok()?).ok());
    let mut lines = Lines { text, path: near.unwrap_or(file).display().to_string(), added: String::new() };
    let (source, format) = (Source::of(file), Format::of(file)?);
    let stem = file.file_prefix().unwrap_or_default().to_string_lossy();
    let arrays = vortica_data::arrays(&source)?;
    let grid =
        arrays.first().filter(|_| format.is_mesh()).map(|it| vortica_data::shape(&source.with_part(it), &any(3)));
    if format.is_picture() {
        vortica_data::shape(&source, &Want::default())?;
        let name = lines.declare(&stem, "vec4[_, _]", None);
        lines.draw(&format!("image({name})"));
    } else if format.is_mesh() && grid.transpose()?.is_none_or(|shape| shape.len() == 2) {
        lines.add_mesh(&source, &stem)?;
    } else if let Some(part) = arrays.first() {
        lines.add_array(&vortica_data::read(&source.with_part(part), &any(3))?, part, Some(part));
    } else {
        lines.add_array(&vortica_data::read(&source, &any(2))?, &stem, None);
    }
    let (code, drawing) = vortica_lang::split_drawing(text);
    let gap = if drawing.trim().is_empty() { "" } else { "\n" };
    Ok(format!("{}\n\n{}{gap}{}", code.trim_end(), lines.added, drawing.trim_start()).trim_start().into())
}

fn any(rank: usize) -> Want {
    Want { sizes: vec![None; rank], ..Want::default() }
}

struct Lines<'a> {
    text: &'a str,
    path: String,
    added: String,
}

impl Lines<'_> {
    /// It is no word of the scene, and hides nothing of the language.
    fn unused_name(&self, wish: &str) -> String {
        let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let stem = wish.to_lowercase().replace(|c: char| !is_letter(c), "_");
        let stem = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) { stem } else { format!("data_{stem}") };
        let is_free = |name: &String| {
            let mut words = [self.text, &self.added].into_iter().flat_map(|text| text.split(|c: char| !is_letter(c)));
            !vortica_lang::is_known_word(name) && words.all(|word| word != name)
        };
        [stem.clone()].into_iter().chain((2..).map(|k| format!("{stem}_{k}"))).find(is_free).expect("endless")
    }

    /// Gives the field's name.
    fn declare(&mut self, wish: &str, ty: &str, part: Option<&str>) -> String {
        let name = self.unused_name(wish);
        let path = self.path.clone() + &part.map(|part| format!("#{part}")).unwrap_or_default();
        let quoted = path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', "\\t");
        self.added += &format!("field {name}: {ty} from \"{quoted}\"\n");
        name
    }

    fn draw(&mut self, layer: &str) {
        self.added += &format!("draw {layer}\n");
    }

    /// A scene that shows something already keeps its view.
    fn frame(&mut self, points: &[f64], axes: usize) {
        if self.text.lines().any(|line| ["view ", "draw ", "camera"].iter().any(|word| line.starts_with(word))) {
            return;
        }
        let along = |axis: usize| points.iter().skip(axis).step_by(axes).copied().filter(|it| it.is_finite());
        let ends = |axis: usize| [f64::min, f64::max].map(|pick| along(axis).reduce(pick).unwrap_or(0.0));
        let extent = (0..axes).map(|axis| ends(axis)[1] - ends(axis)[0]).fold(0.0, f64::max);
        let margin = if extent > 0.0 { extent / 20.0 } else { 1.0 };
        let digits = (1.0 - margin.log10()).max(0.0) as usize;
        let range = |axis: usize| format!("{:.digits$}..{:.digits$}", ends(axis)[0] - margin, ends(axis)[1] + margin);
        self.added += &format!("view {}\n", (0..axes).map(range).collect::<Vec<_>>().join(", "));
    }

    fn add_mesh(&mut self, source: &Source, stem: &str) -> Result<(), DataError> {
        let points = vortica_data::read(source, &Want::rows_of(3, Kind::Real))?;
        let has = |corners: u64| vortica_data::shape(source, &Want::rows_of(corners, Kind::Integer)).is_ok();
        let x = self.declare(stem, "vec3[_]", None);
        if has(4) {
            self.declare(&format!("{x}_tetrahedra"), "ivec4[_]", None);
        }
        let layer = match (has(3), has(2)) {
            (true, _) => format!(
                "mesh({x}, {})",
                self.declare(&format!("{x}_triangles"), "ivec3[_]", has(4).then_some("surface"))
            ),
            (_, true) => format!("lines({x}, {})", self.declare(&format!("{x}_lines"), "ivec2[_]", None)),
            _ => format!("particles({x})"),
        };
        self.frame(&points.numbers, 3);
        self.draw(&layer);
        Ok(())
    }

    fn add_array(&mut self, table: &Table, wish: &str, part: Option<&str>) {
        let mut sizes = table.shape.clone();

        let is_complex = table.kind == Kind::Complex;
        let components = sizes
            .pop_if(|last| matches!(last, 2 | 3) && table.shape.len() > 1 && table.indices.is_none() && !is_complex);
        while sizes.len() > 1 && sizes.pop_if(|size| *size == 1).is_some() {}
        let element = components.map_or(if is_complex { "complex" } else { "f32" }.into(), |size| format!("vec{size}"));
        let shape = if sizes.is_empty() { String::new() } else { format!("[{}]", vec!["_"; sizes.len()].join(", ")) };
        let name =
            self.declare(wish, &format!("{element}{shape}{}", if table.indices.is_some() { " csf" } else { "" }), part);
        let size = match components {
            Some(_) => format!("length({name})"),
            None if is_complex => format!("abs({name})"),
            None => name.clone(),
        };
        match (sizes.len(), components) {
            (0, _) => self.draw(&format!("text({name})")),
            (1, Some(axes)) => {
                self.frame(&table.numbers, axes as usize);
                self.draw(&format!("particles({name})"));
            }
            (1, None) => {
                let shown = self.unused_name(&format!("{name}_share"));
                self.added += &format!("kernel {shown}(f) {{ (f - min(f)) / max(max(f) - min(f), 1e-30) }}\n");
                self.draw(&format!("lines(vec2([i / len({name}) for i in {name}], {shown}({size})))"));
            }
            (2, _) => self.draw(&format!("image({size})")),
            (3, _) => self.draw(&format!("volume({size})")),
            _ => {}
        }
    }
}
