//! Makes a node's split: partitions its rows and opens its two children.

use super::grower::Grower;
use super::state::{CHILD_KEYS, OpenNode, Siblings, TreeBuilder};
use crate::grow::histogram::GroupPlan;
use crate::grow::partition::Route;
use crate::grow::stats::subtract;
use crate::grow::tree::BinSplit;
use crate::threads::lock;
use crate::{Error, Result};

/// The fewest rows worth partitioning on more than one thread, if one is free and if none is.
const PARALLEL_ROWS: [usize; 2] = [1 << 13, 1 << 17];

impl<'r, const N: usize> TreeBuilder<'_, 'r, N> {
    /// Where a sample's copy holds a dense feature: its bytes, their stride, and the side of each value.
    fn sampled_bytes(&self, route: &Route) -> Option<(&[u8], usize, [u8; 256])> {
        self.plans.iter().find_map(|plan| {
            let GroupPlan::Dense(plan) = plan else {
                return None;
            };
            let ((place, codes), sides) = (
                plan.locate(route.feature, route.missing)?,
                route.sides_of_bytes(),
            );
            Some((
                plan.bytes.get(place..)?,
                plan.stride,
                codes.map(|code| sides[usize::from(code)]),
            ))
        })
    }

    /// Splits a node, which can expect about `threads` threads.
    pub fn apply_split<'l>(
        &self,
        node: OpenNode<'r, 'l, N>,
        threads: usize,
    ) -> Result<Siblings<'r, 'l, N>> {
        let Grower {
            workers,
            binned,
            rules,
            ..
        } = self.grower;
        let evaluator = self.evaluator(&node);
        let parallel = self.rows(&node) as usize >= PARALLEL_ROWS[usize::from(threads == 1)];
        let best = node
            .best
            .ok_or_else(|| Error::Internal("an open node has no split".into()))?;
        let feature = best.feature as usize;
        let (route, rule) = Route::new(
            best.feature,
            binned.mapper(best.feature),
            &best.cut,
            best.missing_left,
        )?;
        let totals = [best.left, subtract(node.total, best.left)];
        let swapped = evaluator.scales.rows(totals[0]) > evaluator.scales.rows(totals[1]);
        let is_last = node.depth + 1 == rules.max_depth;
        let bytes = self
            .origin
            .filter(|_| !is_last)
            .and_then(|_| self.sampled_bytes(&route));
        let split = |run: &'r mut [u32]| {
            let column = binned.column(best.feature);
            let sides = self.grower.partition_scratch.lend(
                || Ok(Default::default()),
                |scratch| match (self.origin, &bytes) {
                    (None, _) => route.split(column, run, scratch, |row| row),
                    // The leaves of a sample's tree are found from all rows afterwards.
                    _ if is_last => Ok([&mut [][..], &mut []]),
                    (_, Some((bytes, stride, sides))) => {
                        scratch.split_by_byte(run, bytes, *stride, sides)
                    }
                    (Some(origin), None) => {
                        route.split(column, run, scratch, |row| origin[row as usize])
                    }
                },
            )?;
            if !is_last {
                self.sides.mark(sides[0], (!swapped).into());
                self.sides.mark(sides[1], swapped.into());
            }
            Ok(sides)
        };
        let mut runs = match parallel && !(is_last && self.origin.is_some()) {
            true => workers.team.map(node.rows, split)?,
            false => node.rows.into_iter().map(split).collect::<Result<_>>()?,
        };

        let mut path = node.path;
        if let (Some(_), Err(place)) = (&rules.interactions, path.binary_search(&best.feature)) {
            path.insert(place, best.feature);
        }
        let mut bounds = [node.bounds; 2];
        if let Some(&sign) = rules.monotone.get(feature).filter(|&&sign| sign != 0) {
            let middle = evaluator
                .fit_cell(totals[0])
                .0
                .midpoint(evaluator.fit_cell(totals[1]).0);
            bounds[usize::from(sign < 0)].1 = middle;
            bounds[usize::from(sign > 0)].0 = middle;
        }
        let mut members = Vec::with_capacity(2);
        for side in 0..2 {
            let rows = runs
                .iter_mut()
                .map(|sides| std::mem::take(&mut sides[side]));
            let rows = rows.filter(|run| !run.is_empty()).collect();
            members.push(OpenNode {
                parent: node.id,
                depth: node.depth + 1,
                squares: node.squares,
                bounds: bounds[side],
                path: path.clone(),
                ..self.open(node.key.child(CHILD_KEYS[side]), totals[side], rows)?
            });
        }
        lock(&self.nodes)[node.id].split = Some(BinSplit {
            route,
            rule,
            gain: self.inputs.gain_by_weight(node.gain),
            children: [members[0].id, members[1].id],
        });
        if swapped {
            members.reverse();
        }
        Ok(Siblings {
            members,
            inherited: node.cache,
            built: Vec::new(),
        })
    }
}
