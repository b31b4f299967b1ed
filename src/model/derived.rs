//! Features that a model works out from two of the caller's columns.

/// How two numbers become one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Operation {
    /// a + b.
    Sum,
    /// a - b.
    Difference,
    /// a * b.
    Product,
    /// a / b, where a b of -0 counts as 0.
    Ratio,
}

impl Operation {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Sum, Self::Difference, Self::Product, Self::Ratio];

    /// Its name in files.
    pub fn name(self) -> &'static str {
        ["sum", "difference", "product", "ratio"][self as usize]
    }

    /// Its operator.
    pub fn symbol(self) -> char {
        ['+', '-', '*', '/'][self as usize]
    }

    /// The result, which is missing if it is NaN.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Operation::Sum => a + b,
            Operation::Difference => a - b,
            Operation::Product => a * b,
            // A sparse matrix drops the sign of a zero, so it must not pick the infinity.
            Operation::Ratio => a / (b + 0.0),
        }
    }
}

/// A number worked out from two columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Derived {
    /// What is done with them.
    pub operation: Operation,
    /// The features a and b, which are the caller's own and read every number as itself.
    pub parents: [u32; 2],
}

impl Derived {
    /// Its value in one row, from that of any feature.
    #[inline]
    pub fn value(&self, value_of: impl Fn(usize) -> f64) -> f64 {
        let [a, b] = self.parents.map(|parent| value_of(parent as usize));
        self.operation.apply(a, b)
    }

    /// Its value in many rows. `read` is given a parent, a place in `out`, and room for the
    /// parent's values from that place on.
    #[inline(never)]
    pub(crate) fn fill(&self, out: &mut [f64], read: &dyn Fn(usize, usize, &mut [f64])) {
        const BLOCK: usize = 256;
        let ([a, b], mut second) = (self.parents, [0.0; BLOCK]);
        read(a as usize, 0, out);
        for (first, out) in (0..).step_by(BLOCK).zip(out.chunks_mut(BLOCK)) {
            read(b as usize, first, &mut second[..out.len()]);
            for (value, &other) in out.iter_mut().zip(&second) {
                *value = self.operation.apply(*value, other);
            }
        }
    }

    /// Its formula, from the name of any feature.
    pub fn name(&self, name_of: impl Fn(usize) -> String) -> String {
        let [a, b] = self.parents.map(|parent| name_of(parent as usize));
        format!("{a} {} {b}", self.operation.symbol())
    }
}
