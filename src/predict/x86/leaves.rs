//! Leaf values looked up in registers. The sums are the same doubles as the portable code's.
#![allow(unsafe_code)]

use crate::model::Model;
use crate::predict::mask::Mask;
use crate::predict::sliced::{Shuffled, TOGETHER, Trees};
use crate::{Result, memory};
use fearless_simd::Avx512;
use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;

/// The most outputs of a shared tree that are looked up one by one. Rows of more are added whole.
const MOST_OUTPUTS: usize = 8;

/// Each tree's leaf values, output by output. Up to 16 are kept as doubles; up to 256 as eight
/// tables, one for each byte of a double, of one, two or four vectors; larger trees have none.
pub struct LeafTables {
    /// Shows that the CPU has the instructions.
    _token: Avx512,
    vectors: Vec<Mask>,
    starts: Vec<usize>,
    /// The outputs of each tree.
    width: usize,
}

fn vectors_for(leaves: usize) -> usize {
    match leaves {
        ..=16 => 2,
        17..=256 => 8 * leaves.div_ceil(64).next_power_of_two(),
        _ => 0,
    }
}

/// Puts indices where three rounds of unpacking will carry their values to the rows' own order.
const BEFORE_UNPACKING: [u8; 64] = {
    let mut order = [0; 64];
    let mut place = 0;
    while place < 64 {
        order[place] = (place % 16 / 2 * 8 + place / 16 * 2 + place % 2) as u8;
        place += 1;
    }
    order
};

impl LeafTables {
    /// None for shared trees that are too wide or too large.
    pub fn new(token: Avx512, trees: &Trees, model: &Model) -> Result<Option<Self>> {
        let width = model.leaf_width();
        let is_large = |tree| vectors_for(trees.nodes(tree).len()) == 0;
        if width > MOST_OUTPUTS || (width > 1 && (0..model.trees.len()).any(is_large)) {
            return Ok(None);
        }
        let count = model.trees.len() * width;
        let mut starts = memory::filled(count + 1, 0)?;
        for index in 0..count {
            starts[index + 1] = starts[index] + vectors_for(trees.nodes(index / width).len());
        }
        let mut vectors = memory::filled(starts[count], Mask::NONE)?;
        for index in 0..count {
            let (tree, table) = (
                index / width,
                &mut vectors[starts[index]..starts[index + 1]],
            );
            let per_byte = table.len() / 8;
            let groups = trees.values(tree).chunks(8).take(8 * table.len());
            for (group, mut values) in groups.enumerate() {
                let own: [f64; 8];
                if width > 1 {
                    let nodes = &trees.nodes(tree)[8 * group..];
                    let value =
                        |&node: &u32| model.trees[tree].values(node as usize)[index % width];
                    own = from_fn(|at| nodes.get(at).map_or(0.0, value));
                    values = &own;
                }
                let bits: [u64; 8] = from_fn(|at| values.get(at).map_or(0, |it| it.to_bits()));
                if per_byte == 0 {
                    table[group] = Mask(bits);
                    continue;
                }
                for (byte, table) in table.chunks_exact_mut(per_byte).enumerate() {
                    let bytes = bits.map(|bits| (bits >> (8 * byte)) as u8);
                    table[group / 8].0[group % 8] = u64::from_le_bytes(bytes);
                }
            }
        }
        Ok(Some(LeafTables {
            _token: token,
            vectors,
            starts,
            width,
        }))
    }

    /// Adds the leaves that were found in some small trees to the rows' sums of each output.
    pub fn add(&self, trees: &[usize], found: &[Shuffled<u8>], sums: &mut [Shuffled<f64>]) {
        for (output, sums) in sums.iter_mut().enumerate() {
            let mut tables = [&[][..]; TOGETHER];
            for (table, tree) in tables.iter_mut().zip(trees) {
                let index = tree * self.width + output;
                *table = &self.vectors[self.starts[index]..self.starts[index + 1]];
            }
            // SAFETY: the token. The types that are transmuted have the same size and alignment,
            // and any bits are valid for them.
            unsafe {
                add(
                    transmute::<&[&[Mask]], &[&[__m512i]]>(&tables),
                    transmute::<&[Shuffled<u8>], &[[__m512i; 8]]>(found),
                    transmute::<&mut Shuffled<f64>, &mut [[__m512d; 8]; 8]>(sums),
                );
            }
        }
    }
}

/// The sums of 64 rows stay in registers through all the trees.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
fn add(tables: &[&[__m512i]], found: &[[__m512i; 8]], sums: &mut [[__m512d; 8]; 8]) {
    for (part, sums) in sums.iter_mut().enumerate() {
        let mut held = *sums;
        for (table, leaves) in tables.iter().zip(found) {
            match table.len() {
                2 => add_doubles(table, leaves[part], &mut held),
                8 => add_bytes::<1>(table, leaves[part], &mut held),
                16 => add_bytes::<2>(table, leaves[part], &mut held),
                _ => add_bytes::<4>(table, leaves[part], &mut held),
            }
        }
        *sums = held;
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
fn add_doubles(table: &[__m512i], leaves: __m512i, sums: &mut [__m512d; 8]) {
    let (low, high) = (table[0], table[1]);
    let bytes = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0);
    for (part, sum) in sums.iter_mut().enumerate() {
        let bytes = _mm512_add_epi64(bytes, _mm512_set1_epi64(8 * part as i64));
        let values = _mm512_permutex2var_epi64(low, _mm512_permutexvar_epi8(bytes, leaves), high);
        *sum = _mm512_add_pd(*sum, _mm512_castsi512_pd(values));
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
fn add_bytes<const N: usize>(table: &[__m512i], leaves: __m512i, sums: &mut [__m512d; 8]) {
    let table = &table[..8 * N];
    // SAFETY: any 64 bytes are a vector.
    let order = unsafe { transmute::<[u8; 64], __m512i>(BEFORE_UNPACKING) };
    let leaves = _mm512_permutexvar_epi8(order, leaves);
    let pair = |at: usize| _mm512_permutex2var_epi8(table[at], leaves, table[at + 1]);
    let bytes: [__m512i; 8] = from_fn(|byte| match N {
        1 => _mm512_permutexvar_epi8(leaves, table[byte]),
        2 => pair(2 * byte),
        _ => _mm512_mask_mov_epi8(
            pair(4 * byte),
            _mm512_movepi8_mask(leaves),
            pair(4 * byte + 2),
        ),
    });
    for half in 0..2 {
        let words: [__m512i; 4] = from_fn(|word| match half {
            0 => _mm512_unpacklo_epi8(bytes[2 * word], bytes[2 * word + 1]),
            _ => _mm512_unpackhi_epi8(bytes[2 * word], bytes[2 * word + 1]),
        });
        for quarter in 0..2 {
            let [low, high] = from_fn(|part| match quarter {
                0 => _mm512_unpacklo_epi16(words[2 * part], words[2 * part + 1]),
                _ => _mm512_unpackhi_epi16(words[2 * part], words[2 * part + 1]),
            });
            let values = [
                _mm512_unpacklo_epi32(low, high),
                _mm512_unpackhi_epi32(low, high),
            ];
            for (sum, values) in sums[4 * half + 2 * quarter..].iter_mut().zip(values) {
                *sum = _mm512_add_pd(*sum, _mm512_castsi512_pd(values));
            }
        }
    }
}
