//! Sums histograms across the processes of a distributed fit.

use super::Grower;
use super::cell::Cell;
use super::growth::{Family, Growth};
use crate::{Error, Result, memory};

impl<const N: usize> Growth<'_, '_, N> {
    /// Builds a whole batch's histograms and sums them in one exchange. Processes may pack their
    /// features differently, so the message is in order of feature.
    pub fn build_across_processes(
        &self,
        families: &mut [Family<'_, '_, N>],
        threads: usize,
    ) -> Result<()> {
        let Grower {
            workers, binned, ..
        } = self.grower;
        workers.team.for_each(families.iter_mut(), |family| {
            let parts = self.parts().zip(&family.inherited);
            family.built = workers.team.map(parts, |(part, held)| {
                self.build(part, &family.members, held, threads)
            })?;
            Ok(())
        })?;
        let parts = binned.parts.iter().enumerate();
        let mut slots: Vec<_> = parts
            .flat_map(|(index, part)| part.slots().iter().map(move |slot| (index, slot)))
            .collect();
        if let Some(features) = &self.features {
            // The tree never reads the cells of other features.
            slots.retain(|(_, slot)| features.binary_search(&slot.feature).is_ok());
        }
        slots.sort_unstable_by_key(|(_, slot)| slot.feature);
        let mut each_slot = |visit: &mut dyn FnMut(&mut [Cell<N>]) -> Result<()>| {
            for family in families.iter_mut() {
                for (part, slot) in &slots {
                    let mut built = family.built[*part].iter_mut().flatten();
                    built.try_for_each(|histogram| visit(&mut histogram.cells[slot.cells()]))?;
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
