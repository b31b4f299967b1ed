//! Models built by hand, which between them use every field and variant.
//! The files in tests/models hold these, so `named` may gain entries but never change one.

use gboost::model::{
    Classes, Feature, History, Kind, LevelId, Levels, Link, Model, Rule, ScalarNode, Schema, Split,
    Tree,
};

pub fn leaf(value: f64) -> ScalarNode {
    ScalarNode {
        weight: 2.0,
        value,
        split: None,
    }
}

fn fork(feature: u32, rule: Rule, missing_left: bool, children: [u32; 2]) -> ScalarNode {
    let gain = f64::from(feature) + 1.5;
    let split = Some(Split {
        feature,
        rule,
        missing_left,
        children,
        gain,
    });
    ScalarNode {
        weight: 4.0,
        value: 0.0,
        split,
    }
}

fn tree(nodes: Vec<ScalarNode>) -> Tree {
    Tree::scalar(0, nodes).unwrap()
}

/// Gives the trees of each stage their outputs.
fn by_output(mut model: Model) -> Model {
    for (tree, output) in model.trees.iter_mut().zip((0..model.start.len()).cycle()) {
        tree.outputs = output..output + 1;
    }
    model
}

/// A tree that gives `value` on the left and 0 on the right.
fn stump(feature: u32, rule: Rule, missing_left: bool, value: f64) -> Tree {
    tree(vec![
        fork(feature, rule, missing_left, [1, 2]),
        leaf(value),
        leaf(0.0),
    ])
}

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

fn untyped() -> Feature {
    Feature {
        kind: Kind::Untyped,
        zero_is_missing: false,
    }
}

fn categorical(levels: Levels) -> Feature {
    Feature {
        kind: Kind::Categorical(levels),
        zero_is_missing: false,
    }
}

/// A regressor on one feature.
pub fn plain(trees: Vec<Tree>) -> Model {
    Model {
        schema: Schema {
            features: vec![untyped()],
            ..Schema::default()
        },
        loss: "squared_error".into(),
        link: Link::Identity,
        classes: None,
        start: vec![0.0],
        trees,
        needs_offset: false,
        survival: None,
        history: History::default(),
    }
}

/// Every kind of feature. Each tree adds its own power of two, so a score spells out its paths.
pub fn mixed() -> Model {
    let two_53 = 2_f64.powi(53);
    let ids = [(-7.0, 0), (2.5, 0), (two_53, 0), (two_53, 1), (1e18, 0)];
    let features = vec![
        untyped(),
        categorical(Levels::Names(strings(&["Oslo", "北京", "Lima"]))),
        categorical(Levels::Ids(
            ids.map(|(nearest, rest)| LevelId { nearest, rest }).into(),
        )),
        categorical(Levels::Codes(6)),
        Feature {
            kind: Kind::Untyped,
            zero_is_missing: true,
        },
    ];
    let names = strings(&["day", "town", "shop", "code", "sales"]);
    let trees = vec![
        stump(0, Rule::AtMost(20240103.5), true, 1.0),
        stump(0, Rule::AtMost(f64::INFINITY), false, 2.0),
        stump(1, Rule::Levels([0, 2].into()), true, 4.0),
        stump(2, Rule::Levels([0, 3, 4].into()), true, 8.0),
        stump(3, Rule::Levels([0, 5].into()), true, 16.0),
        stump(4, Rule::AtMost(1.0), false, 32.0),
        tree(vec![leaf(64.0)]),
    ];
    let series = |first: f64| (1..=7).map(|stage| first / f64::from(stage)).collect();
    Model {
        schema: Schema {
            derived: Vec::new(),
            features,
            names,
            absent_is_missing: true,
        },
        start: vec![100.0],
        history: History {
            train_score: series(1.0),
            validation_score: series(2.0),
            oob_scores: series(3.0),
            oob_improvement: series(-4.0),
            ..History::default()
        },
        ..plain(trees)
    }
}

/// What only format 2 stores, a tree that is not in depth-first order, and columns of several blocks.
pub fn kinds() -> Model {
    let ids = [1.0, 5.0].map(|nearest| LevelId { nearest, rest: 0 });
    let kinds = [
        Kind::Number,
        Kind::Time,
        Kind::Duration,
        Kind::Ordered(Levels::Names(strings(&["low", "middle", "high"]))),
        Kind::Ordered(Levels::Ids(ids.into())),
    ];
    let mut model = chain(70);
    model.schema.features = kinds
        .map(|kind| Feature {
            kind,
            zero_is_missing: false,
        })
        .into();
    model.trees.push(tree(vec![
        fork(1, Rule::AtMost(1.7e9), true, [2, 1]),
        fork(2, Rule::AtMost(-0.0), false, [3, 4]),
        fork(3, Rule::AtMost(0.5), true, [5, 6]),
        leaf(0.1),
        leaf(-1e-300),
        leaf(1e100),
        leaf(-0.0),
    ]));
    model
}

fn sign(value: f64) -> Tree {
    stump(0, Rule::AtMost(0.0), false, value)
}

pub fn counts() -> Model {
    Model {
        loss: "poisson".into(),
        link: Link::Exp,
        start: vec![-0.5],
        needs_offset: true,
        ..plain(vec![sign(1.0)])
    }
}

pub fn binary() -> Model {
    Model {
        loss: "exponential".into(),
        link: Link::Logistic { slope: 2.0 },
        classes: Some(Classes {
            labels: vec![-1.0, 7.0],
            names: Vec::new(),
        }),
        ..plain(vec![sign(1.0)])
    }
}

pub fn multiclass() -> Model {
    by_output(Model {
        loss: "log_loss".into(),
        link: Link::Softmax,
        classes: Some(Classes {
            labels: vec![0.0, 1.0, 2.0],
            names: strings(&["cat", "dog", "émeu"]),
        }),
        start: vec![0.0, 0.0, 1.0],
        ..plain(vec![sign(1.0), sign(2.0), sign(-1.0)])
    })
}

/// Each model's file name and parameters.
pub fn named() -> [(&'static str, Model, &'static str); 4] {
    let listed = "subsample=0.5 max_depth=none categorical_features=[shop] monotonic_cst={day: -1}";
    [
        ("mixed", mixed(), listed),
        ("counts", counts(), "loss=poisson"),
        ("binary", binary(), "loss=exponential learning_rate=0.25"),
        (
            "multiclass",
            multiclass(),
            "loss=log_loss class_weight=balanced",
        ),
    ]
}

/// Two shared trees, whose scores do not ascend.
pub fn shared(link: Link, outputs: u32) -> Model {
    let widened = |mut tree: Tree| {
        let row =
            |value| (1..=outputs).map(move |at| value * f64::from(at % 3) - f64::from(at) / 7.0);
        tree.leaves = tree.leaves.into_iter().flat_map(row).collect();
        tree.outputs = 0..outputs as usize;
        tree
    };
    Model {
        link,
        start: vec![0.25; outputs as usize],
        ..plain([sign(1.0), chain(3).trees.remove(0)].map(widened).into())
    }
}

/// A model for each link that gives several values.
pub fn several_values() -> [Model; 6] {
    [
        shared(Link::Identity, 11),
        shared(Link::Exp, 2),
        shared(Link::Logistic { slope: 0.5 }, 3),
        shared(Link::Ascending, 5),
        shared(Link::MeanDeviation, 2),
        Model {
            link: Link::Ascending,
            classes: None,
            ..multiclass()
        },
    ]
}

/// One tree that gives the whole part of a value from 0 to `depth`.
pub fn chain(depth: u32) -> Model {
    let step = |at: u32| {
        let below_next = Rule::AtMost(f64::from(at + 1).next_down());
        [
            fork(0, below_next, false, [2 * at + 1, 2 * at + 2]),
            leaf(at.into()),
        ]
    };
    let nodes = (0..depth)
        .flat_map(step)
        .chain([leaf(depth.into())])
        .collect();
    plain(vec![tree(nodes)])
}

pub fn hostile_names() -> Vec<String> {
    let mut names = strings(&[
        "say \"hi\" 'there'",
        "<script>alert(1)</script>",
        "*/ #error /* $ RAW",
        "back\\slash \\N \\",
        "北京 🌲",
        "what??/ ??= ??!",
        "&amp; &#65; %s {a|b}",
        "two\nlines\t\u{1}7",
        "",
    ]);
    names.push("é?".repeat(7000));
    names
}

/// A classifier whose features, levels and classes all have `hostile_names`. Its first tree uses all.
pub fn hostile() -> Model {
    let names = hostile_names();
    let count = names.len() as u32;
    let mut model = chain(count);
    for (feature, split) in (0..).zip(
        model.trees[0]
            .nodes
            .iter_mut()
            .flat_map(|node| &mut node.split),
    ) {
        (split.feature, split.rule) = (feature, Rule::Levels([feature].into()));
    }
    model.trees.resize(names.len(), tree(vec![leaf(0.0)]));
    model.schema.features = vec![categorical(Levels::Names(names.clone())); names.len()];
    model.schema.names = names.clone();
    by_output(Model {
        loss: names[1].clone(),
        link: Link::Softmax,
        start: vec![0.0; names.len()],
        classes: Some(Classes {
            labels: (0..count).map(f64::from).collect(),
            names,
        }),
        history: History {
            train_score: vec![1.0],
            ..History::default()
        },
        ..model
    })
}
