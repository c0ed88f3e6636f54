//! Cuts a polygon in space into triangles that cover just its inside, and turn the way that it does.

use std::collections::HashMap;

use glam::{DVec2, DVec3};
use spade::handles::FixedDirectedEdgeHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation, mitigate_underflow};

/// Of an angle that only rounding keeps from being flat.
const FLAT_SINE: f64 = 1e-12;
/// As a share of its length squared, the area of a polygon whose corners lie on a line, to the 6 digits of most files.
const SLIVER_AREA: f64 = 1e-5;

type Mosaic = ConstrainedDelaunayTriangulation<Point2<f64>>;

/// Each triangle as positions among `corners`. None if the outline crosses itself, and so has no inside.
pub(crate) fn triangulate(corners: &[DVec3]) -> Option<Vec<[usize; 3]>> {
    let fan = || (2..corners.len()).map(|last| [0, last - 1, last]).collect();
    let length = corners.iter().map(|corner| (corner - corners[0]).abs().max_element()).fold(0.0, f64::max);
    if corners.len() == 3 || !length.is_normal() || !corners.iter().all(|corner| corner.is_finite()) {
        return Some(fan());
    }
    // A power of two rounds nothing, and keeps products in range in any units.
    let scale = (-length.log2().floor()).exp2();
    let spokes: Vec<DVec3> = corners.iter().map(|corner| (corner - corners[0]) * scale).collect();
    let blades = || spokes.windows(2).map(|pair| pair[0].cross(pair[1]));
    let normal = blades().sum::<DVec3>().try_normalize();
    if normal.is_some_and(|normal| suits_a_fan(&spokes, normal)) {
        return Some(fan());
    }
    let is_sliver = || blades().map(DVec3::length).sum::<f64>() < SLIVER_AREA;
    normal.and_then(|normal| fill(&flatten(&spokes, normal))).or_else(|| is_sliver().then(fan))
}

/// Whether the polygon is convex, or its first corner, from which the `spokes` lead, sees all sides from within.
fn suits_a_fan(spokes: &[DVec3], normal: DVec3) -> bool {
    let turns = |from: DVec3, to: DVec3, sine: f64| from.cross(to).dot(normal) >= sine * from.length() * to.length();
    let sweeps = |sine: f64| spokes[1..].windows(2).all(|pair| turns(pair[0], pair[1], sine));
    let side = |at: usize| spokes[(at + 1) % spokes.len()] - spokes[at % spokes.len()];
    let is_convex = || (0..spokes.len()).all(|at| turns(side(at), side(at + 1), -FLAT_SINE));
    sweeps(FLAT_SINE) || (sweeps(-FLAT_SINE) && is_convex())
}

/// The points as they are seen along `normal`, so that the outline runs anticlockwise.
fn flatten(points: &[DVec3], normal: DVec3) -> Vec<Point2<f64>> {
    // Sliding onto a plane of two axes rounds nothing for a polygon that lies in one.
    let depth = normal.abs().max_position();
    let project = |point: &DVec3| {
        let slid = point - normal * (point[depth] / normal[depth]);
        let flat = DVec2::new(slid[(depth + 1) % 3], slid[(depth + 2) % 3] * normal[depth].signum());
        // Adding zero makes one number of 0 and -0.
        mitigate_underflow(Point2::new(flat.x + 0.0, flat.y + 0.0))
    };
    points.iter().map(project).collect()
}

/// Triangulates all points with the outline among the edges, and keeps the triangles that the outline runs around.
/// Unlike clipping ears, that keeps the corners on a straight side, which a neighbouring face may share.
fn fill(outline: &[Point2<f64>]) -> Option<Vec<[usize; 3]>> {
    let key = |point: Point2<f64>| [point.x, point.y].map(f64::to_bits);
    let first_corner: HashMap<_, _> = outline.iter().enumerate().rev().map(|(at, &point)| (key(point), at)).collect();
    let distinct = outline.iter().enumerate().filter(|&(at, &point)| first_corner[&key(point)] == at);
    let mut mosaic = Mosaic::bulk_load(distinct.map(|(_, &point)| point).collect()).ok()?;
    let vertices: HashMap<_, _> = mosaic.vertices().map(|vertex| (key(vertex.position()), vertex.fix())).collect();

    // How often the outline runs along each edge. A cut to a hole is run along both ways.
    let mut passes: HashMap<FixedDirectedEdgeHandle, i32> = HashMap::new();
    for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)).filter(|(from, to)| from != to) {
        let edges = mosaic.try_add_constraint(vertices[&key(from)], vertices[&key(to)]);
        if edges.is_empty() {
            return None;
        }
        for edge in edges {
            *passes.entry(edge).or_default() += 1;
            *passes.entry(edge.rev()).or_default() -= 1;
        }
    }

    let mut windings = vec![None; mosaic.num_all_faces()];
    windings[mosaic.outer_face().index()] = Some(0);
    let mut crossings: Vec<_> = mosaic.convex_hull().map(|edge| (edge.rev(), 0)).collect();
    while let Some((edge, outside)) = crossings.pop() {
        if let unknown @ None = &mut windings[edge.face().index()] {
            let winding = *unknown.insert(outside + passes.get(&edge.fix()).unwrap_or(&0));
            crossings.extend([edge.next(), edge.prev()].map(|side| (side.rev(), winding)));
        }
    }
    let inside = mosaic.inner_faces().filter(|face| windings[face.index()] == Some(1));
    let triangles: Vec<_> = inside.map(|face| face.positions().map(|point| first_corner[&key(point)])).collect();
    (windings.iter().all(|winding| matches!(winding, Some(0 | 1))) && !triangles.is_empty()).then_some(triangles)
}
