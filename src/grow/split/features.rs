//! Which features a node may split on, and in what order of preference.

use crate::grow::inputs::TreeParams;
use crate::params::Interactions;
use crate::random::Key;
use crate::{Result, memory};
use std::borrow::Cow;

/// The features open to one node.
pub struct FeatureDraw<'a> {
    key: Key,
    /// The features allowed, ascending, or `None` for all.
    allowed: Option<Cow<'a, [u32]>>,
    /// Features with a rank up to this were drawn.
    last_drawn: u64,
}

/// The `count`th smallest of the features' draws.
fn last_drawn(key: Key, features: impl ExactSizeIterator<Item = u32>, count: usize) -> Result<u64> {
    if count >= features.len() {
        return Ok(u64::MAX);
    }
    let mut draws = memory::collect(features.map(|feature| key.draw(feature.into())))?;
    Ok(*draws.select_nth_unstable(count - 1).1)
}

/// The features that a tree draws, ascending, or `None` for all.
pub fn of_tree(rules: &TreeParams, key: Key, features: usize) -> Result<Option<Vec<u32>>> {
    let screened = rules.screened.as_ref();
    let open = (0..screened.map_or(features, Vec::len))
        .map(|at| screened.map_or(at as u32, |kept| kept[at]));
    let last = last_drawn(key, open.clone(), rules.features_per_tree)?;
    let drawn = open.filter(|&feature| key.draw(feature.into()) <= last);
    (rules.features_per_tree < features)
        .then(|| memory::collect(drawn))
        .transpose()
}

/// The features that may join those on a path, ascending, or `None` for all.
fn companions(interactions: &Interactions, path: &[u32]) -> Result<Option<Vec<u32>>> {
    Ok(match interactions {
        Interactions::AtMost(most) => (path.len() >= *most).then(|| path.to_vec()),
        Interactions::Groups(_) if path.is_empty() => None,
        Interactions::Groups(groups) => {
            let holds_path =
                |group: &&Vec<u32>| path.iter().all(|f| group.binary_search(f).is_ok());
            let mut features =
                memory::collect(groups.iter().filter(holds_path).flatten().copied())?;
            features.sort_unstable();
            features.dedup();
            Some(features)
        }
    })
}

/// [`companions`] among so many features, where a derived one counts as both of its `parents`.
fn companions_with_derived(
    rule: &Interactions,
    path: &[u32],
    parents: &[[u32; 2]],
    features: usize,
) -> Result<Option<Vec<u32>>> {
    if parents.is_empty() {
        return companions(rule, path);
    }
    let own = (features - parents.len()) as u32;
    let columns_with = |more: &[u32]| {
        let sources = |&at: &u32| {
            at.checked_sub(own)
                .map_or([at; 2], |at| parents[at as usize])
        };
        let mut columns: Vec<u32> = path.iter().chain(more).flat_map(sources).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    };
    let columns = companions(rule, &columns_with(&[]))?;
    let mut allowed = columns.map_or_else(|| memory::collect(0..own), Ok)?;
    let derived = (own..features as u32).filter(|&at| rule.allows(&columns_with(&[at])));
    memory::extend(&mut allowed, derived)?;
    Ok(Some(allowed))
}

impl<'a> FeatureDraw<'a> {
    /// `path` holds the distinct features above the node, ascending.
    pub fn new(
        rules: &TreeParams,
        key: Key,
        features: usize,
        of_tree: Option<&'a [u32]>,
        path: &[u32],
    ) -> Result<Self> {
        let allowed = (rules.interactions.as_ref()).map_or(Ok(None), |rule| {
            companions_with_derived(rule, path, &rules.parents, features)
        })?;
        let allowed = allowed.map_or(of_tree.map(Cow::Borrowed), |mut allowed| {
            allowed.retain(|feature| of_tree.is_none_or(|all| all.binary_search(feature).is_ok()));
            Some(Cow::Owned(allowed))
        });
        let last_drawn = match &allowed {
            Some(allowed) => last_drawn(key, allowed.iter().copied(), rules.features_per_node)?,
            None => last_drawn(key, 0..features as u32, rules.features_per_node)?,
        };
        Ok(FeatureDraw {
            key,
            allowed,
            last_drawn,
        })
    }

    /// An allowed feature's random rank, and whether the node drew it. The lower rank wins a tie,
    /// and where no drawn feature can split the node, the first by rank that can is used.
    #[inline]
    pub fn rank(&self, feature: u32) -> Option<(u64, bool)> {
        let allowed = self.allowed.as_ref();
        let rank = self.key.draw(feature.into());
        (allowed.is_none_or(|allowed| allowed.binary_search(&feature).is_ok()))
            .then_some((rank, rank <= self.last_drawn))
    }
}
