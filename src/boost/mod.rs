//! Friedman's stage loop: gradients, sample, grow, set leaves, update scores, stop.

mod agree;
mod booster;
mod curves;
mod derived;
mod finish;
mod hold_out;
mod job;
mod labels;
mod leaf_rows;
mod monotone;
mod output_scales;
mod prepare;
mod quantize;
mod recorder;
mod replay;
mod resolution;
mod run;
mod sampling;
mod shared_bins;
mod shared_sums;
mod sketch;
mod stopping;
#[cfg(test)]
mod tests;
mod tree;
mod tree_params;
mod update;

pub use job::Job;
pub use run::fit;
pub(crate) use {
    booster::Booster,
    curves::{ScoredRows, add_curves},
    labels::class_weighted,
    prepare::Prepared,
    recorder::Recorder,
    run::{run, run_recorded},
    shared_bins::SharedBins,
    stopping::Stopping,
};
