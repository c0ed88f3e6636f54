//! A scene being written, with the `.npy` files that hold its inputs and expected values.

use std::path::Path;

use tempfile::TempDir;

use crate::arrays::{brackets, volume};

#[derive(Default)]
pub struct Scene {
    pub text: String,
    /// Fields, and the numbers that `--save` must write for them after `on start`.
    pub saved: Vec<(String, Vec<f64>)>,
    files: Vec<(String, Vec<u8>)>,
    names: usize,
}

/// How many numbers make an element.
pub fn width(element: &str) -> usize {
    match element {
        "ivec2" | "complex" | "complex<f64>" => 2,
        "vec3" | "dvec3" => 3,
        _ => 1,
    }
}

impl Scene {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    pub fn block(&mut self, opening: &str, lines: &[String]) {
        self.line(format!("{opening} {{"));
        lines.iter().for_each(|line| self.line(format!("    {line}")));
        self.line("}");
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn field(&mut self, stem: &str, element: &str, shape: &[usize]) -> String {
        let name = self.name(stem);
        self.line(format!("field {name}: {element}{}", brackets(shape)));
        name
    }

    /// A field that starts with these numbers. An `f64` holds those of every element type exactly.
    pub fn data(&mut self, stem: &str, element: &str, shape: &[usize], numbers: &[f64]) -> String {
        assert_eq!(numbers.len(), volume(shape) * width(element));
        let name = self.name(stem);
        self.line(format!("field {name}: {element}{} from \"{name}.npy\"", brackets(shape)));
        self.files.push((format!("{name}.npy"), npy(element, shape, numbers)));
        name
    }

    /// Holds the text as `scene.vort`.
    pub fn folder(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("scene.vort"), &self.text).unwrap();
        self.files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        folder
    }
}

fn npy(element: &str, shape: &[usize], numbers: &[f64]) -> Vec<u8> {
    let (is_complex, is_integer) = (element.starts_with("complex"), element.starts_with(['i', 'u']));
    let dtype = match (is_complex, is_integer) {
        (true, _) => "c16",
        (_, true) => "i8",
        _ => "f8",
    };
    let components = Some(width(element)).filter(|&width| width > 1 && !is_complex);
    let sizes: String = shape.iter().chain(&components).map(|size| format!("{size}, ")).collect();
    let header = format!("{:117}\n", format!("{{'descr': '<{dtype}', 'fortran_order': False, 'shape': ({sizes}), }}"));
    let mut bytes = [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes()].concat();
    bytes.extend(numbers.iter().flat_map(|&x| if is_integer { (x as i64).to_le_bytes() } else { x.to_le_bytes() }));
    bytes
}

pub fn read_npy(path: &Path) -> Vec<f64> {
    let bytes = std::fs::read(path).unwrap();
    let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
    let has = |dtype| String::from_utf8_lossy(header).contains(dtype);
    if has("<f8") {
        return data.as_chunks().0.iter().map(|&word| f64::from_le_bytes(word)).collect();
    }
    let is_real = has("<f4");
    let number = |&word| if is_real { f32::from_le_bytes(word).into() } else { f64::from(i32::from_le_bytes(word)) };
    data.as_chunks().0.iter().map(number).collect()
}
