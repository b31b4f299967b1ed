//! Random models and rows, for the tests of scoring and explaining.

use crate::model::{Feature, Levels, Link, Model, Rule, ScalarNode, Schema, Split, Tree};
use crate::random::Key;
use ndarray::Array2;

/// A seeded stream of draws.
pub struct Draws(Key, u64);

impl Draws {
    pub fn new(seed: u64) -> Self {
        Draws(Key::new(seed), 0)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.1 += 1;
        (self.0.draw(self.1) % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Between -1 and 1, with every bit in use.
    pub fn number(&mut self) -> f64 {
        self.below(1 << 53) as f64 / (1u64 << 52) as f64 - 1.0
    }
}

/// The size and kind of a model.
#[derive(Clone, Copy)]
pub struct ModelSpec {
    pub features: usize,
    /// Every third feature has this many levels, unless it is 0.
    pub levels: u32,
    /// The number of thresholds that a numeric feature draws from.
    pub cuts: usize,
    pub leaves: usize,
    /// Whether the newest leaf is always the next to split.
    pub chain: bool,
    pub stages: usize,
    pub outputs: usize,
}

pub const SMALL: ModelSpec = ModelSpec {
    features: 6,
    levels: 5,
    cuts: 12,
    leaves: 12,
    chain: false,
    stages: 9,
    outputs: 1,
};

/// A model, with the values that matter to each feature.
pub struct RandomModel {
    pub model: Model,
    pools: Vec<Vec<f64>>,
}

const EXTREMES: [f64; 8] = [
    0.0,
    -0.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    1e300,
    -1e300,
    5e-324,
    1e-40,
];

impl RandomModel {
    pub fn new(spec: ModelSpec, draws: &mut Draws) -> Self {
        let feature = |index: usize| Feature {
            kind: match spec.levels > 0 && index % 3 == 2 {
                true => crate::model::Kind::Categorical(Levels::Codes(spec.levels)),
                false => crate::model::Kind::Number,
            },
            zero_is_missing: spec.levels > 0 && index == 4,
        };
        let features: Vec<_> = (0..spec.features).map(feature).collect();
        let mut draw = |(index, feature): (usize, &Feature)| match draws.below(40) {
            _ if feature.levels().is_some() => draws.below(spec.levels as usize) as f64,
            0 => draws.pick(&EXTREMES),
            // Times that floats cannot tell apart.
            _ if index == 3 => 1.7e9 + draws.below(1000) as f64,
            _ if index == 1 => f64::from(100.0 * draws.number() as f32),
            _ => 100.0 * draws.number(),
        };
        let pool = |feature| (0..spec.cuts).map(|_| draw(feature)).collect();
        let mut sample = RandomModel {
            pools: features.iter().enumerate().map(pool).collect(),
            model: Model {
                schema: Schema {
                    features,
                    ..Schema::default()
                },
                loss: "custom".into(),
                link: Link::Identity,
                classes: None,
                start: (0..spec.outputs).map(|_| draws.number()).collect(),
                trees: Vec::new(),
                needs_offset: false,
                survival: None,
                history: Default::default(),
            },
        };
        for index in 0..spec.stages * spec.outputs {
            let leaves = if index % 2 == 0 {
                spec.leaves
            } else {
                1 + draws.below(spec.leaves)
            };
            let next = |open: &[usize], draws: &mut Draws| {
                let newest = open.len() - 1 - draws.below(open.len().min(2));
                if spec.chain {
                    newest
                } else {
                    draws.below(open.len())
                }
            };
            let tree = sample.tree(index % spec.outputs, leaves, next, draws);
            sample.model.trees.push(tree);
        }
        sample
    }

    /// The same with one tree a stage, which has a vector in each leaf.
    pub fn shared(spec: ModelSpec, draws: &mut Draws) -> Self {
        let mut sample = RandomModel::new(ModelSpec { outputs: 1, ..spec }, draws);
        let mut numbers = |count| (0..count).map(|_| draws.number()).collect();
        sample.model.start = numbers(spec.outputs);
        for tree in &mut sample.model.trees {
            tree.outputs = 0..spec.outputs;
            tree.leaves = numbers(tree.leaves.len() * spec.outputs);
        }
        sample
    }

    /// A tree with every leaf at this depth.
    pub fn full_tree(&self, depth: u32, draws: &mut Draws) -> Tree {
        let oldest =
            |open: &[usize], _: &mut Draws| (0..open.len()).min_by_key(|&at| open[at]).unwrap();
        self.tree(0, 1 << depth, oldest, draws)
    }

    /// `next` picks the leaf to split, from their nodes.
    fn tree(
        &self,
        output: usize,
        leaves: usize,
        next: impl Fn(&[usize], &mut Draws) -> usize,
        draws: &mut Draws,
    ) -> Tree {
        let leaf = |weight, draws: &mut Draws| ScalarNode {
            weight,
            value: draws.number(),
            split: None,
        };
        let (mut nodes, mut open) = (vec![leaf(1000.0, draws)], vec![0]);
        while open.len() < leaves {
            let parent = open.swap_remove(next(&open, draws));
            let feature = draws.below(self.pools.len());
            let pool = &self.pools[feature];
            let rule = if self.model.schema.features[feature].levels().is_some() {
                let size = draws.below(pool.len().min(40));
                let mut codes: Vec<_> = (0..size).map(|_| draws.pick(pool) as u32).collect();
                codes.sort_unstable();
                codes.dedup();
                Rule::Levels(codes.into())
            } else {
                Rule::AtMost(draws.pick(pool))
            };
            let children = [nodes.len(), nodes.len() + 1];
            nodes[parent].value = 0.0;
            nodes[parent].split = Some(Split {
                feature: feature as u32,
                rule,
                missing_left: draws.below(2) == 0,
                children: children.map(|child| child as u32),
                gain: draws.number().abs(),
            });
            let (weight, share) = (nodes[parent].weight, draws.below(21) as f64 / 20.0);
            nodes.extend([
                leaf(weight * share, draws),
                leaf(weight * (1.0 - share), draws),
            ]);
            open.extend(children);
        }
        Tree::scalar(output, nodes).unwrap()
    }

    /// Rows of ordinary numbers or, if `awkward`, also of thresholds, their neighbours and NaN.
    pub fn rows(&self, rows: usize, awkward: bool, draws: &mut Draws) -> Array2<f64> {
        Array2::from_shape_fn((rows, self.pools.len()), |(_, feature)| {
            let near = draws.pick(&self.pools[feature]);
            let categorical = self.model.schema.features[feature].levels().is_some();
            match draws.below(10) + 10 * usize::from(!awkward) {
                0 => f64::NAN,
                1 => 0.0,
                2 if categorical => draws.below(7) as f64,
                _ if categorical => near,
                2 => draws.pick(&EXTREMES),
                3 => near,
                4 => near.next_up(),
                5 => near.next_down(),
                _ => 110.0 * draws.number(),
            }
        })
    }
}
