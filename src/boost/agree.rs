//! Makes sure that the processes of a distributed fit were given the same job.

use super::Job;
use crate::metrics::Measure;
use crate::model::{Kind, Levels, Schema};
use crate::params::{Preset, TreeMethod, parse_pairs};
use crate::reduce::Cluster;
use crate::{Error, Result};

/// Compares the parameters, and what the data sets hold besides rows.
pub fn on_job(cluster: &Cluster<'_>, job: Job<'_>) -> Result<()> {
    if cluster.is_alone() {
        return Ok(());
    }
    let params = job.params;
    let metric = params
        .scoring
        .filter(|metric| params.n_iter_no_change.is_some() && metric.measure != Measure::OwnLoss);
    let refusal = match metric {
        _ if params.tree_method == TreeMethod::Exact => {
            Some(("tree_method=exact".into(), "use tree_method=hist"))
        }
        _ if params.preset == Preset::Auto => {
            Some(("preset=auto".into(), "set the parameters yourself"))
        }
        Some(_) => Some((
            format!("scoring={}", params.get("scoring")?),
            "stop early by the loss",
        )),
        None => None,
    };
    if let Some((what, instead)) = refusal {
        return Err(Error::Parameter(format!(
            "{what} cannot run across processes: {instead}"
        )));
    }
    let mut params = job.params.clone();
    (params.verbose, params.n_jobs) = (0, 1);
    let texts = cluster.gather(params.to_string())?;
    let first = parse_pairs(&texts[0])?;
    for (rank, text) in texts
        .iter()
        .enumerate()
        .filter(|(_, text)| **text != texts[0])
    {
        let pairs = parse_pairs(text)?;
        if let Some(((name, theirs), (_, first))) = pairs
            .iter()
            .zip(&first)
            .find(|(theirs, first)| theirs != first)
        {
            return Err(Error::Parameter(format!(
                "{name} is {theirs} on rank {rank} but {first} on rank 0"
            )));
        }
    }
    let previous = job
        .previous
        .map(|model| (model.trees.len(), model.history.train_score.last().copied()));
    let has_offset = |data: &crate::data::Dataset<'_>| {
        (data.rows() > 0).then_some(data.offset().is_some().into())
    };
    let facts = [
        ("the number of columns", Some(job.train.cols() as u64)),
        (
            "whether there is validation data",
            Some(job.valid.is_some().into()),
        ),
        ("whether there are offsets", has_offset(job.train)),
        (
            "the model to warm-start",
            Some(previous.map_or(0, |(trees, loss)| {
                trees as u64 ^ loss.map_or(0, f64::to_bits)
            })),
        ),
    ];
    let answers = cluster.gather(facts.map(|fact| fact.1))?;
    for (index, (what, _)) in facts.iter().enumerate() {
        let mut known = answers
            .iter()
            .enumerate()
            .filter_map(|(rank, facts)| Some((rank, facts[index]?)));
        if let Some(first) = known.next()
            && let Some((rank, _)) = known.find(|other| other.1 != first.1)
        {
            return Err(Error::Data(format!(
                "ranks {} and {rank} differ in {what}",
                first.0
            )));
        }
    }
    Ok(())
}

/// The schema of all processes' rows: the same columns, with every level that any of them holds.
pub fn on_schema(cluster: &Cluster<'_>, own: Schema) -> Result<Schema> {
    if cluster.is_alone() {
        return Ok(own);
    }
    let mut schemas = cluster.gather(own)?.into_iter().enumerate();
    let mut all = schemas.next().unwrap_or_default().1;
    for (rank, schema) in schemas {
        if schema.names != all.names {
            return Err(Error::Data(format!(
                "ranks 0 and {rank} differ in the names or order of their columns"
            )));
        }
        for (column, (all, one)) in all.features.iter_mut().zip(schema.features).enumerate() {
            match (&mut all.kind, one.kind) {
                (Kind::Number, Kind::Number) => {}
                (Kind::Categorical(Levels::Names(all)), Kind::Categorical(Levels::Names(more))) => {
                    unite(all, more)
                }
                (Kind::Categorical(Levels::Ids(all)), Kind::Categorical(Levels::Ids(more))) => {
                    unite(all, more)
                }
                _ => {
                    return Err(Error::Data(format!(
                        "ranks 0 and {rank} differ in the type of column {column}"
                    )));
                }
            }
        }
    }
    Ok(all)
}

fn unite<T: PartialOrd>(all: &mut Vec<T>, more: Vec<T>) {
    all.extend(more);
    all.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    all.dedup();
}
