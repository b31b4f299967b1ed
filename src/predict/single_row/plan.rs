//! Which trees go side by side in groups, and which are walked.

use super::bytes::Numbering;
use super::group::{Form, Group, LANES, lookup_cycles};
use super::{SingleRow, WINDOW, Window};
use crate::predict::conditions::Condition;
use crate::predict::flat::{FlatModel, FlatTree};
use crate::predict::walk::Walker;
use crate::{Result, memory};
use fearless_simd::Level;

struct Planner<'a> {
    flat: &'a FlatModel<'a>,
    walker: &'a Walker,
    /// None if no group may be made.
    numbering: Option<Numbering<'a>>,
    /// The cost of handing each tree of a group a byte of the row.
    lookup: usize,
    /// What walking costs, as a multiple of its true cost.
    reluctance: usize,
    /// For each column's sets, the last try at a group that met them.
    met: Vec<Vec<usize>>,
    tries: usize,
    scratch: Vec<usize>,
    plan: SingleRow,
}

impl SingleRow {
    /// Each window's trees are sorted by size, since a model may interleave several kinds. With a
    /// `reluctance` to walk of 0 it makes no group, and with 1 those that pay.
    pub fn new(
        flat: &FlatModel<'_>,
        walker: &Walker,
        level: Level,
        reluctance: usize,
    ) -> Result<Self> {
        let numbering = Numbering::new(flat).filter(|_| reluctance > 0);
        let ranks = numbering.as_ref().map_or(0, |it| it.ranks);
        let has_sets = flat.sets.iter().any(|sets| !sets.is_empty());
        let lookup = lookup_cycles(level, ranks + 64 * usize::from(has_sets));
        let met = flat.sets.iter().map(|sets| memory::filled(sets.len(), 0));
        let mut planner = Planner {
            flat,
            walker,
            numbering: numbering.filter(|_| lookup.is_some()),
            lookup: lookup.unwrap_or(0),
            reluctance,
            met: memory::try_collect(met)?,
            tries: 0,
            scratch: memory::filled(flat.most_nodes, 0)?,
            plan: SingleRow::default(),
        };
        for first in (0..walker.roots.len()).step_by(WINDOW) {
            planner.push_window(first)?;
        }
        let mut plan = planner.plan;
        if let Some(numbering) = planner.numbering.filter(|_| plan.has_groups) {
            plan.cycles += 100 + 5 * ranks;
            if plan.cycles > walker.cycles.saturating_mul(reluctance) {
                return SingleRow::new(flat, walker, level, 0);
            }
            plan.bytes = numbering.finish()?;
        }
        Ok(plan)
    }
}

impl Planner<'_> {
    fn push_window(&mut self, first: usize) -> Result<()> {
        let (flat, count) = (self.flat, WINDOW.min(self.walker.roots.len() - first));
        // A tree's cost, and in the low bits its place.
        let mut sorted = Vec::from_iter((0..count).map(|place| {
            let tree = flat.by_output(first + place);
            let form = Form::cheapest(tree.depth, tree.leaves.len(), self.lookup);
            let cycles = form.map_or(1 << 20, |form| form.cycles(self.lookup));
            (cycles * WINDOW + place) as u64
        }));
        sorted.sort_unstable();
        let places = Vec::from_iter(sorted.iter().map(|&key| key as usize % WINDOW));
        let trees = Vec::from_iter(places.iter().map(|&place| flat.by_output(first + place)));
        let (mut groups, mut grouped, mut walked) = (Vec::new(), Vec::new(), Vec::new());
        let mut next = 0;
        while next < count {
            let (taken, group) = self.take(&trees[next..count.min(next + LANES)])?;
            let list = if group.is_some() {
                &mut grouped
            } else {
                &mut walked
            };
            list.extend_from_slice(&places[next..next + taken]);
            groups.extend(group);
            next += taken;
        }
        let mut slots = vec![0; count];
        for (&place, slot) in grouped.iter().chain(&walked).zip(0..) {
            slots[place] = slot;
        }
        let walked = walked.iter().map(|place| self.walker.roots[first + place]);
        let window = Window {
            groups,
            walked: memory::collect(walked)?,
            highest: Vec::from_iter(
                slots
                    .chunks(LANES)
                    .flat_map(|run| run.iter().copied().max()),
            ),
            slots,
        };
        memory::push(&mut self.plan.windows, window)
    }

    /// Makes a group of as many of the first trees as saves most, or else has some of them walked.
    fn take(&mut self, trees: &[FlatTree<'_>]) -> Result<(usize, Option<Group>)> {
        self.tries += 1;
        // The first tree to be walked also pays for the row's keys.
        let keys = self.walker.keys.cycles() * usize::from(!self.plan.walks);
        let (mut depth, mut leaves, mut walking) = (0, 0, keys);
        let (mut sets, mut best, mut most_saved, mut tried) = (Vec::new(), None, 0, 0);
        for tree in trees {
            let Some(numbering) = &self.numbering else {
                break;
            };
            (depth, leaves) = (tree.depth.max(depth), tree.leaves.len().max(leaves));
            let Some(form) = Form::cheapest(depth, leaves, self.lookup) else {
                break;
            };
            let conditions = tree.splits().map(|split| split.condition);
            for set in conditions.filter(Condition::is_set) {
                let met = &mut self.met[set.column as usize][set.index as usize];
                if std::mem::replace(met, self.tries) != self.tries {
                    memory::push(&mut sets, set)?;
                }
            }
            if sets.len() > numbering.room() {
                break;
            }
            (tried, walking) = (tried + 1, walking + self.walker.tree_cycles(*tree));
            let cycles = form.cycles(self.lookup) + 3 * tried + sets.len() / 16;
            let saved = (walking.saturating_mul(self.reluctance)).saturating_sub(cycles);
            if saved > most_saved {
                (most_saved, best) = (saved, Some((tried, form, sets.len(), cycles)));
            }
        }
        let (Some((taken, form, used, cycles)), Some(numbering)) = (best, &mut self.numbering)
        else {
            let walked = trees[..tried.max(1)].iter();
            self.plan.cycles += walked.fold(keys, |sum, it| sum + self.walker.tree_cycles(*it));
            self.plan.walks = true;
            return Ok((tried.max(1), None));
        };
        let sets = &mut sets[..used];
        sets.sort_unstable();
        let words = numbering.place(sets)?;
        let test = |split| numbering.test(split, sets);
        let group = Group::new(form, &trees[..taken], test, words, &mut self.scratch)?;
        self.plan.cycles += cycles;
        self.plan.has_groups = true;
        Ok((taken, Some(group)))
    }
}
