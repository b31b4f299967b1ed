//! The types of parameters that choose among a few things.

use crate::objective::{Loss, NdcgGain};

/// An enum whose variants are written as keywords.
pub(super) trait Keyword: Copy + 'static {
    /// Each variant with its spellings, the usual one first.
    const SPELLINGS: &'static [(Self, &'static [&'static str])];

    fn keyword(self) -> &'static str;
}

macro_rules! keywords {
    ($(#[$doc:meta])* $kind:ident {
        $($(#[$about:meta])* $variant:ident = $name:literal $(| $other:literal)*,)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($(#[$about])* $variant,)*
        }

        impl $kind {
            /// Its usual spelling in a parameter string.
            pub fn name(self) -> &'static str {
                match self {
                    $($kind::$variant => $name,)*
                }
            }
        }

        impl Keyword for $kind {
            const SPELLINGS: &'static [(Self, &'static [&'static str])] =
                &[$(($kind::$variant, &[$name $(, $other)*]),)*];

            fn keyword(self) -> &'static str {
                self.name()
            }
        }
    };
}

impl Keyword for Loss {
    const SPELLINGS: &'static [(Self, &'static [&'static str])] = Loss::SPELLINGS;

    fn keyword(self) -> &'static str {
        self.name()
    }
}

impl Keyword for NdcgGain {
    const SPELLINGS: &'static [(Self, &'static [&'static str])] = &[
        (NdcgGain::Auto, &["auto"]),
        (NdcgGain::Exponential, &["exponential"]),
        (NdcgGain::Linear, &["linear"]),
    ];

    fn keyword(self) -> &'static str {
        Self::SPELLINGS[self as usize].1[0]
    }
}

keywords! {
    /// Where boosting starts.
    Init {
        /// The constant with the least loss.
        Best = "none",
        /// A raw score of zero.
        Zero = "zero",
    }
}

keywords! {
    /// How the gain of a split is measured.
    Criterion {
        /// Friedman's: the tree fits the negative gradient. scikit-learn's `get_params` now gives
        /// its default as "deprecated".
        SquaredError = "squared_error" | "friedman_mse" | "mse" | "deprecated",
        /// Second-order gain.
        Newton = "newton",
    }
}

keywords! {
    /// How cuts are proposed.
    TreeMethod {
        /// Exact on small tables, and fast on the rest.
        Auto = "auto",
        /// Between every two neighbouring values.
        Exact = "exact",
        /// At the edges of bins.
        Hist = "hist",
        /// At some of those edges, judged on some of the rows.
        Fast = "fast",
    }
}

impl TreeMethod {
    /// `fast` uses the bins of `hist`.
    pub(crate) fn for_binning(self) -> Self {
        if self == TreeMethod::Fast {
            TreeMethod::Hist
        } else {
            self
        }
    }
}

keywords! {
    /// How a stage fits several outputs.
    MultiStrategy {
        /// Separate for classes, and shared otherwise.
        Auto = "auto",
        /// A tree for each output.
        Separate = "separate" | "one_output_per_tree",
        /// One tree, with a value for each output in each leaf.
        Shared = "shared" | "multi_output_tree",
    }
}

keywords! {
    /// Who chooses the parameters that the caller has not set.
    Preset {
        /// They keep their defaults.
        None = "none",
        /// They are chosen from the data.
        Auto = "auto",
        /// The same, for one small model.
        Compact = "compact",
    }
}

/// A number of rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Amount {
    /// This many.
    Count(usize),
    /// This share of the training rows, rounded up.
    Fraction(f64),
}

impl Amount {
    /// The number, among so many training rows. More than those is all the same.
    pub(crate) fn of(self, rows: usize) -> usize {
        match self {
            Amount::Count(count) => count.min(rows + 1),
            Amount::Fraction(fraction) => (fraction * rows as f64).ceil() as usize,
        }
    }
}

/// A number of features.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MaxFeatures {
    /// All of them.
    All,
    /// The square root of their number.
    Sqrt,
    /// The base-2 logarithm of their number.
    Log2,
    /// This many.
    Count(usize),
    /// This share, rounded down.
    Fraction(f64),
}
