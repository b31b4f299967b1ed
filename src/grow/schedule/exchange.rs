//! Sums histograms across the processes of a distributed fit.

use super::state::{Siblings, TreeBuilder};
use crate::grow::stats::GradStats;
use crate::{Error, Result, memory};

impl<const N: usize> TreeBuilder<'_, '_, N> {
    /// Builds a whole batch's histograms and sums them in one exchange. Processes may pack their
    /// features differently, so the message is in order of feature.
    pub fn build_across_processes(
        &self,
        pairs: &mut [Siblings<'_, '_, N>],
        threads: usize,
    ) -> Result<()> {
        let workers = self.grower.workers;
        workers.team.for_each(pairs.iter_mut(), |siblings| {
            let groups = self.plans.iter().zip(&siblings.inherited);
            siblings.built = workers.team.map(groups, |(group, cache)| {
                self.build(group, &siblings.members, cache, threads)
            })?;
            Ok(())
        })?;
        let mut slots = Vec::new();
        for (index, plan) in self.plans.iter().enumerate() {
            memory::extend(
                &mut slots,
                plan.slots()?.into_iter().map(|slot| (index, slot)),
            )?;
        }
        slots.sort_unstable_by_key(|(_, slot)| slot.0);
        let mut each_slot = |visit: &mut dyn FnMut(&mut [GradStats<N>]) -> Result<()>| {
            for siblings in pairs.iter_mut() {
                for (group, slot) in &slots {
                    let mut built = siblings.built[*group].iter_mut().flatten();
                    built.try_for_each(|histogram| visit(&mut histogram.cells[slot.1.clone()]))?;
                }
            }
            Ok::<(), Error>(())
        };
        self.grower.message.lend(
            || Ok(Vec::new()),
            |message| {
                message.clear();
                each_slot(&mut |cells| {
                    memory::reserve(message, cells.len()).map(|()| message.extend_from_slice(cells))
                })?;
                workers.cluster.sum(message.as_flattened_mut())?;
                let mut rest = &message[..];
                each_slot(&mut |cells| {
                    cells.copy_from_slice(rest.split_off(..cells.len()).unwrap_or_default());
                    Ok(())
                })
            },
        )
    }
}
