//! Which features a node may split on, and in what order of preference.

use super::Rules;
use crate::params::Interactions;
use crate::random::Key;

/// The features open to one node.
pub struct Choice {
    key: Key,
    /// The features allowed, ascending, or `None` for all.
    allowed: Option<Vec<u32>>,
    /// Features with a rank up to this were drawn.
    last_drawn: u64,
}

/// The `count`th smallest of the features' draws.
fn last_drawn(key: Key, features: impl Iterator<Item = u32>, count: usize) -> u64 {
    let mut draws: Vec<u64> = features.map(|feature| key.draw(feature.into())).collect();
    if count >= draws.len() {
        return u64::MAX;
    }
    *draws.select_nth_unstable(count - 1).1
}

/// The features that a tree draws, ascending, or `None` for all.
pub fn of_tree(rules: &Rules, key: Key, features: usize) -> Option<Vec<u32>> {
    let all = 0..features as u32;
    (rules.features_per_tree < features).then(|| {
        let last = last_drawn(key, all.clone(), rules.features_per_tree);
        all.filter(|&feature| key.draw(feature.into()) <= last)
            .collect()
    })
}

/// The features that may join those on a path, ascending, or `None` for all.
fn companions(interactions: &Interactions, path: &[u32]) -> Option<Vec<u32>> {
    match interactions {
        Interactions::AtMost(most) => (path.len() >= *most).then(|| path.to_vec()),
        Interactions::Groups(_) if path.is_empty() => None,
        Interactions::Groups(groups) => {
            let holds_path =
                |group: &&Vec<u32>| path.iter().all(|f| group.binary_search(f).is_ok());
            let mut features: Vec<u32> = groups
                .iter()
                .filter(holds_path)
                .flatten()
                .copied()
                .collect();
            features.sort_unstable();
            features.dedup();
            Some(features)
        }
    }
}

impl Choice {
    /// `path` holds the distinct features above the node, ascending.
    pub fn new(
        rules: &Rules,
        key: Key,
        features: usize,
        of_tree: Option<&[u32]>,
        path: &[u32],
    ) -> Self {
        let allowed = rules
            .interactions
            .as_ref()
            .and_then(|rule| companions(rule, path));
        let allowed = match (allowed, of_tree) {
            (Some(mut allowed), Some(of_tree)) => {
                allowed.retain(|feature| of_tree.binary_search(feature).is_ok());
                Some(allowed)
            }
            (allowed, of_tree) => allowed.or_else(|| of_tree.map(<[u32]>::to_vec)),
        };
        let last_drawn = match &allowed {
            _ if rules.features_per_node >= features => u64::MAX,
            Some(allowed) => last_drawn(key, allowed.iter().copied(), rules.features_per_node),
            None => last_drawn(key, 0..features as u32, rules.features_per_node),
        };
        Choice {
            key,
            allowed,
            last_drawn,
        }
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
