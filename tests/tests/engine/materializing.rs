//! Fields get memory at the start, and never in secret.

use vortica_runtime::{Error, Simulation};
use vortica_services::Painter;

use crate::support::{BACKENDS, GPU, advance, compile, engine, numbers};

#[test]
fn fields_cannot_be_used_before_the_start() {
    let scene = compile("field x: f32[1, 2]\non frame { forall I in x { x[I] += 1 } }\ndraw image(x)");
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("x.npy");
    let mut painter = Painter::new(&GPU, Default::default());
    let canvas = painter.canvas(8, 8).unwrap();
    for backend in BACKENDS {
        let mut simulation = Simulation::new(engine(backend).prepare(&scene).unwrap());
        assert!(matches!(simulation.read("x"), Err(Error::NotMaterialized)));
        assert!(matches!(simulation.write("x", &[1.0, 2.0]), Err(Error::NotMaterialized)));
        assert!(matches!(simulation.save("x", &file), Err(Error::NotMaterialized)));
        assert!(matches!(painter.draw(&mut simulation, &Default::default(), &canvas), Err(Error::NotMaterialized)));
        assert!(matches!(simulation.step(), Err(Error::NotMaterialized)));
        assert!(!file.exists());

        simulation.start().unwrap();
        assert_eq!(numbers(&mut simulation, "x"), [0.0, 0.0]);
        simulation.write("x", &[1.0, 2.0]).unwrap();
        advance(&mut simulation, 1);
        assert_eq!(numbers(&mut simulation, "x"), [2.0, 3.0]);
    }
}
