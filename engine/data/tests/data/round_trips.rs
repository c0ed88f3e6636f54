use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use vortica_data::{Format, Kind, Scalar, Table};

use crate::check_export;

use crate::{dense, expand, read, sparse, try_read, written};

const FORMATS: [(Format, &str); 4] =
    [(Format::Npy, "a.npy"), (Format::Csv, "a.csv"), (Format::MatrixMarket, "a.mtx"), (Format::Tns, "a.tns")];

const TYPES: [(Scalar, Kind); 12] = [
    (Scalar::U8, Kind::Integer),
    (Scalar::I8, Kind::Integer),
    (Scalar::U16, Kind::Integer),
    (Scalar::I16, Kind::Integer),
    (Scalar::F16, Kind::Real),
    (Scalar::Bool, Kind::Bool),
    (Scalar::I32, Kind::Integer),
    (Scalar::U32, Kind::Integer),
    (Scalar::F32, Kind::Real),
    (Scalar::F64, Kind::Real),
    (Scalar::F32, Kind::Complex),
    (Scalar::F64, Kind::Complex),
];

fn random_number(rng: &mut SmallRng, scalar: Scalar) -> f64 {
    let number = match scalar {
        Scalar::Bool => rng.random::<bool>().into(),
        Scalar::U8 => rng.random::<u8>().into(),
        Scalar::I8 => rng.random::<i8>().into(),
        Scalar::U16 => rng.random::<u16>().into(),
        Scalar::I16 => rng.random::<i16>().into(),
        Scalar::F16 => f64::from(rng.random_range(-2047..=2047)) * 2f64.powi(rng.random_range(-24..=5)),
        Scalar::I32 => rng.random::<i32>().into(),
        Scalar::U32 => rng.random::<u32>().into(),
        Scalar::F32 => f32::from_bits(rng.random()).into(),
        Scalar::F64 => f64::from_bits(rng.random()),
    };
    if number.is_nan() { f64::NEG_INFINITY } else { number }
}

fn random_table(rng: &mut SmallRng, scalar: Scalar, kind: Kind) -> Table {
    let shape: Vec<u64> = (0..rng.random_range(0..4)).map(|_| rng.random_range(1..5)).collect();
    let parts = if kind == Kind::Complex { 2 } else { 1 };
    let mut places: Vec<Vec<u32>> = (0..rng.random_range(0..6))
        .map(|_| shape.iter().map(|&size| rng.random_range(0..size as u32)).collect())
        .collect();
    // Sums could leave the scalar's range. The entries stay out of C order.
    places.sort_by(|a, b| b.cmp(a));
    places.dedup();
    let is_dense = rng.random();
    let count = if is_dense { shape.iter().product() } else { places.len() as u64 };
    let numbers: Vec<f64> = (0..count * parts).map(|_| random_number(rng, scalar)).collect();
    if is_dense { dense(&shape, kind, &numbers) } else { sparse(&shape, kind, &places.concat(), &numbers) }
}

#[test]
fn what_is_written_reads_back() {
    let rng = &mut SmallRng::seed_from_u64(1);
    for (scalar, kind) in TYPES.repeat(20) {
        let table = random_table(rng, scalar, kind);
        let rank = table.shape.len();
        for (format, name) in FORMATS {
            if check_export(format, &table.shape, rank, kind).is_err() {
                continue;
            }
            let mut back = expand(&read(name, written(format, "a", &table, scalar, rank)));
            if matches!(scalar, Scalar::F32 | Scalar::F16) {
                back.numbers.iter_mut().for_each(|number| *number = (*number as f32).into());
            }
            assert_eq!(back.numbers, expand(&table).numbers, "{name}: {table:?}");
            if format == Format::Npy {
                assert_eq!(back.kind, kind);
            }
            if rank == 2 || matches!(format, Format::Npy | Format::Tns) {
                assert_eq!(back.shape, table.shape, "{name}");
            }
        }
    }
}

#[test]
fn a_file_with_bytes_changed_is_read_or_refused_without_a_panic() {
    let rng = &mut SmallRng::seed_from_u64(2);
    let table = sparse(&[3, 2], Kind::Real, &[0, 1, 1, 0], &[1.5, -2e30]);
    for (format, name) in FORMATS {
        for table in [&table, &expand(&table)].repeat(100) {
            let mut bytes = written(format, "a", table, Scalar::F64, 2);
            for _ in 0..rng.random_range(1..4) {
                let (at, alphabet) = (rng.random_range(0..bytes.len()), b"0199 \t\r\n,;.\"#%-e\xff\xc3");
                bytes[at] = alphabet[rng.random_range(0..alphabet.len())];
            }
            if let Err(error) = try_read(name, bytes) {
                assert!(!error.message.contains('\n'), "{error}");
            }
        }
    }
}
