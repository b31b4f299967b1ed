//! Statistics over rows that do not depend on the order of the rows, or on how threads and
//! machines share them out.

mod cluster;
mod fixed;
mod select;
mod sum;

pub use cluster::Cluster;
pub use fixed::{Scale, largest_magnitude, row_bits, term_bits};
pub use select::{Pile, select};
pub use sum::Sum;

use crate::threads::Team;

/// Who shares a computation: this process's threads, and any other processes.
#[derive(Clone, Copy)]
pub struct Workers<'a> {
    /// The threads of this process.
    pub team: &'a Team<'a>,
    /// The processes, each with its own rows.
    pub cluster: &'a Cluster<'a>,
}

impl<'a> Workers<'a> {
    /// One process's threads.
    pub fn local(team: &'a Team<'a>) -> Self {
        Workers {
            team,
            cluster: &Cluster::ALONE,
        }
    }

    /// Enters the pool once for a run of parallel steps. Work that talks to other processes
    /// stays on the caller's thread instead, where callbacks must run.
    #[inline(always)]
    pub fn run<R: Send>(&self, work: impl FnOnce() -> crate::Result<R> + Send) -> crate::Result<R> {
        if self.cluster.is_alone() {
            self.team.run(work)
        } else {
            work()
        }
    }
}
