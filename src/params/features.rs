//! Parameters that speak of particular features, and their meaning for a given table.

use super::domain::Special;
use super::{Params, Value, brief, did_you_mean, parse_value};
use crate::model::Schema;
use crate::suggest::trim;
use crate::{Error, Result, memory};
use foldhash::HashMap;
use std::collections::HashSet;
use std::fmt;
use std::sync::OnceLock;

/// A feature, as a parameter names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FeatureRef {
    /// By position, from 0.
    Index(usize),
    /// By name.
    Name(String),
}

/// The value of `categorical_features`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Categorical {
    /// The features that it marks.
    pub listed: Vec<FeatureRef>,
    /// Its length, if it was given as true or false for each feature.
    pub mask_len: Option<usize>,
}

/// The value of `monotonic_cst`. A sign is 1 for rising, -1 for falling and 0 for free.
#[derive(Debug, Clone, PartialEq)]
pub enum MonotonicCst {
    /// No constraint.
    None,
    /// A sign for every feature.
    Each(Vec<i8>),
    /// Signs for some features.
    Listed(Vec<(FeatureRef, i8)>),
}

/// The value of `interaction_cst`.
#[derive(Debug, Clone, PartialEq)]
pub enum InteractionCst {
    /// No constraint.
    None,
    /// One feature on a path from the root.
    NoInteractions,
    /// Any two features on a path.
    Pairwise,
    /// A path keeps to the features of one group.
    Groups(Vec<Vec<FeatureRef>>),
}

/// Which features may share a path from the root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Interactions {
    /// Any features, up to this many.
    AtMost(usize),
    /// Those of one group. Groups are sorted, and every feature is in at least one.
    Groups(Vec<Vec<u32>>),
}

impl Interactions {
    /// Whether these distinct features may share a path.
    pub fn allows(&self, features: &[u32]) -> bool {
        let holds = |group: &Vec<u32>| features.iter().all(|at| group.binary_search(at).is_ok());
        match self {
            Interactions::AtMost(most) => features.len() <= *most,
            Interactions::Groups(groups) => groups.iter().any(holds),
        }
    }
}

impl FeatureRef {
    /// The feature at this position, by name if it has one.
    pub fn at(index: usize, names: &[String]) -> Self {
        let name = names.get(index).cloned();
        name.map_or(FeatureRef::Index(index), FeatureRef::Name)
    }

    /// Reads a position or a name.
    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Text(name) => Some(FeatureRef::Name(name.clone())),
            _ => value.as_whole().map(FeatureRef::Index),
        }
    }

    fn to_value(&self) -> Value {
        match self {
            FeatureRef::Index(index) => Value::Int(*index as i128),
            FeatureRef::Name(name) => Value::Text(name.clone()),
        }
    }
}

impl fmt::Display for FeatureRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FeatureRef::Index(index) => write!(f, "{index}"),
            FeatureRef::Name(name) => write!(f, "'{}'", brief(name)),
        }
    }
}

/// Finds the features that one parameter names.
pub struct FeatureFinder<'a> {
    parameter: &'a str,
    features: usize,
    names: &'a [String],
    /// Made when a name is first looked up.
    positions: OnceLock<HashMap<&'a str, usize>>,
}

impl<'a> FeatureFinder<'a> {
    /// For `features` features with these names, or with none. Errors name `parameter`.
    pub fn new(parameter: &'a str, features: usize, names: &'a [String]) -> Self {
        FeatureFinder {
            parameter,
            features,
            names,
            positions: OnceLock::new(),
        }
    }

    fn position(&self, name: &str) -> Result<Option<usize>> {
        let mut fresh = HashMap::default();
        if self.positions.get().is_none() {
            memory::reserve_entries(&mut fresh, self.names.len())?;
            fresh.extend(self.names.iter().map(String::as_str).zip(0..));
        }
        let positions = self.positions.get_or_init(|| fresh);
        let found = positions.get(name).or(positions.get(trim(name)));
        Ok(found.copied())
    }

    /// The feature's position.
    pub fn find(&self, feature: &FeatureRef) -> Result<usize> {
        let cause = match feature {
            FeatureRef::Index(index) if *index < self.features => return Ok(*index),
            FeatureRef::Index(_) => format!("there are {}, numbered from 0", self.features),
            FeatureRef::Name(_) if self.names.is_empty() => "the columns have no names".into(),
            FeatureRef::Name(name) => match self.position(name)? {
                Some(index) => return Ok(index),
                None => {
                    let advice = did_you_mean(name, self.names.iter().map(String::as_str));
                    format!("no column has that name{advice}")
                }
            },
        };
        Err(Error::Parameter(format!(
            "{} lists feature {feature}, but {cause}",
            self.parameter
        )))
    }
}

fn read_features(items: &[Value]) -> Option<Vec<FeatureRef>> {
    items.iter().map(FeatureRef::from_value).collect()
}

fn write_features(features: &[FeatureRef]) -> Value {
    Value::List(features.iter().map(FeatureRef::to_value).collect())
}

fn read_sign(value: &Value) -> Option<i8> {
    // A language whose lists have one type may quote its numbers.
    let quoted = value.as_text().and_then(|text| parse_value(text).ok());
    let sign = quoted.as_ref().unwrap_or(value).as_whole();
    sign.filter(|sign| (-1..=1).contains(sign))
}

impl Categorical {
    /// The marked features of a table that has so many. A mask of another length is out of step
    /// with the columns, and would mark the wrong ones.
    pub fn among(&self, features: usize) -> Result<&[FeatureRef]> {
        match self.mask_len {
            Some(len) if len != features => Err(Error::Parameter(format!(
                "categorical_features has {len} entries, but there are {features} features"
            ))),
            _ => Ok(&self.listed),
        }
    }
}

pub(super) const CATEGORICAL: Special<Categorical> = Special {
    read: |value| match value {
        _ if value.is_keyword("none") || value.is_keyword("from_dtype") => {
            Some(Categorical::default())
        }
        Value::List(items)
            if !items.is_empty() && items.iter().all(|item| matches!(item, Value::Bool(_))) =>
        {
            let marked = (0..items.len()).filter(|&index| items[index] == Value::Bool(true));
            Some(Categorical {
                listed: marked.map(FeatureRef::Index).collect(),
                mask_len: Some(items.len()),
            })
        }
        _ => read_features(value.items()).map(|listed| Categorical {
            listed,
            mask_len: None,
        }),
    },
    write: |Categorical { listed, mask_len }| match mask_len {
        Some(len) => {
            let marked: HashSet<_> = listed.iter().collect();
            let mark = |index| Value::Bool(marked.contains(&FeatureRef::Index(index)));
            Value::List((0..*len).map(mark).collect())
        }
        None if listed.is_empty() => Value::None,
        None => write_features(listed),
    },
    allowed: "none (from_dtype), a list of positions or names, or a list of true and false",
};

pub(super) const MONOTONIC: Special<MonotonicCst> = Special {
    read: |value| match value {
        Value::None => Some(MonotonicCst::None),
        Value::Dict(entries) => (entries.iter())
            .map(|(feature, sign)| FeatureRef::from_value(feature).zip(read_sign(sign)))
            .collect::<Option<_>>()
            .map(MonotonicCst::Listed),
        _ => value
            .items()
            .iter()
            .map(read_sign)
            .collect::<Option<_>>()
            .map(MonotonicCst::Each),
    },
    write: |constraint| {
        let int = |sign: &i8| Value::Int((*sign).into());
        match constraint {
            MonotonicCst::None => Value::None,
            MonotonicCst::Each(signs) => Value::List(signs.iter().map(int).collect()),
            MonotonicCst::Listed(signs) => Value::Dict(
                signs
                    .iter()
                    .map(|(feature, sign)| (feature.to_value(), int(sign)))
                    .collect(),
            ),
        }
    },
    allowed: "none, a list with 1, 0 or -1 for each feature, or a dict of those by name or position",
};

pub(super) const INTERACTION: Special<InteractionCst> = Special {
    read: |value| match value {
        Value::None => Some(InteractionCst::None),
        Value::List(groups) => (groups.iter())
            .map(|group| match group {
                Value::List(items) => read_features(items),
                _ => None,
            })
            .collect::<Option<_>>()
            .map(InteractionCst::Groups),
        _ if value.is_keyword("pairwise") => Some(InteractionCst::Pairwise),
        _ => value
            .is_keyword("no_interactions")
            .then_some(InteractionCst::NoInteractions),
    },
    write: |constraint| match constraint {
        InteractionCst::None => Value::None,
        InteractionCst::NoInteractions => Value::Text("no_interactions".into()),
        InteractionCst::Pairwise => Value::Text("pairwise".into()),
        InteractionCst::Groups(groups) => {
            Value::List(groups.iter().map(|group| write_features(group)).collect())
        }
    },
    allowed: "none, no_interactions, pairwise, or a list of lists of positions or names",
};

impl Params {
    /// The sign of each feature under `monotonic_cst`; empty if no feature is constrained.
    pub fn monotone_signs(&self, schema: &Schema) -> Result<Vec<i8>> {
        let features = schema.features.len();
        let fail = |cause: String| Err(Error::Parameter(format!("monotonic_cst {cause}")));
        let signs = match &self.monotonic_cst {
            MonotonicCst::None => Vec::new(),
            MonotonicCst::Each(signs) if signs.len() == features => signs.clone(),
            MonotonicCst::Each(signs) => {
                return fail(format!(
                    "has {} entries, but there are {features} features",
                    signs.len()
                ));
            }
            MonotonicCst::Listed(listed) => {
                let finder = FeatureFinder::new("monotonic_cst", features, &schema.names);
                let mut signs = memory::filled(features, None)?;
                for (feature, sign) in listed {
                    if signs[finder.find(feature)?].replace(*sign).is_some() {
                        return fail(format!("lists feature {feature} more than once"));
                    }
                }
                memory::collect(signs.into_iter().map(Option::unwrap_or_default))?
            }
        };
        let mut pairs = signs.iter().zip(&schema.features);
        if let Some(index) =
            pairs.position(|(&sign, feature)| sign != 0 && feature.levels().is_some())
        {
            let feature = FeatureRef::at(index, &schema.names);
            return fail(format!(
                "constrains feature {feature}, which is categorical; its entry must be 0, unless its levels are made ordered"
            ));
        }
        Ok(if signs.iter().any(|&sign| sign != 0) {
            signs
        } else {
            Vec::new()
        })
    }

    /// What `interaction_cst` allows. Features that it does not list form one more group.
    pub fn interaction_groups(&self, schema: &Schema) -> Result<Option<Interactions>> {
        let listed = match &self.interaction_cst {
            InteractionCst::None => return Ok(None),
            InteractionCst::NoInteractions => return Ok(Some(Interactions::AtMost(1))),
            InteractionCst::Pairwise => return Ok(Some(Interactions::AtMost(2))),
            InteractionCst::Groups(listed) => listed,
        };
        let features = schema.features.len();
        let finder = FeatureFinder::new("interaction_cst", features, &schema.names);
        let mut unlisted = memory::filled(features, true)?;
        let mut groups = memory::with_capacity(listed.len() + 1)?;
        for members in listed {
            let mut group = memory::with_capacity(members.len())?;
            for member in members {
                let index = finder.find(member)?;
                unlisted[index] = false;
                group.push(index as u32);
            }
            group.sort_unstable();
            group.dedup();
            groups.push(group);
        }
        groups.push(memory::collect(
            (0..features as u32).filter(|&index| unlisted[index as usize]),
        )?);
        groups.retain(|group| !group.is_empty());
        Ok(Some(Interactions::Groups(groups)))
    }
}
