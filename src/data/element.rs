//! The number types that features may have, and how each is read without loss.

use crate::model::LevelId;
use std::fmt;

mod sealed {
    pub trait Sealed {}
}

/// A type that features may have.
pub trait Element: sealed::Sealed + Copy + Send + Sync + 'static {
    /// Its name at run time.
    const DTYPE: Dtype;
    /// The nearest double.
    fn to_f64(self) -> f64;
    /// The exact value, as a category's id.
    fn to_id(self) -> LevelId;
}

macro_rules! elements {
    ($($variant:ident $type:ident $exact:ident,)*) => {
        /// A type that features may have, named at run time.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Dtype {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        impl Dtype {
            /// The size of one value in bytes.
            pub fn size(self) -> usize {
                match self {
                    $(Dtype::$variant => size_of::<$type>(),)*
                }
            }
        }

        $(impl sealed::Sealed for $type {}

        impl Element for $type {
            const DTYPE: Dtype = Dtype::$variant;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn to_id(self) -> LevelId {
                $exact(self.into())
            }
        })*
    };
}

elements! {
    F64 f64 real_id,
    F32 f32 real_id,
    I32 i32 real_id,
    I64 i64 integer_id,
    U8 u8 real_id,
    I8 i8 real_id,
    I16 i16 real_id,
    U16 u16 real_id,
    U32 u32 real_id,
    U64 u64 integer_id,
}

#[inline(always)]
fn real_id(value: f64) -> LevelId {
    // Adding zero turns -0 into 0.
    LevelId {
        nearest: value + 0.0,
        rest: 0,
    }
}

#[inline(always)]
fn integer_id(value: i128) -> LevelId {
    if value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        return real_id(value as i64 as f64);
    }
    let nearest = value as f64;
    LevelId {
        nearest,
        rest: (value - nearest as i128) as i16,
    }
}

/// The number that text spells, exactly if it is a 64-bit integer.
pub fn parse_id(text: &str) -> Option<LevelId> {
    let whole = match text.split_once('.') {
        Some((whole, zeros)) if zeros.bytes().all(|digit| digit == b'0') => whole,
        _ => text,
    };
    let integer = (whole.parse().map(i64::to_id)).or_else(|_| whole.parse().map(u64::to_id));
    let id = integer.ok().or_else(|| text.parse().map(real_id).ok())?;
    (!id.nearest.is_nan()).then_some(id)
}

/// Text that [`parse_id`] reads back as `id`.
pub fn id_text(id: LevelId) -> String {
    shown_id(id).to_string()
}

/// [`id_text`], with no allocation.
pub(super) fn shown_id(id: LevelId) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        if id.nearest.fract() == 0.0 && id.nearest.abs() <= u64::MAX as f64 {
            write!(f, "{}", id.nearest as i128 + i128::from(id.rest))
        } else {
            write!(f, "{:?}", id.nearest)
        }
    })
}

/// A cell is any element held in an `f64` slot without loss: as its value or, for 64-bit integers,
/// as its bits. So one buffer serves for reading and for the result.
impl Dtype {
    /// Whether a cell is simply the value.
    #[inline(always)]
    pub(super) fn cell_is_value(self) -> bool {
        !matches!(self, Dtype::I64 | Dtype::U64)
    }

    #[inline(always)]
    pub(super) fn cell_value(self, cell: f64) -> f64 {
        match self {
            Dtype::I64 => cell.to_bits() as i64 as f64,
            Dtype::U64 => cell.to_bits() as f64,
            _ => cell,
        }
    }

    #[inline(always)]
    pub(super) fn cell_id(self, cell: f64) -> LevelId {
        match self {
            Dtype::I64 => (cell.to_bits() as i64).to_id(),
            Dtype::U64 => cell.to_bits().to_id(),
            _ => cell.to_id(),
        }
    }

    pub(super) fn add_cells(self, a: f64, b: f64) -> f64 {
        match self {
            Dtype::I64 => {
                f64::from_bits((a.to_bits() as i64).saturating_add(b.to_bits() as i64) as u64)
            }
            Dtype::U64 => f64::from_bits(a.to_bits().saturating_add(b.to_bits())),
            _ => a + b,
        }
    }
}
