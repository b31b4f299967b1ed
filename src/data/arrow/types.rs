//! Arrow's format strings, and what each is read as.

use crate::data::Dtype;
use crate::data::time::{TimeScale, Unit};
use crate::suggest::brief;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Type {
    Null,
    Boolean,
    Number(Dtype),
    Half,
    /// An integer of so many bytes, over 10 to the power of `scale`.
    Decimal {
        bytes: usize,
        scale: i32,
    },
    Time(Dtype, TimeScale),
    /// Bytes between offsets of this type.
    Text(Dtype),
    TextView,
}

impl Type {
    pub fn parse(format: &str) -> Result<Type> {
        Type::known(format).ok_or_else(|| {
            let what = match format.as_bytes() {
                [b'+', b's', ..] => "a struct",
                [b'+', b'm', ..] => "a map",
                [b'+', b'u', ..] => "a union",
                [b'+', b'r', ..] => "run-end encoded",
                [b'+', ..] => "a list",
                [b't', b'i', ..] => "a calendar interval",
                [b'w', ..] => "fixed-width binary",
                _ => "not supported",
            };
            Error::Data(format!(
                "its Arrow type '{}' is {what}: expected numbers, booleans, text, dates, times, durations or a dictionary of those",
                brief(format)
            ))
        })
    }

    fn known(format: &str) -> Option<Type> {
        let time = |dtype, is_duration, unit| {
            let scale = TimeScale {
                is_duration,
                unit,
                as_stored: false,
            };
            Type::Time(dtype, scale)
        };
        let unit = |letter: &u8| match letter {
            b's' => Some(Unit::Seconds),
            b'm' => Some(Unit::Milliseconds),
            b'u' => Some(Unit::Microseconds),
            b'n' => Some(Unit::Nanoseconds),
            _ => None,
        };
        Some(match format.as_bytes() {
            b"n" => Type::Null,
            b"b" => Type::Boolean,
            b"c" => Type::Number(Dtype::I8),
            b"C" => Type::Number(Dtype::U8),
            b"s" => Type::Number(Dtype::I16),
            b"S" => Type::Number(Dtype::U16),
            b"i" => Type::Number(Dtype::I32),
            b"I" => Type::Number(Dtype::U32),
            b"l" => Type::Number(Dtype::I64),
            b"L" => Type::Number(Dtype::U64),
            b"e" => Type::Half,
            b"f" => Type::Number(Dtype::F32),
            b"g" => Type::Number(Dtype::F64),
            b"u" | b"z" => Type::Text(Dtype::I32),
            b"U" | b"Z" => Type::Text(Dtype::I64),
            b"vu" | b"vz" => Type::TextView,
            b"tdD" => time(Dtype::I32, false, Unit::Days),
            b"tdm" => time(Dtype::I64, false, Unit::Milliseconds),
            // A timestamp counts from 1970 UTC, whatever zone follows the colon.
            [b't', b's', letter, b':', ..] => time(Dtype::I64, false, unit(letter)?),
            // A time of day is the time since midnight.
            [b't', b't', letter @ (b's' | b'm')] => time(Dtype::I32, true, unit(letter)?),
            [b't', b't' | b'D', letter] => time(Dtype::I64, true, unit(letter)?),
            [b'd', b':', ..] => {
                let mut numbers = format[2..].split(',').skip(1).map(str::trim);
                let scale = numbers.next()?.parse().ok()?;
                let bits: usize = numbers.next().unwrap_or("128").parse().ok()?;
                let bytes = matches!(bits, 32 | 64 | 128 | 256).then_some(bits / 8)?;
                Type::Decimal { bytes, scale }
            }
            _ => return None,
        })
    }
}

/// The value of a 16-bit float.
pub fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// The double nearest to a decimal, unless its digits overflow 128 bits.
pub fn decimal(bytes: &[u8], scale: i32) -> Option<f64> {
    let mut wide = [0; 32];
    let own = &mut wide[..bytes.len()];
    own.copy_from_slice(bytes);
    if cfg!(target_endian = "big") {
        own.reverse();
    }
    let sign = (own[bytes.len() - 1] as i8 >> 7) as u8;
    wide[bytes.len()..].fill(sign);
    let (low, high) = wide.split_first_chunk()?;
    let digits = i128::from_le_bytes(*low);
    if high.iter().any(|&byte| byte != (digits >> 127) as u8) {
        return None;
    }
    // Dividing one exact double by another rounds once, as reading the text would.
    if digits.unsigned_abs() < 1 << f64::MANTISSA_DIGITS && (0..=22).contains(&scale) {
        return Some(digits as f64 / 10_u128.pow(scale as u32) as f64);
    }
    format!("{digits}e{}", -i64::from(scale)).parse().ok()
}
