//! Searches siblings together, part by part, since each part's work for one serves the other.

use super::Grower;
use super::cell::{Cell, subtract};
use super::features::Choice;
use super::growth::{FEATURE_KEY, Family, Growth, Held, Open};
use super::histogram::{self, Histogram};
use super::search::{Bins, Candidate, Search, better};
use super::sorted::{self, List};
use crate::binning::Part;
use crate::{Error, Result, memory};

/// For each member of a family, what it keeps of a part and its best split there.
type Outcome<'l, const N: usize> = [(Held<'l, N>, Option<Candidate<N>>); 2];

impl<'r, const N: usize> Growth<'_, 'r, N> {
    /// Finds each member's best split, and closes the members that stay leaves.
    pub fn search<'l>(
        &self,
        families: Vec<Family<'r, 'l, N>>,
        threads: usize,
    ) -> Result<Vec<Open<'r, 'l, N>>> {
        let workers = self.grower.workers;
        let any_searched =
            |family: &Family<'_, '_, N>| family.members.iter().any(|node| self.is_searched(node));
        let (mut families, done): (Vec<_>, Vec<_>) = families.into_iter().partition(any_searched);
        for mut family in done {
            self.release(&mut family.inherited);
            family.members.into_iter().for_each(|node| self.close(node));
        }
        let threads = threads.div_ceil(self.grower.binned.parts.len().div_ceil(3).max(1));
        if !workers.cluster.is_alone() {
            self.build_across_processes(&mut families, threads)?;
        }
        let searched = workers
            .team
            .map(families, |family| self.search_family(family, threads))?;
        self.settle(searched.into_iter().flatten().collect())
    }

    /// The histograms that must be built from rows: the smaller sibling's if the parent's is at
    /// hand, and otherwise each that will be searched.
    fn build(
        &self,
        part: &Part,
        members: &[Open<'_, '_, N>],
        inherited: &Held<'_, N>,
        threads: usize,
    ) -> Result<[Option<Histogram<N>>; 2]> {
        let mut built = [None, None];
        for (index, node) in members.iter().enumerate() {
            let needed = match inherited {
                Held::Nothing => self.is_searched(node),
                Held::Histogram(_) => index == 0,
                Held::Lists(_) => false,
            };
            let Grower {
                workers, builder, ..
            } = self.grower;
            let build = || builder.build(workers.team, part, self.seed.cells, &node.rows, threads);
            built[index] = needed.then(build).transpose()?;
        }
        Ok(built)
    }

    /// Builds a whole batch's histograms and sums them in one exchange. Processes may pack their
    /// features differently, so the message is in order of feature.
    fn build_across_processes(
        &self,
        families: &mut [Family<'_, '_, N>],
        threads: usize,
    ) -> Result<()> {
        let Grower {
            workers, binned, ..
        } = self.grower;
        workers.team.for_each(families.iter_mut(), |family| {
            let parts = binned.parts.iter().zip(&family.inherited);
            family.built = workers.team.map(parts, |(part, held)| {
                self.build(part, &family.members, held, threads)
            })?;
            Ok(())
        })?;
        let parts = binned.parts.iter().enumerate();
        let mut slots: Vec<_> = parts
            .flat_map(|(index, part)| part.slots().iter().map(move |slot| (index, slot)))
            .collect();
        slots.sort_unstable_by_key(|(_, slot)| slot.feature);
        let mut each_slot = |visit: &mut dyn FnMut(&mut [Cell<N>]) -> Result<()>| {
            for family in families.iter_mut() {
                for (part, slot) in &slots {
                    let mut built = family.built[*part].iter_mut().flatten();
                    built.try_for_each(|histogram| visit(&mut histogram[slot.cells()]))?;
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

    fn search_family<'l>(
        &self,
        family: Family<'r, 'l, N>,
        threads: usize,
    ) -> Result<Vec<Open<'r, 'l, N>>> {
        let Grower {
            workers,
            binned,
            rules,
            ..
        } = self.grower;
        let Family {
            mut members,
            inherited,
            built,
        } = family;
        let search_of = |node: &Open<'_, '_, N>| Search {
            judge: self.judge(node),
            choice: Choice::new(
                rules,
                node.key.child(FEATURE_KEY),
                binned.binners.len(),
                self.features.as_deref(),
                &node.path,
            ),
            binners: &binned.binners,
            rules,
            noise: self.seed.squares / self.seed.units.sums(self.seed.total).1,
        };
        let searches = [0, 1].map(|index| {
            members
                .get(index)
                .filter(|node| self.is_searched(node))
                .map(search_of)
        });
        let keep = members[0].depth + 1 < rules.max_depth;
        let mut built = built.into_iter();
        let parts = binned
            .parts
            .iter()
            .zip(inherited)
            .map(|(part, held)| (part, held, built.next()));
        let outcomes = workers
            .team
            .map(parts, |(part, held, built)| match (held, built) {
                (Held::Lists(lists), _) => self.search_lists(lists, members.len(), &searches),
                (held, Some(built)) => self.search_histograms(part, held, built, &searches, keep),
                (held, None) => {
                    let built = self.build(part, &members, &held, threads)?;
                    self.search_histograms(part, held, built, &searches, keep)
                }
            })?;
        for outcome in outcomes {
            for (node, (held, best)) in members.iter_mut().zip(outcome) {
                node.held.push(held);
                node.best = better(node.best.take(), best);
            }
        }
        members.reverse();
        Ok(members)
    }

    fn search_histograms<'l>(
        &self,
        part: &Part,
        inherited: Held<'l, N>,
        mut built: [Option<Histogram<N>>; 2],
        searches: &[Option<Search<'_, N>>; 2],
        keep: bool,
    ) -> Result<Outcome<'l, N>> {
        if let (Held::Histogram(mut parent), Some(smaller)) = (inherited, &built[0]) {
            histogram::combine(&mut parent, &smaller[..part.cells()], subtract);
            built[1] = Some(parent);
        }
        let mut outcome = Outcome::default();
        for ((histogram, search), (held, best)) in built.into_iter().zip(searches).zip(&mut outcome)
        {
            let Some(histogram) = histogram else { continue };
            for (search, slot) in search
                .iter()
                .flat_map(|search| part.slots().iter().map(move |slot| (search, slot)))
            {
                let cumulative = &histogram[slot.cells().start..];
                // Sparse features often have all of a node's rows at zero.
                let is_constant =
                    slot.usual == Some(0) && cumulative[0][1] == search.judge.total[1];
                if let Some(standing) = search.contends(slot.feature, best).filter(|_| !is_constant)
                {
                    let bins = Bins {
                        cumulative,
                        len: slot.cells().len() - 1,
                        codes: None,
                    };
                    search.consider(slot.feature, standing, bins, best)?;
                }
            }
            match keep {
                true => *held = Held::Histogram(histogram),
                false => self.grower.builder.recycle(part, histogram),
            }
        }
        Ok(outcome)
    }

    fn search_lists<'l>(
        &self,
        lists: Vec<List<'l>>,
        members: usize,
        searches: &[Option<Search<'_, N>>; 2],
    ) -> Result<Outcome<'l, N>> {
        let binned = self.grower.binned;
        let mut kept = [
            Vec::with_capacity(lists.len()),
            Vec::with_capacity(lists.len()),
        ];
        let mut best = [None, None];
        // One side of any split lies wholly within the list.
        let fewest = self.grower.rules.min_rows_leaf as usize;
        self.grower.list_scratch.lend(
            || Ok(sorted::Scratch::default()),
            |scratch| {
                for (feature, list) in lists {
                    let shares = if members == 2 {
                        scratch.partition(list, self.sides)?
                    } else {
                        [list, &mut []]
                    };
                    for (index, list) in shares.into_iter().enumerate() {
                        let Some(search) =
                            searches[index].as_ref().filter(|_| list.len() >= fewest)
                        else {
                            continue;
                        };
                        if let Some(standing) = search.contends(feature, &best[index]) {
                            let usual = binned.train[feature as usize].usual();
                            let missing = binned.binners[feature as usize].bins() as u32;
                            let bins = scratch.bins(
                                list,
                                self.seed.cells,
                                search.judge.total,
                                usual,
                                missing,
                            )?;
                            search.consider(feature, standing, bins, &mut best[index])?;
                        }
                        kept[index].push((feature, list));
                    }
                }
                Ok(())
            },
        )?;
        Ok([0, 1].map(|index| {
            (
                Held::Lists(std::mem::take(&mut kept[index])),
                best[index].take(),
            )
        }))
    }
}
