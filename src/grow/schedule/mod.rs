//! Takes each node through histograms, split search and partition.

mod accept;
mod apply;
mod exchange;
mod grower;
mod noise;
mod order;
mod siblings;
mod state;

pub use grower::Grower;
