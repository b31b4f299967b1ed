//! Checks a data set's labels, and turns them into the rows that a fit uses.

use super::rows::Rows;
use crate::data::Dataset;
use crate::loss::{self, Queries};
use crate::model::Classes;
use crate::params::{Loss, Params};
use crate::reduce::{Cluster, Sum};
use crate::{Error, Result, memory};
use std::borrow::Cow;

/// The most classes. More is nearly always a numeric target given to a classifier.
const MAX_CLASSES: usize = 10_000;
/// Were all weights below this, their products with gradients would underflow.
const LEAST_TOP_WEIGHT: f64 = 1e-50;

/// A data set's labels as class indices, with class weights folded into its weights.
pub struct Labelled<'a> {
    pub data: &'a Dataset<'a>,
    pub label: Cow<'a, [f64]>,
    weight: Option<Cow<'a, [f64]>>,
    role: &'static str,
}

impl<'a> Labelled<'a> {
    /// `role` names the data set in messages.
    pub fn new(data: &'a Dataset<'a>, params: &Params, role: &'static str) -> Result<Self> {
        let lacks = |field: &str, why: &str| {
            Error::Data(format!("the {role} data has no \"{field}\": {why}"))
        };
        let nothing = (data.rows() == 0).then_some(&[][..]);
        let label = data
            .label()
            .or(nothing)
            .ok_or_else(|| lacks("label", "a fit needs one for each row"))?;
        if params.loss == Loss::LambdaRank && data.group().or(nothing).is_none() {
            return Err(lacks("group", "loss=lambdarank needs each row's query id"));
        }
        let labelled = Labelled {
            data,
            label: label.into(),
            weight: data.weight().map(Cow::from),
            role,
        };
        if let Some((allows, allowed)) = loss::label_domain(params.loss)
            && let Some(row) = labelled.active().find(|&row| !allows(label[row]))
        {
            return Err(labelled.bad_label(
                row,
                &format!("loss={} needs labels {allowed}", params.loss.name()),
            ));
        }
        let names = data.class_names().len();
        let is_named = |label: f64| label as usize as f64 == label && (label as usize) < names;
        if params.loss.is_classifier()
            && names > 0
            && let Some(row) = labelled.active().find(|&row| !is_named(label[row]))
        {
            return Err(labelled.bad_label(
                row,
                &format!(
                    "with {names} class names, labels are whole numbers from 0 to {}",
                    names - 1
                ),
            ));
        }
        Ok(labelled)
    }

    fn bad_label(&self, row: usize, why: &str) -> Error {
        let (role, label) = (self.role, self.label[row]);
        Error::Data(format!("the {role} label at row {row} is {label}: {why}"))
    }

    /// The rows of positive weight.
    pub fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.label.len())
            .filter(|&row| self.weight.as_ref().is_none_or(|weight| weight[row] > 0.0))
    }

    /// The rows of positive weight, unless that is all of them.
    pub fn kept(&self) -> Result<Option<Vec<u32>>> {
        let drops = self
            .weight
            .as_ref()
            .is_some_and(|weight| weight.contains(&0.0));
        drops
            .then(|| memory::collect(self.active().map(|row| row as u32)))
            .transpose()
    }

    /// The classes of all processes' rows.
    pub fn find_classes(&self, cluster: &Cluster<'_>, loss: Loss) -> Result<Classes> {
        let include = |labels: &mut Vec<f64>, label| {
            crate::binning::include(labels, label, MAX_CLASSES);
        };
        let mut labels = Vec::new();
        self.active()
            .for_each(|row| include(&mut labels, self.label[row]));
        let names = self.data.class_names();
        let own: Vec<(f64, Option<String>)> = labels
            .iter()
            .map(|&l| (l, names.get(l as usize).cloned()))
            .collect();
        let named: Vec<_> = cluster.gather(own)?.into_iter().flatten().collect();
        named
            .iter()
            .for_each(|&(label, _)| include(&mut labels, label));
        let name = loss.name();
        let problem = match labels[..] {
            [only] => {
                let only = named[0]
                    .1
                    .as_ref()
                    .map_or(only.to_string(), |name| format!("{name:?}"));
                format!("every label is {only}, which is one class: loss={name} needs at least two")
            }
            [_, _, _, ..] if loss == Loss::Exponential => {
                format!(
                    "the labels have {} classes: loss={name} takes two; use loss=log_loss",
                    labels.len()
                )
            }
            _ if labels.len() > MAX_CLASSES => {
                format!(
                    "the labels have more than {MAX_CLASSES} classes, the limit: for amounts use loss=squared_error"
                )
            }
            _ => return name_classes(labels, named),
        };
        Err(Error::Data(problem))
    }

    /// Replaces each label with the index of its class.
    pub fn index_classes(&mut self, classes: &Classes) -> Result<()> {
        let index = |label: f64| classes.labels.partition_point(|&known| known < label);
        // Names identify classes across data sets, whatever numbers each gives them.
        let names = self.data.class_names();
        let by_name = |name: &String| classes.names.iter().position(|known| known == name);
        let renamed: Vec<_> = names
            .iter()
            .filter(|_| !classes.names.is_empty())
            .map(by_name)
            .collect();
        let class_of = |label: f64| match renamed.get(label as usize) {
            Some(class) => *class,
            None => Some(index(label)).filter(|&class| classes.labels.get(class) == Some(&label)),
        };
        let mut unchanged = true;
        for row in self.active() {
            let class = class_of(self.label[row])
                .ok_or_else(|| self.bad_label(row, "the model has no such class"))?;
            unchanged &= class as f64 == self.label[row];
        }
        if !unchanged {
            let indices = self
                .label
                .iter()
                .map(|&label| class_of(label).unwrap_or(0) as f64);
            self.label = memory::collect(indices)?.into();
        }
        Ok(())
    }

    /// The weight of each class, on all processes.
    pub fn class_totals(&self, cluster: &Cluster<'_>, classes: usize) -> Result<Vec<f64>> {
        class_totals(cluster, classes, &self.label, self.weight.as_deref())
    }

    /// Multiplies each row's weight by that of its class.
    pub fn weigh_classes(&mut self, class_weights: &[f64]) -> Result<()> {
        let weight_of = |(row, &class): (usize, &f64)| {
            let own = self.weight.as_ref().map_or(1.0, |weight| weight[row]);
            own * class_weights.get(class as usize).unwrap_or(&0.0)
        };
        self.weight = Some(memory::collect(self.label.iter().enumerate().map(weight_of))?.into());
        Ok(())
    }

    /// The rows listed in `origin`, or all.
    pub fn rows(
        &self,
        cluster: &Cluster<'_>,
        origin: Option<Vec<u32>>,
        outputs: usize,
        ranks: bool,
    ) -> Result<Rows<'a>> {
        let pick = |values: &Cow<'a, [f64]>, width: usize| -> Result<Cow<'a, [f64]>> {
            let Some(origin) = &origin else {
                return match values {
                    Cow::Borrowed(values) => Ok(Cow::Borrowed(*values)),
                    Cow::Owned(values) => memory::collect(values.iter().copied()).map(Cow::from),
                };
            };
            let mut picked = memory::with_capacity(origin.len() * width)?;
            origin
                .iter()
                .for_each(|&row| picked.extend(&values[row as usize * width..][..width]));
            Ok(picked.into())
        };
        let (role, rows) = (self.role, self.label.len());
        if let Some(offset) = self
            .data
            .offset()
            .filter(|offset| offset.len() != rows * outputs)
        {
            let given = offset.len();
            return Err(Error::Data(format!(
                "the {role} offset has {given} values: it needs {rows} rows x {outputs} raw outputs"
            )));
        }
        let label = pick(&self.label, 1)?;
        let (first, total) = cluster.offset_and_total(label.len())?;
        if total == 0 {
            return Err(Error::Data(format!(
                "the {role} data has no rows, or none with a weight above zero"
            )));
        }
        let mut weight = self
            .weight
            .as_ref()
            .map(|weight| pick(weight, 1))
            .transpose()?;
        let own = weight.as_deref().unwrap_or(&[1.0][..label.len().min(1)]);
        let own = (
            own.iter().any(|&weight| weight != 1.0),
            own.iter().copied().fold(0.0, f64::max),
        );
        let (weighted, heaviest) =
            cluster.combine(own, |all, one| *all = (all.0 | one.0, all.1.max(one.1)))?;
        if heaviest < LEAST_TOP_WEIGHT {
            return Err(Error::Data(format!(
                "the largest {role} weight is {heaviest:e}: it must be at least {LEAST_TOP_WEIGHT:e}"
            )));
        }
        match weight {
            None if weighted => weight = Some(memory::filled(label.len(), 1.0)?.into()),
            Some(_) if !weighted => weight = None,
            _ => {}
        }
        let queries = || {
            let queries = Queries::new(&pick(&self.data.group().unwrap_or_default().into(), 1)?)?;
            let mut shares = memory::filled(label.len(), 0.0)?;
            for query in queries.iter() {
                for row in query.iter().map(|&row| row as usize) {
                    shares[row] =
                        weight.as_ref().map_or(1.0, |weight| weight[row]) / query.len() as f64;
                }
            }
            Ok::<_, Error>((queries, shares))
        };
        Ok(Rows {
            offset: self
                .data
                .offset()
                .map(|offset| pick(&offset.into(), outputs))
                .transpose()?,
            group: (self.data.group().map(|ids| pick(&ids.into(), 1))).transpose()?,
            queries: ranks.then(queries).transpose()?,
            all_labels: self.data.label().unwrap_or_default(),
            label,
            weight,
            origin,
            first,
            total,
            heaviest,
        })
    }
}

/// Gives each class the name that the processes gave its label, if they gave any.
fn name_classes(labels: Vec<f64>, named: Vec<(f64, Option<String>)>) -> Result<Classes> {
    let mut names = vec![None; labels.len()];
    for (label, name) in named {
        let known = &mut names[labels.partition_point(|&known| known < label)];
        if *known.get_or_insert_with(|| name.clone()) != name {
            return Err(Error::Data(format!(
                "the ranks give label {label} different class names"
            )));
        }
    }
    let names = names
        .into_iter()
        .map(Option::flatten)
        .collect::<Option<_>>()
        .unwrap_or_default();
    Ok(Classes { labels, names })
}

/// The weight of each class, on all processes. Rows of weight zero may have any label.
pub fn class_totals(
    cluster: &Cluster<'_>,
    classes: usize,
    label: &[f64],
    weight: Option<&[f64]>,
) -> Result<Vec<f64>> {
    const RUN: usize = 64;
    let mut sums = vec![Sum::default(); classes];
    let mut runs = vec![Vec::new(); classes];
    for (row, &class) in label.iter().enumerate() {
        let class = (class as usize).min(classes - 1);
        runs[class].push(weight.map_or(1.0, |weight| weight[row]));
        if runs[class].len() == RUN {
            sums[class] += Sum::of(&runs[class]);
            runs[class].clear();
        }
    }
    sums.iter_mut()
        .zip(runs)
        .for_each(|(sum, run)| *sum += Sum::of(&run));
    let sums = cluster.totals(sums)?;
    Ok(sums.iter().map(Sum::value).collect())
}
