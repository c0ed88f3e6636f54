//! `scenes/bodies/fall2d.vort` and `fall3d.vort` in Rapier. It takes the rank, the bodies and the frames, and prints the
//! seconds that the frames took, the deepest overlap and the mean height.

use std::time::Instant;

const SPACING: f32 = 1.25;

/// The two crates have the same names, and no trait in common.
macro_rules! fall {
    ($frames:expr, $walls:expr, $bodies:expr) => {{
        let mut world = PhysicsWorld::new();
        for (at, normal) in $walls {
            let wall = ColliderBuilder::new(SharedShape::halfspace(normal)).translation(at).friction(0.5);
            world.insert_collider(wall, None);
        }
        for (at, shape) in $bodies {
            world.insert(RigidBodyBuilder::dynamic().translation(at).can_sleep(false), shape.friction(0.5));
        }
        let began = Instant::now();
        (0..$frames).for_each(|_| world.step());
        let seconds = began.elapsed().as_secs_f64();
        let deepest = world.narrow_phase.contact_pairs().filter_map(|pair| Some(-pair.find_deepest_contact()?.1.dist));
        let heights: f32 = world.bodies.iter().map(|(_, body)| body.translation().y).sum();
        println!("{seconds} {} {}", deepest.fold(0.0, f32::max), heights / world.bodies.len() as f32);
    }};
}

fn flat(count: usize, frames: usize) {
    use rapier2d::prelude::*;
    let across = count.div_ceil(50);
    let far = Vector::X * SPACING * (across + 1) as f32;
    let body = |k: usize| {
        let (i, j) = (k % across, k / across);
        let at = Vector::new(SPACING * (i + 1) as f32 + 0.2 * (j % 2) as f32, 1.0 + SPACING * j as f32);
        (at, if (i + j) % 2 == 0 { ColliderBuilder::ball(0.5) } else { ColliderBuilder::cuboid(0.5, 0.5) })
    };
    fall!(frames, [(Vector::ZERO, Vector::Y), (Vector::ZERO, Vector::X), (far, -Vector::X)], (0..count).map(body));
}

fn solid(count: usize, frames: usize) {
    use rapier3d::prelude::*;
    let across = (count as f64 / 12.5).sqrt().ceil() as usize;
    let (near, far) = (Vector::ZERO, Vector::ONE * SPACING * (across + 1) as f32);
    let body = |k: usize| {
        let (i, l, j) = (k % across, k / across % across, k / (across * across));
        let lattice = SPACING * Vector::new((i + 1) as f32, j as f32, (l + 1) as f32);
        let at = lattice + Vector::new(0.2 * (j % 2) as f32, 1.0, 0.1 * (j % 3) as f32);
        (at, if (i + j + l) % 2 == 0 { ColliderBuilder::ball(0.5) } else { ColliderBuilder::cuboid(0.5, 0.5, 0.5) })
    };
    let walls = [(near, Vector::Y), (near, Vector::X), (near, Vector::Z), (far, -Vector::X), (far, -Vector::Z)];
    fall!(frames, walls, (0..count).map(body));
}

fn main() {
    let numbers: Vec<usize> = std::env::args().skip(1).map(|it| it.parse().expect("a whole number")).collect();
    match numbers[..] {
        [2, count, frames] => flat(count, frames),
        [3, count, frames] => solid(count, frames),
        _ => panic!("it takes the rank, the bodies and the frames"),
    }
}
