//! Meshes in each format: one unit cube, as a solid or as its faces.

use std::collections::HashMap;

use glam::DVec3;
use vortica_data::{Export, Format, Kind, Scalar, Table, Want};

use crate::{assert_refused, dense, try_read_as};

const POINTS: &str = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n0 0 1\n1 0 1\n1 1 1\n0 1 1\n";
const FACES: &str = "4 0 3 2 1\n4 4 5 6 7\n4 0 1 5 4\n4 1 2 6 5\n4 2 3 7 6\n4 3 0 4 7\n";

fn rows(name: &str, bytes: &[u8], width: u64, kind: Kind) -> Table {
    try_read_as(name, bytes, &Want::rows_of(width, kind)).unwrap()
}

fn volume(name: &str, bytes: &[u8], corners: u64) -> f64 {
    let points: Vec<DVec3> = rows(name, bytes, 3, Kind::Real).numbers.chunks(3).map(DVec3::from_slice).collect();
    let of_cell = |cell: &[f64]| {
        let at = |k: usize| cell.get(k).map_or(DVec3::splat(0.3), |&index| points[index as usize]);
        (at(1) - at(0)).cross(at(2) - at(0)).dot(at(3) - at(0)) / if corners == 4 { 6.0 } else { -6.0 }
    };
    rows(name, bytes, corners, Kind::Integer).numbers.chunks(corners as usize).map(of_cell).sum()
}

/// With node tags that have gaps.
fn gmsh(version: u8) -> String {
    let tags = [10, 12, 14, 16, 20, 22, 24, 26].map(|tag| tag.to_string());
    let names = "$PhysicalNames\n2\n2 5 \"Top face\"\n3 7 \"steel\"\n$EndPhysicalNames\n";
    let (all, top) = (tags.join(" "), tags[4..].join(" "));
    if version == 2 {
        let nodes: String = tags.iter().zip(POINTS.lines()).map(|(tag, point)| format!("{tag} {point}\n")).collect();
        let elements = format!("3\n1 3 2 5 1 {top}\n2 5 2 7 1 {all}\n3 5 2 8 1 {all}\n");
        return format!(
            "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n{names}$Nodes\n8\n{nodes}$EndNodes\n$Elements\n{elements}$EndElements\n"
        );
    }
    format!(
        "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n{names}$Entities\n0 0 1 1\n1 0 0 1 1 1 1 1 5 0\n1 0 0 0 1 1 1 2 7 8 1 1\n$EndEntities\n\
         $Nodes\n1 8 10 26\n3 1 0 8\n{all}\n{POINTS}$EndNodes\n$Periodic\n0\n$EndPeriodic\n\
         $Elements\n2 2 1 2\n2 1 3 1\n1 {top}\n3 1 5 1\n2 {all}\n$EndElements\n"
    )
}

fn legacy(dataset: &str) -> String {
    format!("# vtk DataFile Version 3.0\nA cube\nASCII\nDATASET {dataset}")
}

fn text_samples() -> Vec<(&'static str, String)> {
    let corner = |index: &str| format!("vertex {}\n", POINTS.lines().nth(index.parse().unwrap()).unwrap());
    let solid = |face: &str| {
        format!(
            "solid\nfacet normal -1.#IND 0 0\nouter loop\n{}endloop\nendfacet\nendsolid\n",
            face.split(' ').skip(1).map(corner).collect::<String>()
        )
    };
    let ply = "ply\nformat ascii 1.0\ncomment é\nelement vertex 8\nproperty float x\nproperty float y\nproperty float z\n\
               element face 6\nproperty list uchar int vertex_index\nend_header\n";
    let cell =
        "CELLS 1 9\n8 0 1 2 3 4 5 6 7\nCELL_TYPES 1\n12\nCELL_DATA 1\nSCALARS grade int\nLOOKUP_TABLE default\n3\n";
    vec![
        ("a.stl", FACES.lines().map(solid).collect()),
        ("a.ply", format!("{ply}{}{FACES}", POINTS.replace('1', "1."))),
        ("a.vtk", legacy(&format!("POLYDATA\nPOINTS 8 float\n{POINTS}POLYGONS 6 30\n{FACES}"))),
        ("b.vtk", legacy(&format!("UNSTRUCTURED_GRID\nPOINTS 8 double\n{POINTS}{cell}"))),
        ("c.vtk", legacy("STRUCTURED_POINTS\nDIMENSIONS 3 2 2\nORIGIN 5 5 5\nSPACING 0.5 1 1\n")),
        ("a.msh#surface", gmsh(2)),
        ("b.msh#surface", gmsh(4)),
    ]
}

fn saved(format: Format, corners: u64) -> Vec<u8> {
    let cube = text_samples().swap_remove(3).1.into_bytes();
    let (x, cells) = (rows("a.vtk", &cube, 3, Kind::Real), rows("a.vtk", &cube, corners, Kind::Integer));
    let heat = dense(&[8], Kind::Real, &[0.5; 8]);
    let export = |name, table, scalar| Export { name, table, scalar, rank: 1 };
    let exports =
        [export("x", &x, Scalar::F32), export("cells", &cells, Scalar::I32), export("heat", &heat, Scalar::F64)];
    let mut bytes = Vec::new();
    vortica_data::write(format, &exports[..2 + usize::from(format.names_fields())], &mut bytes).unwrap();
    bytes
}

pub fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let ours = [
        ("a.stl", Format::Stl, 3),
        ("a.ply", Format::Ply, 3),
        ("a.obj", Format::Obj, 3),
        ("a.vtp", Format::Vtp, 3),
        ("a.vtu", Format::Vtu, 4),
    ];
    let ours = ours.map(|(name, format, corners)| (name, saved(format, corners)));
    text_samples().into_iter().map(|(name, text)| (name, text.into_bytes())).chain(ours).collect()
}

fn assert_is_cube(name: &str, bytes: &[u8]) {
    let points = name.split('#').next().unwrap();
    let (x, triangles) = (rows(points, bytes, 3, Kind::Real), rows(name, bytes, 3, Kind::Integer));
    let at = |index: f64| DVec3::from_slice(&x.numbers[3 * index as usize..]);
    let sixfold: f64 = triangles.numbers.chunks(3).map(|it| at(it[0]).cross(at(it[1])).dot(at(it[2]))).sum();
    assert!((sixfold - 6.0).abs() < 1e-9 && x.shape[0] <= 12, "{name}: {sixfold}");
}

#[test]
fn every_format_gives_the_cube_with_its_faces_outwards() {
    samples().iter().for_each(|(name, bytes)| assert_is_cube(name, bytes));
    for (name, format) in [("a.ply#heat", Format::Ply), ("a.vtp#heat", Format::Vtp), ("a.vtu", Format::Vtu)] {
        assert_eq!(rows(name, &saved(format, 3), 1, Kind::Real).numbers, [0.5; 8]);
    }
}

#[test]
fn line_ends_marks_spaces_and_letter_case_do_not_count() {
    for (name, text) in text_samples() {
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \n"),
            text.replace(' ', "\t"),
            format!("\u{feff}{text}"),
            text.to_uppercase(),
            text.to_lowercase(),
        ];
        texts.into_iter().map(String::into_bytes).chain([utf16]).for_each(|bytes| assert_is_cube(name, &bytes));
    }
}

#[test]
fn a_binary_stl_may_begin_with_solid_and_must_be_whole() {
    let mut bytes = saved(Format::Stl, 3);
    bytes[..11].copy_from_slice(b"solid cube\n");
    assert_is_cube("a.stl", &bytes);
    assert_refused("a.stl", &bytes[..600], None, "counts 12 triangles");
}

#[test]
fn a_physical_group_gives_its_cells_or_its_nodes() {
    for bytes in [gmsh(2), gmsh(4)].map(String::into_bytes) {
        // The hexahedron is in two groups, and counts once.
        assert!((volume("a.msh", &bytes, 4) - 1.0).abs() < 1e-12 && (volume("a.msh#8", &bytes, 4) - 1.0).abs() < 1e-12);
        assert_eq!(rows("a.msh#top face", &bytes, 3, Kind::Integer).numbers, [4.0, 5.0, 6.0, 4.0, 6.0, 7.0]);
        assert_eq!(rows("a.msh#5", &bytes, 1, Kind::Integer).numbers, [4.0, 5.0, 6.0, 7.0]);
        assert_eq!(rows("a.msh#5", &bytes, 1, Kind::Bool).numbers, [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
        assert_refused("a.msh#wood", &bytes, None, "`Top face`, `steel`, `8`");
    }
    assert_refused("a.msh", gmsh(2).replace("5 1 20", "5 1 21"), Some(22), "no node has the tag 21");
    assert_refused("a.msh", gmsh(4).replace("4.1", "4"), Some(2), "as 2.2 or 4.1");
}

#[test]
fn a_cell_s_value_goes_to_each_of_its_pieces() {
    assert_eq!(rows("b.vtk#grade", text_samples()[3].1.as_bytes(), 1, Kind::Integer).numbers, [3.0; 6]);
}

#[test]
fn hexahedra_are_cut_so_that_they_meet_face_to_face() {
    let number = |i: usize, j: usize, k: usize| (i * 9 + j * 3 + k) * 10 % 27;
    let mut points = vec![String::new(); 27];
    (0..27).map(|n| [n / 9, n / 3 % 3, n % 3]).for_each(|[i, j, k]| points[number(i, j, k)] = format!("{i} {j} {k}\n"));
    let cell = |n: usize| {
        let corner = |line: &str| line.split(' ').map(|it| it.parse().unwrap()).collect::<Vec<usize>>();
        let corners = POINTS
            .lines()
            .map(corner)
            .map(|at| format!(" {}", number(at[0] + n / 4, at[1] + n / 2 % 2, at[2] + n % 2)));
        format!("8{}\n", corners.collect::<String>())
    };
    let cells: String = (0..8).map(cell).collect();
    let text = legacy(&format!(
        "UNSTRUCTURED_GRID\nPOINTS 27 int\n{}CELLS 8 72\n{cells}CELL_TYPES 8\n{}",
        points.concat(),
        "12\n".repeat(8)
    ));
    assert!(
        (volume("a.vtk", text.as_bytes(), 4) - 8.0).abs() < 1e-12
            && (volume("a.vtk", text.as_bytes(), 3) - 8.0).abs() < 1e-12
    );
    let (skin, mut uses) = (rows("a.vtk", text.as_bytes(), 3, Kind::Integer), HashMap::new());
    skin.numbers
        .chunks(3)
        .for_each(|it| (0..3).for_each(|k| *uses.entry([it[k] as u32, it[(k + 1) % 3] as u32]).or_insert(0) += 1));
    assert!(skin.shape[0] == 48 && uses.values().all(|&count| count == 1));
}

#[test]
fn a_ply_may_repeat_a_name_or_have_signs_in_one() {
    let properties = ["x", "y", "z", "x", "gap[<0.1]"].map(|name| format!("property float {name}\n")).concat();
    let text = format!("ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n1 2 3 4 .5\n");
    assert_eq!(rows("a.ply", text.as_bytes(), 3, Kind::Real).numbers, [1.0, 2.0, 3.0]);
    assert_eq!(rows("a.ply#gap__0_1_", text.as_bytes(), 1, Kind::Real).numbers, [0.5]);
}

#[test]
fn a_flat_field_takes_only_a_flat_mesh() {
    let as_flat = |text: &str| try_read_as("a.obj", text, &Want::rows_of(2, Kind::Real));
    assert_eq!(as_flat("v 1 2 5\nv 3 4 5\n").unwrap().numbers, [1.0, 2.0, 3.0, 4.0]);
    assert!(as_flat("v 1 2 5\nv 3 4 6\n").unwrap_err().message.contains("differ in z"));
}
