//! Makes sure that the processes of a distributed fit were given the same job.

use super::job::Job;
use crate::data::order;
use crate::metrics::Measure;
use crate::model::{Kind, LevelId, Levels, Schema};
use crate::params::{FeatureRef, Preset, TreeMethod, parse_pairs};
use crate::reduce::Cluster;
use crate::{Error, Result, memory, sort};
use std::cmp::Ordering;
use std::mem::take;

/// Compares the parameters, and what the data sets hold besides rows.
pub fn on_job(cluster: &Cluster<'_>, job: Job<'_>) -> Result<()> {
    if cluster.is_alone() {
        return Ok(());
    }
    let params = job.params;
    let metric = params.scoring.filter(|metric| {
        params.scoring.is_list()
            || metric.is_custom()
            || (params.n_iter_no_change.is_some() && metric.measure != Measure::OwnLoss)
    });
    let refusal = match metric {
        _ if params.tree_method == TreeMethod::Exact => {
            Some(("tree_method=exact".into(), "use tree_method=hist"))
        }
        _ if params.preset != Preset::None => {
            let what = format!("preset={}", params.preset.name());
            Some((what, "set the parameters yourself"))
        }
        _ if params.screened_features.is_some() => {
            let what = format!("screened_features={}", params.get("screened_features")?);
            Some((what, "pass the columns that you want"))
        }
        _ if params.derived_features > 0 => {
            let what = format!("derived_features={}", params.derived_features);
            Some((what, "pass them as columns"))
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
            "the number of targets",
            (job.train.rows() > 0).then_some(job.train.targets() as u64),
        ),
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
    let mut schemas = cluster.gather(own)?;
    let first = &schemas[0];
    let differs =
        |other: &Schema| other.names != first.names || other.features.len() != first.features.len();
    if let Some(rank) = schemas.iter().position(differs) {
        return Err(Error::Data(format!(
            "ranks 0 and {rank} differ in the names or order of their columns"
        )));
    }
    for column in 0..first.features.len() {
        let kinds = (schemas.iter_mut()).map(|schema| take(&mut schema.features[column].kind));
        let kinds = memory::collect(kinds)?;
        let label = || FeatureRef::at(column, &schemas[0].names);
        schemas[0].features[column].kind = merge_kinds(kinds, &label)?;
    }
    Ok(schemas.swap_remove(0))
}

/// One column's kind, from each rank's. A rank that has no value in it has no say.
fn merge_kinds(mut kinds: Vec<Kind>, column: &dyn Fn() -> FeatureRef) -> Result<Kind> {
    let has_say =
        |kind: &Kind| *kind != Kind::Untyped && kind.levels().is_none_or(|all| all.count() > 0);
    let Some(first) = kinds.iter().position(has_say) else {
        let typed = kinds.into_iter().find(|kind| *kind != Kind::Untyped);
        return Ok(typed.unwrap_or(Kind::Untyped));
    };
    let name = kinds[first].name();
    if let Some(rank) = (kinds.iter()).position(|kind| has_say(kind) && kind.name() != name) {
        let (column, other) = (column(), kinds[rank].name());
        return Err(Error::Data(format!(
            "ranks {first} and {rank} differ in the type of column {column}: {name} and {other}"
        )));
    }
    kinds.retain(has_say);
    if let Kind::Ordered(_) = kinds[0] {
        let lists = kinds.iter().filter_map(|kind| match kind.levels() {
            Some(Levels::Names(names)) => Some(&names[..]),
            _ => None,
        });
        let merged = order::merge(&memory::collect(lists)?)?.ok_or_else(|| {
            Error::Data(format!(
                "the ranks do not settle one order for the levels of column {}: give each the whole list",
                column()
            ))
        })?;
        return Ok(Kind::Ordered(Levels::Names(merged)));
    }
    let mut all = kinds.swap_remove(0);
    for kind in kinds {
        if let (Kind::Categorical(all), Kind::Categorical(more)) = (&mut all, kind) {
            match (all, more) {
                (Levels::Names(all), Levels::Names(more)) => unite(all, more, String::cmp)?,
                (Levels::Ids(all), Levels::Ids(more)) => unite(all, more, LevelId::total_cmp)?,
                _ => {}
            }
        }
    }
    Ok(all)
}

fn unite<T: PartialEq>(
    all: &mut Vec<T>,
    more: Vec<T>,
    order: fn(&T, &T) -> Ordering,
) -> Result<()> {
    memory::reserve(all, more.len())?;
    all.extend(more);
    sort::by(all, &order);
    all.dedup();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(levels: &str) -> Levels {
        Levels::Names(levels.split_whitespace().map(String::from).collect())
    }

    fn merge<const RANKS: usize>(kinds: [Kind; RANKS]) -> Result<Kind> {
        merge_kinds(kinds.into(), &|| FeatureRef::Name("size".into()))
    }

    #[test]
    fn a_rank_without_values_takes_the_kind_of_the_others() {
        let text = |levels| Kind::Categorical(names(levels));
        assert_eq!(
            merge([Kind::Untyped, text("b c"), text("a c")]),
            Ok(text("a b c"))
        );
        assert_eq!(merge([text(""), Kind::Time, Kind::Untyped]), Ok(Kind::Time));
        let message = merge([Kind::Number, Kind::Untyped, Kind::Time])
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("ranks 0 and 2") && message.contains("'size'"),
            "{message}"
        );
    }

    #[test]
    fn ordered_levels_merge_only_into_the_one_order_that_fits() {
        let ordered = |levels| Kind::Ordered(names(levels));
        assert_eq!(
            merge(["l xl", "xs s", "s m l"].map(ordered)),
            Ok(ordered("xs s m l xl"))
        );
        for lists in [["s m", "m s"], ["s m", "s l"]] {
            let message = merge(lists.map(ordered)).unwrap_err().to_string();
            assert!(
                message.contains("one order for the levels of column 'size'"),
                "{message}"
            );
        }
    }
}
