//! Searches siblings together, group by group, since each group's work for one serves the other.

use super::grower::Grower;
use super::state::{FEATURE_KEY, NodeCache, OpenNode, Siblings, TreeBuilder};
use crate::binning::Slot;
use crate::grow::histogram::compact::CompactHistogram;
use crate::grow::histogram::sorted::{self, List};
use crate::grow::histogram::{self, Bins, Codes, DensePlan, GroupPlan, Histogram};
use crate::grow::split::features::FeatureDraw;
use crate::grow::split::{Candidate, SplitSearch, better};
use crate::grow::stats::subtract;
use crate::{Result, memory};

/// For each sibling, what it keeps of a group and its best split there.
type Outcome<'l, const N: usize> = [(NodeCache<'l, N>, Option<Candidate<N>>); 2];

impl<'r, const N: usize> TreeBuilder<'_, 'r, N> {
    /// Finds each member's best split, and closes the members that stay leaves.
    pub fn search<'l>(
        &self,
        pairs: Vec<Siblings<'r, 'l, N>>,
        threads: usize,
    ) -> Result<Vec<OpenNode<'r, 'l, N>>> {
        let workers = self.grower.workers;
        let any_searched = |siblings: &Siblings<'_, '_, N>| {
            siblings.members.iter().any(|node| self.is_searched(node))
        };
        let (mut pairs, done): (Vec<_>, Vec<_>) = pairs.into_iter().partition(any_searched);
        for mut siblings in done {
            self.release(&mut siblings.inherited);
            siblings
                .members
                .into_iter()
                .for_each(|node| self.close(node));
        }
        let threads = threads.div_ceil(self.grower.binned.groups().len().div_ceil(3).max(1));
        self.split_squares(&mut pairs)?;
        if !workers.cluster.is_alone() {
            self.build_across_processes(&mut pairs, threads)?;
        }
        let searched = workers
            .team
            .map(pairs, |siblings| self.search_siblings(siblings, threads))?;
        self.accept_splits(searched.into_iter().flatten().collect())
    }

    /// The histograms that must be built from rows: the smaller sibling's if the parent's is at
    /// hand, and otherwise each that will be searched.
    pub fn build(
        &self,
        plan: &GroupPlan<'_>,
        members: &[OpenNode<'_, '_, N>],
        inherited: &NodeCache<'_, N>,
        threads: usize,
    ) -> Result<[Option<Histogram<N>>; 2]> {
        let mut built = [None, None];
        for (index, node) in members.iter().enumerate() {
            let needed = match inherited {
                NodeCache::Nothing => self.is_searched(node) && plan.cells() > 0,
                NodeCache::Histogram(_) | NodeCache::CompactHistogram(_) => index == 0,
                NodeCache::Lists(_) => false,
            };
            let Grower {
                workers, builder, ..
            } = self.grower;
            let build =
                || builder.build(workers.team, plan, self.inputs.stats, &node.rows, threads);
            built[index] = needed.then(build).transpose()?;
        }
        Ok(built)
    }

    fn search_siblings<'l>(
        &self,
        siblings: Siblings<'r, 'l, N>,
        threads: usize,
    ) -> Result<Vec<OpenNode<'r, 'l, N>>> {
        let Grower {
            workers,
            binned,
            rules,
            ..
        } = self.grower;
        let Siblings {
            mut members,
            inherited,
            built,
        } = siblings;
        let noise = self.inputs.squares.value() / self.inputs.scales.sums(self.inputs.total).1;
        let search_of = |node: &OpenNode<'_, '_, N>| {
            Ok(SplitSearch {
                evaluator: self.evaluator(node),
                choice: FeatureDraw::new(
                    rules,
                    node.key.child(FEATURE_KEY),
                    binned.features(),
                    self.features.as_deref(),
                    &node.path,
                )?,
                binned,
                rules,
                tree_noise: noise,
                noise: self.noise(node),
                realised_gain: self.inputs.realised_gain,
                noise_loss: self.inputs.scales.real_gain(noise) / self.inputs.weight,
            })
        };
        let search = |index| {
            members
                .get(index)
                .filter(|node| self.is_searched(node))
                .map(search_of)
                .transpose()
        };
        let searches = [search(0)?, search(1)?];
        let keep = members[0].depth + 1 < rules.max_depth;
        let mut built = built.into_iter();
        let groups = self
            .plans
            .iter()
            .zip(inherited)
            .map(|(group, cache)| (group, cache, built.next()));
        let outcomes = workers.team.map(groups, |(group, cache, built)| {
            if let NodeCache::Lists(lists) = cache {
                return self.search_lists(lists, members.len(), &searches);
            }
            let built = built.map_or_else(|| self.build(group, &members, &cache, threads), Ok)?;
            let mut outcome = match group {
                GroupPlan::Dense(plan) => self.search_dense(plan, cache, built, &searches)?,
                GroupPlan::Sparse(plan) => {
                    self.search_sparse(plan.slots, cache, built, &searches)?
                }
                GroupPlan::None => Outcome::default(),
            };
            if !keep {
                outcome
                    .iter_mut()
                    .for_each(|(cache, _)| self.discard(cache));
            }
            Ok(outcome)
        })?;
        for outcome in outcomes {
            for (node, (cache, best)) in members.iter_mut().zip(outcome) {
                node.cache.push(cache);
                node.best = better(node.best.take(), best);
            }
        }
        members.reverse();
        Ok(members)
    }

    fn search_dense<'l>(
        &self,
        plan: &DensePlan<'_>,
        inherited: NodeCache<'l, N>,
        mut built: [Option<Histogram<N>>; 2],
        searches: &[Option<SplitSearch<'_, N>>; 2],
    ) -> Result<Outcome<'l, N>> {
        if let (NodeCache::Histogram(mut parent), Some(smaller)) = (inherited, &built[0]) {
            let cells = plan.slots.last().map_or(0, |slot| slot.cells.end);
            histogram::combine(&mut parent.cells[..cells], &smaller.cells, subtract);
            built[1] = Some(parent);
        }
        let mut outcome = Outcome::default();
        for ((histogram, search), (cache, best)) in
            built.into_iter().zip(searches).zip(&mut outcome)
        {
            if let (Some(histogram), Some(search)) = (&histogram, search) {
                for slot in &plan.slots {
                    let Some(standing) = search.contends(slot.feature, best) else {
                        continue;
                    };
                    let bins = Bins {
                        cumulative: &histogram.cells[slot.cells.start..],
                        len: slot.cells.len() - 1,
                        codes: slot.shift.map_or(Codes::All, Codes::Coarse),
                    };
                    search.consider(slot.feature, standing, bins, best)?;
                }
            }
            *cache = histogram.map_or(NodeCache::Nothing, NodeCache::Histogram);
        }
        Ok(outcome)
    }

    fn search_sparse<'l>(
        &self,
        slots: &[Slot],
        inherited: NodeCache<'l, N>,
        built: [Option<Histogram<N>>; 2],
        searches: &[Option<SplitSearch<'_, N>>; 2],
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
                *compact = Some(CompactHistogram::take(&mut histogram, slots)?);
                builder.recycle_sparse(histogram);
            }
        }
        let mut outcome = Outcome::default();
        compact_scratch.lend(
            || Ok(Default::default()),
            |scratch| {
                if let (NodeCache::CompactHistogram(mut parent), Some(smaller)) =
                    (inherited, &compacts[0])
                {
                    parent.subtract(smaller, scratch)?;
                    compacts[1] = Some(parent);
                }
                for ((compact, search), (cache, best)) in
                    compacts.into_iter().zip(searches).zip(&mut outcome)
                {
                    let (Some(mut compact), Some(search)) = (compact, search) else {
                        continue;
                    };
                    let mut spans = memory::with_capacity(compact.spans.len())?;
                    for span in std::mem::take(&mut compact.spans) {
                        let slot = &slots[span.slot];
                        if let Some(standing) = search.contends(slot.feature, best) {
                            let (bins, stored) =
                                compact.bins(&span, slot, search.evaluator.total, scratch)?;
                            // One side of any split holds only stored entries, here and further down.
                            if search.evaluator.scales.rows(stored) < rules.min_rows_leaf {
                                continue;
                            }
                            search.consider(slot.feature, standing, bins, best)?;
                        }
                        spans.push(span);
                    }
                    compact.spans = spans;
                    *cache = NodeCache::CompactHistogram(compact);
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
        searches: &[Option<SplitSearch<'_, N>>; 2],
    ) -> Result<Outcome<'l, N>> {
        let binned = self.grower.binned;
        let mut kept = [
            memory::with_capacity(lists.len())?,
            memory::with_capacity(lists.len())?,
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
                            let missing = binned.mapper(feature).bins() as u32;
                            let bins = scratch.bins(list, self.inputs.stats, missing)?;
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
                NodeCache::Lists(std::mem::take(&mut kept[index])),
                best[index].take(),
            )
        }))
    }
}
