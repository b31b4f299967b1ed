//! The places of a shallow tree's nodes in a complete tree.

use crate::model::Tree;

/// The deepest tree whose paths fit in a byte.
pub const MOST_DEPTH: usize = 8;

/// A node, and the path to it, with the first decision in the lowest bit.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub node: usize,
    depth: usize,
    path: usize,
}

impl Place {
    /// Its index among all nodes, depth by depth and then by path. The root's is 1.
    pub fn slot(self) -> usize {
        (1 << self.depth) + self.path
    }

    /// Gives `value` to every path that passes through it.
    pub fn fill<T: Copy>(self, by_path: &mut [T], value: T) {
        for slot in by_path[self.path..].iter_mut().step_by(1 << self.depth) {
            *slot = value;
        }
    }
}

/// Visits every node of a tree no deeper than [`MOST_DEPTH`].
pub fn visit(tree: &Tree, mut visitor: impl FnMut(Place)) {
    let (mut pending, mut count) = ([Place::default(); MOST_DEPTH + 1], 1);
    while count > 0 {
        count -= 1;
        let Place { node, depth, path } = pending[count];
        visitor(pending[count]);
        for (side, child) in tree.nodes[node]
            .split
            .iter()
            .flat_map(|split| split.children)
            .enumerate()
        {
            pending[count] = Place {
                node: child as usize,
                depth: depth + 1,
                path: path | side << depth,
            };
            count += 1;
        }
    }
}
