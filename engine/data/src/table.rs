//! A file's numbers in memory, and the orders in which formats want them.

/// The longest axis that a file may have. Its indices fit an `i32`.
pub(crate) const MAX_AXIS: u64 = 2_000_000_000;

/// What a file's numbers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Integer,
    Real,
    Complex,
}

impl Kind {
    /// How many numbers make an entry.
    pub(crate) fn parts(self) -> usize {
        if self == Kind::Complex { 2 } else { 1 }
    }
}

/// Numbers that may lie elsewhere and in another type, so that a field can be saved without a copy.
pub trait Numbers {
    fn count(&self) -> usize;
    fn at(&self, position: usize) -> f64;
}

impl Numbers for Vec<f64> {
    fn count(&self) -> usize {
        self.len()
    }

    fn at(&self, position: usize) -> f64 {
        self[position]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table<N: ?Sized = Vec<f64>> {
    /// The parts of a complex number are not an axis.
    pub shape: Vec<u64>,
    pub kind: Kind,
    /// With these, the table is sparse: `shape.len()` indices (from 0) for each entry, in any order, duplicates
    /// allowed (the caller sums them). Without, it is dense, in C order.
    pub indices: Option<Vec<u32>>,
    /// One for each entry, or two (re, im) for a complex one.
    pub numbers: N,
}

/// An entry's real and imaginary parts.
pub(crate) type Value = [f64; 2];

impl Table {
    /// A dense table from numbers whose first axis runs fastest.
    pub(crate) fn from_fortran_order(shape: Vec<u64>, kind: Kind, numbers: Vec<f64>) -> Table {
        let transposed = Table { shape: shape.iter().rev().copied().collect(), kind, indices: None, numbers };
        let mut numbers = Vec::with_capacity(transposed.numbers.len());
        transposed.values(shape.len()).for_each(|value| numbers.extend(&value[..kind.parts()]));
        Table { shape, kind, indices: None, numbers }
    }
}

impl<N: Numbers + ?Sized> Table<N> {
    pub(crate) fn entry_count(&self) -> usize {
        self.numbers.count() / self.kind.parts()
    }

    pub(crate) fn value(&self, entry: usize) -> Value {
        match self.kind {
            Kind::Complex => [self.numbers.at(2 * entry), self.numbers.at(2 * entry + 1)],
            _ => [self.numbers.at(entry), 0.0],
        }
    }

    /// The value at every index, with zeros where a sparse table has none. The first `reversed` axes come in Fortran
    /// order, and within each of their elements the rest come in C order.
    pub(crate) fn values(&self, reversed: usize) -> Box<dyn Iterator<Item = Value> + '_> {
        let axes: Vec<usize> = (0..reversed).rev().chain(reversed..self.shape.len()).collect();
        let count = product(&self.shape).expect("a table that is walked whole has a size that was checked");
        if count == 0 {
            return Box::new(std::iter::empty());
        }
        let mut index = vec![0; axes.len()];
        let Some(indices) = &self.indices else {
            if reversed < 2 {
                return Box::new((0..count as usize).map(|entry| self.value(entry)));
            }
            return Box::new((0..count).map(move |_| {
                let entry = index.iter().zip(&self.shape).fold(0, |entry, (&i, &size)| entry * size + u64::from(i));
                advance(&mut index, &self.shape, &axes);
                self.value(entry as usize)
            }));
        };
        let mut entries = self.summed_entries(indices, &axes).into_iter().peekable();
        Box::new((0..count).map(move |_| {
            let value = entries.next_if(|(at, _)| *at == index).map_or([0.0; 2], |(_, value)| value);
            advance(&mut index, &self.shape, &axes);
            value
        }))
    }

    /// A sparse table's entries, without duplicates, sorted by `axes` (the slowest first).
    pub(crate) fn summed_entries<'a>(&self, indices: &'a [u32], axes: &[usize]) -> Vec<(&'a [u32], Value)> {
        let rank = self.shape.len();
        let mut entries: Vec<_> =
            (0..self.entry_count()).map(|entry| (&indices[entry * rank..][..rank], self.value(entry))).collect();
        // Stable, so that duplicates are summed in the order given.
        entries.sort_by(|(a, _), (b, _)| axes.iter().map(|&axis| a[axis]).cmp(axes.iter().map(|&axis| b[axis])));
        entries.dedup_by(|(index, value), (kept_index, sum)| {
            if index == kept_index {
                *sum = [sum[0] + value[0], sum[1] + value[1]];
            }
            index == kept_index
        });
        entries
    }

    /// Whether the indices and numbers fit the shape.
    pub(crate) fn is_consistent(&self) -> bool {
        self.numbers.count().is_multiple_of(self.kind.parts())
            && match &self.indices {
                None => product(&self.shape) == Some(self.entry_count() as u64),
                Some(indices) => {
                    indices.len() == self.entry_count() * self.shape.len()
                        && indices.iter().zip(self.shape.iter().cycle()).all(|(&i, &size)| u64::from(i) < size)
                }
            }
    }
}

/// Steps to the next index. The last of `axes` runs fastest.
pub(crate) fn advance(index: &mut [u32], shape: &[u64], axes: &[usize]) {
    for &axis in axes.iter().rev() {
        index[axis] += 1;
        if u64::from(index[axis]) < shape[axis] {
            return;
        }
        index[axis] = 0;
    }
}

/// None if it overflows.
pub(crate) fn product(sizes: &[u64]) -> Option<u64> {
    sizes.iter().try_fold(1u64, |product, &size| product.checked_mul(size))
}

pub(crate) fn check_axis(size: u64) -> Result<u64, String> {
    if size > MAX_AXIS { Err(format!("an axis of {size} is too long; the limit is {MAX_AXIS}")) } else { Ok(size) }
}
