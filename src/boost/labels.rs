//! Checks a data set's labels, and turns them into the rows that a fit uses.

use super::job::Job;
use crate::data::Dataset;
use crate::model::Classes;
use crate::objective::{Objective, Rows, Task, class_totals, positive_rows};
use crate::params::{ClassWeight, Loss, Params};
use crate::reduce::Cluster;
use crate::suggest::brief;
use crate::{Error, Result, memory};
use std::borrow::Cow;
use std::collections::HashMap;

/// The most classes. More is nearly always a numeric target given to a classifier.
const MAX_CLASSES: usize = 10_000;
/// Were all weights below this, their products with gradients would underflow.
const LEAST_TOP_WEIGHT: f64 = 1e-50;

/// A data set's labels as class indices, with class weights folded into its weights.
pub struct Labelled<'a> {
    pub data: &'a Dataset<'a>,
    /// Rows x targets, row-major.
    pub label: Cow<'a, [f64]>,
    targets: usize,
    weight: Option<Cow<'a, [f64]>>,
    role: &'static str,
}

impl<'a> Labelled<'a> {
    /// `targets` is that of all processes' training rows, and `role` names the data set in messages.
    pub fn new(
        data: &'a Dataset<'a>,
        params: &Params,
        targets: usize,
        role: &'static str,
    ) -> Result<Self> {
        let lacks = |field: &str, why: &str| {
            Error::Data(format!("the {role} data has no \"{field}\": {why}"))
        };
        let nothing = (data.rows() == 0).then_some(&[][..]);
        let label = data
            .label()
            .or(nothing)
            .ok_or_else(|| lacks("label", "a fit needs one for each row"))?;
        if label.len() != data.rows() * targets {
            return Err(Error::Data(format!(
                "the {role} data has {} labels a row, but the fit has {targets}",
                data.targets()
            )));
        }
        if params.loss.task() == Task::Ranking && data.group().or(nothing).is_none() {
            let why = format!("loss={} needs each row's query id", params.loss.name());
            return Err(lacks("group", &why));
        }
        let loss = params.loss.name();
        if params.loss.task() == Task::Survival && data.event().or(nothing).is_none() {
            let why = format!("loss={loss} needs 1 for each event, and 0 for each censored row");
            return Err(lacks("event", &why));
        }
        if params.loss.task() != Task::Survival && data.event().is_some() {
            return Err(Error::Data(format!(
                "the {role} data has an \"event\", which loss={loss} would ignore: use loss=cox or loss=aft"
            )));
        }
        let labelled = Labelled {
            data,
            label: label.into(),
            targets,
            weight: data.weight().map(Cow::from),
            role,
        };
        let names = data.class_names().len();
        let takes_classes =
            params.loss.is_classifier() || matches!(params.loss, Loss::Custom | Loss::CrossEntropy);
        if names > 0 && !takes_classes {
            let first = brief(&data.class_names()[0]);
            return Err(Error::Data(format!(
                "the {role} labels are classes, such as '{first}', and loss={loss} needs numbers: use loss=log_loss"
            )));
        }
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

    /// `index` counts through all targets of all rows.
    fn bad_label(&self, index: usize, why: &str) -> Error {
        let (role, label) = (self.role, self.label[index]);
        let row = match self.targets {
            1 => index.to_string(),
            targets => format!("{}, target {}", index / targets, index % targets),
        };
        Error::Data(format!("the {role} label at row {row} is {label}: {why}"))
    }

    /// The rows of positive weight.
    pub fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.data.rows())
            .filter(|&row| self.weight.as_ref().is_none_or(|weight| weight[row] > 0.0))
    }

    /// The classes of all processes' rows.
    fn find_classes(&self, cluster: &Cluster<'_>, loss: Loss) -> Result<Classes> {
        if let Some(row) = self.active().find(|&row| self.label[row].fract() != 0.0) {
            let why = "needs whole numbers, one for each class; for shares or soft labels use loss=cross_entropy";
            return Err(self.bad_label(row, &format!("loss={} {why}", loss.name())));
        }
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
    fn index_classes(&mut self, classes: &Classes) -> Result<()> {
        let index = |label: f64| classes.labels.partition_point(|&known| known < label);
        // Names identify classes across data sets, whatever numbers each gives them.
        let names = self.data.class_names();
        let known: HashMap<_, _> = classes.names.iter().zip(0..).collect();
        let by_name = |name: &String| known.get(name).copied();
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

    /// Multiplies each row's weight by that of its class.
    fn weigh_classes(&mut self, class_weights: &[f64]) -> Result<()> {
        let weight_of = |(row, &class): (usize, &f64)| {
            let own = self.weight.as_ref().map_or(1.0, |weight| weight[row]);
            own * class_weights.get(class as usize).unwrap_or(&0.0)
        };
        self.weight = Some(memory::collect(self.label.iter().enumerate().map(weight_of))?.into());
        Ok(())
    }

    /// The `chosen` rows, or else all of positive weight, checked for an objective.
    pub fn rows(
        &self,
        cluster: &Cluster<'_>,
        chosen: Option<Vec<u32>>,
        params: &Params,
        objective: &dyn Objective,
    ) -> Result<Rows<'a>> {
        let (role, all, outputs) = (self.role, self.data.rows(), objective.outputs());
        let mut labels =
            (self.active()).flat_map(|row| row * self.targets..(row + 1) * self.targets);
        if let Some((allows, allowed)) = objective.domain()
            && let Some(index) = labels.find(|&index| !allows(self.label[index]))
        {
            let why = format!("loss={} needs labels {allowed}", params.loss.name());
            return Err(self.bad_label(index, &why));
        }
        let offset = self.data.offset();
        if let Some(given) = offset.map(<[f64]>::len).filter(|&len| len != all * outputs) {
            return Err(Error::Data(format!(
                "the {role} offset has {given} values: it needs {all} rows x {outputs} raw outputs"
            )));
        }
        let copy = |values: &Cow<'a, [f64]>| match values {
            Cow::Borrowed(values) => Ok(Cow::Borrowed(*values)),
            Cow::Owned(values) => memory::to_vec(values).map(Cow::from),
        };
        let eventless = match chosen {
            Some(_) => "too few events to set some aside for n_iter_no_change",
            None => "no events: every row with a weight above zero is censored",
        };
        let rows = Rows {
            weight: self.weight.as_ref().map(copy).transpose()?,
            offset: offset.map(Cow::from),
            group: self.data.group().map(Cow::from),
            event: self.data.event().map(Cow::from),
            all_labels: self.data.label().unwrap_or_default(),
            origin: chosen.map_or_else(
                || positive_rows(self.weight.as_deref()),
                |rows| Ok(Some(rows)),
            )?,
            ..Rows::labelled(copy(&self.label)?, self.targets)?
        };
        match rows.select(cluster)? {
            Rows { total: 0, .. } => Err(Error::Data(format!(
                "the {role} data has no rows, or none with a weight above zero"
            ))),
            Rows {
                heaviest: heaviest @ ..LEAST_TOP_WEIGHT,
                ..
            } => Err(Error::Data(format!(
                "the largest {role} weight is {heaviest:e}: it must be at least {LEAST_TOP_WEIGHT:e}"
            ))),
            rows if params.loss.task() == Task::Survival
                && !cluster.any(rows.events().contains(&1.0))? =>
            {
                Err(Error::Data(format!("the {role} data has {eventless}")))
            }
            rows => Ok(rows),
        }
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

/// Finds a classifier's classes, and applies them and their weights to both data sets.
pub fn apply_classes<'a>(
    cluster: &Cluster<'_>,
    job: Job<'_>,
    train: &mut Labelled<'a>,
    mut valid: Option<&mut Labelled<'a>>,
) -> Result<Option<Classes>> {
    let params = job.params;
    if !params.loss.is_classifier() {
        if params.class_weight != ClassWeight::None {
            let loss = params.loss.name();
            return Err(Error::Parameter(format!(
                "class_weight needs a classifier, and loss={loss} has no classes: give the rows a \"weight\""
            )));
        }
        return Ok(None);
    }
    let classes = match job.previous.and_then(|model| model.classes.clone()) {
        Some(classes) => classes,
        None => train.find_classes(cluster, params.loss)?,
    };
    train.index_classes(&classes)?;
    valid
        .iter_mut()
        .try_for_each(|valid| valid.index_classes(&classes))?;
    if params.class_weight != ClassWeight::None && !classes.labels.is_empty() {
        let totals = class_totals(
            cluster,
            classes.labels.len(),
            &train.label,
            train.weight.as_deref(),
        )?;
        if let Some(weights) = params.class_weights(&classes, &totals)? {
            train.weigh_classes(&weights)?;
            valid
                .iter_mut()
                .try_for_each(|valid| valid.weigh_classes(&weights))?;
        }
    }
    Ok(Some(classes))
}

/// The training rows' weights under `class_weight`, if that is set.
pub fn class_weighted(cluster: &Cluster<'_>, job: Job<'_>) -> Result<Option<Vec<f64>>> {
    if job.params.class_weight == ClassWeight::None {
        return Ok(None);
    }
    job.params.outputs(job.train.targets())?;
    let mut train = Labelled::new(job.train, job.params, job.train.targets(), "training")?;
    apply_classes(cluster, job, &mut train, None)?;
    Ok(train.weight.map(Cow::into_owned))
}
