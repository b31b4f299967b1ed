//! Searches siblings together, part by part, since each part's work for one serves the other.

use super::Grower;
use super::cell::subtract;
use super::compact::Compact;
use super::features::Choice;
use super::growth::{FEATURE_KEY, Family, Growth, Held, Open};
use super::histogram::{self, Histogram};
use super::search::{Bins, Candidate, Codes, Search, better};
use super::sorted::{self, List};
use crate::Result;
use crate::binning::{BytePanel, ByteSet, Part};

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
        self.part_squares(&mut families)?;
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
    pub fn build(
        &self,
        (part, wanted): (&Part, ByteSet),
        members: &[Open<'_, '_, N>],
        inherited: &Held<'_, N>,
        threads: usize,
    ) -> Result<[Option<Histogram<N>>; 2]> {
        let mut built = [None, None];
        for (index, node) in members.iter().enumerate() {
            let needed = match inherited {
                Held::Nothing => self.is_searched(node),
                Held::Histogram(_) | Held::Compact(_) => index == 0,
                Held::Lists(_) => false,
            };
            let Grower {
                workers, builder, ..
            } = self.grower;
            let build = || {
                builder.build(
                    workers.team,
                    part,
                    wanted,
                    self.seed.cells,
                    &node.rows,
                    threads,
                )
            };
            built[index] = needed.then(build).transpose()?;
        }
        Ok(built)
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
        let noise = self.seed.squares.value() / self.seed.units.sums(self.seed.total).1;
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
            tree_noise: noise,
            noise: self.noise(node),
            fitted: self.seed.fitted,
            noise_loss: self.seed.units.real_gain(noise) / self.seed.weight,
        };
        let searches = [0, 1].map(|index| {
            members
                .get(index)
                .filter(|node| self.is_searched(node))
                .map(search_of)
        });
        let keep = members[0].depth + 1 < rules.max_depth;
        let mut built = built.into_iter();
        let parts = self
            .parts()
            .zip(inherited)
            .map(|(part, held)| (part, held, built.next()));
        let outcomes = workers.team.map(parts, |(part, held, built)| {
            if let Held::Lists(lists) = held {
                return self.search_lists(lists, members.len(), &searches);
            }
            let built = built.map_or_else(|| self.build(part, &members, &held, threads), Ok)?;
            let mut outcome = match part {
                (Part::Bytes(panel), wanted) => {
                    self.search_bytes(panel, wanted, held, built, &searches)?
                }
                (part, _) => self.search_sparse(part, held, built, &searches)?,
            };
            if !keep {
                outcome.iter_mut().for_each(|(held, _)| self.discard(held));
            }
            Ok(outcome)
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

    fn search_bytes<'l>(
        &self,
        panel: &BytePanel,
        wanted: ByteSet,
        inherited: Held<'l, N>,
        mut built: [Option<Histogram<N>>; 2],
        searches: &[Option<Search<'_, N>>; 2],
    ) -> Result<Outcome<'l, N>> {
        if let (Held::Histogram(mut parent), Some(smaller)) = (inherited, &built[0]) {
            for cells in panel.cells_of(wanted) {
                histogram::combine(
                    &mut parent.cells[cells.clone()],
                    &smaller.cells[cells],
                    subtract,
                );
            }
            built[1] = Some(parent);
        }
        let mut outcome = Outcome::default();
        for ((histogram, search), (held, best)) in built.into_iter().zip(searches).zip(&mut outcome)
        {
            if let (Some(histogram), Some(search)) = (&histogram, search) {
                for slot in panel.slots_of(wanted) {
                    let Some(standing) = search.contends(slot.feature, best) else {
                        continue;
                    };
                    let bins = Bins {
                        cumulative: &histogram.cells[slot.cells().start..],
                        len: slot.cells().len() - 1,
                        codes: Codes::All,
                    };
                    search.consider(slot.feature, standing, bins, best)?;
                }
            }
            *held = histogram.map_or(Held::Nothing, Held::Histogram);
        }
        Ok(outcome)
    }

    fn search_sparse<'l>(
        &self,
        part: &Part,
        inherited: Held<'l, N>,
        built: [Option<Histogram<N>>; 2],
        searches: &[Option<Search<'_, N>>; 2],
    ) -> Result<Outcome<'l, N>> {
        let Grower {
            builder,
            rules,
            compact_scratch,
            ..
        } = self.grower;
        let mut compacts = [None, None];
        for (compact, histogram) in compacts.iter_mut().zip(built) {
            if let Some(mut histogram) = histogram {
                *compact = Some(Compact::take(&mut histogram, part.slots())?);
                builder.recycle(part, histogram);
            }
        }
        let mut outcome = Outcome::default();
        compact_scratch.lend(
            || Ok(Default::default()),
            |scratch| {
                if let (Held::Compact(mut parent), Some(smaller)) = (inherited, &compacts[0]) {
                    parent.subtract(smaller, scratch)?;
                    compacts[1] = Some(parent);
                }
                for ((compact, search), (held, best)) in
                    compacts.into_iter().zip(searches).zip(&mut outcome)
                {
                    let (Some(mut compact), Some(search)) = (compact, search) else {
                        continue;
                    };
                    let mut spans = Vec::with_capacity(compact.spans.len());
                    for span in std::mem::take(&mut compact.spans) {
                        let slot = &part.slots()[span.slot];
                        if let Some(standing) = search.contends(slot.feature, best) {
                            let (bins, stored) =
                                compact.bins(&span, slot, search.judge.total, scratch)?;
                            // One side of any split holds only stored entries, here and further down.
                            if search.judge.units.rows(stored) < rules.min_rows_leaf {
                                continue;
                            }
                            search.consider(slot.feature, standing, bins, best)?;
                        }
                        spans.push(span);
                    }
                    compact.spans = spans;
                    *held = Held::Compact(compact);
                }
                Ok(())
            },
        )?;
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
                        let Some(search) = searches[index].as_ref() else {
                            continue;
                        };
                        if let Some(standing) = search.contends(feature, &best[index]) {
                            let missing = binned.binners[feature as usize].bins() as u32;
                            let bins = scratch.bins(list, self.seed.cells, missing)?;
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
