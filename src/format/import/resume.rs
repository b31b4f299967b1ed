//! Readies an imported model for a warm start.

use std::borrow::Cow;

use super::CODE_LIMIT;
use super::objective::{self, Match};
use crate::data::Dataset;
use crate::hooks::Collective;
use crate::model::{Kind, Levels, Link, Model, Schema};
use crate::params::{Loss, NdcgGain, Params};
use crate::reduce::Cluster;
use crate::threads::Team;
use crate::{Error, Result, memory};

/// The model as the trainer needs it to add stages. Only an import changes, and its predictions
/// do not, except that quantiles no longer cross.
pub fn resume<'m>(
    model: &'m Model,
    params: &Params,
    train: &Dataset<'_>,
    collective: Option<&dyn Collective>,
) -> Result<Cow<'m, Model>> {
    let Some(found) = objective::of_import(model) else {
        return Ok(Cow::Borrowed(model));
    };
    Cluster::together(collective, |cluster| {
        check_loss(model, found, params)?;
        let mut model = model.try_clone()?;
        model.loss = params.loss.name().into();
        // The files do not say whether training had an init_score or a base_margin.
        model.needs_offset = cluster.any(train.offset().is_some())?;
        // LightGBM's `sigmoid` only scales the raw scores.
        if let Link::Logistic { slope } = &mut model.link {
            let leaves = model.trees.iter_mut().flat_map(|tree| &mut tree.leaves);
            leaves
                .chain(&mut model.start)
                .for_each(|value| *value *= *slope);
            *slope = 1.0;
        }
        if params.loss.has_levels() && model.outputs() > 1 {
            model.link = Link::Ascending;
        }
        add_codes(&mut model.schema, train, cluster)?;
        Ok(Cow::Owned(model))
    })
}

fn check_loss(model: &Model, found: Match, params: &Params) -> Result<()> {
    let lacks = |name| {
        let advice =
            format!("its file does not give {name}: set it to the value it was trained with");
        (!params.is_set(name)).then_some(advice)
    };
    let obstacle = match found {
        Match::Nearest(_) => Some("gboost does not have that loss".into()),
        Match::Same(loss) if loss != params.loss => Some(format!(
            "it goes on with loss={}, not loss={}",
            loss.name(),
            params.loss.name()
        )),
        Match::Same(loss) if loss.has_levels() => lacks("alpha"),
        Match::Same(Loss::Tweedie) => lacks("tweedie_power"),
        Match::Same(_) if model.loss == objective::LINEAR_GAINS => (params.ndcg_gain
            != NdcgGain::Linear)
            .then(|| "it goes on with ndcg_gain=linear".into()),
        Match::Same(_) => None,
    };
    obstacle.map_or(Ok(()), |why| {
        Err(Error::Parameter(format!(
            "warm_start: the model was imported with the objective \"{}\", and {why}",
            model.loss
        )))
    })
}

/// A file need not name a feature's highest codes. Makes room for those in the training data, so
/// that new splits can tell them apart.
fn add_codes(schema: &mut Schema, train: &Dataset<'_>, cluster: &Cluster<'_>) -> Result<()> {
    let mut coded = Vec::new();
    for (index, feature) in schema.features.iter_mut().enumerate() {
        if let Kind::Categorical(Levels::Codes(count)) = &mut feature.kind {
            memory::push(&mut coded, (index, std::mem::replace(count, CODE_LIMIT)))?;
        }
    }
    if coded.is_empty() {
        return Ok(());
    }
    let inputs = train.bind(schema)?;
    let sparse = inputs
        .is_sparse()
        .then(|| inputs.sparse_columns(&Team::new(1, None)));
    let sparse = sparse.transpose()?;
    let mut column = memory::filled(if sparse.is_some() { 0 } else { train.rows() }, 0.0)?;
    for (feature, count) in &mut coded {
        let codes = match &sparse {
            Some(sparse) => &sparse.values[sparse.offsets[*feature]..sparse.offsets[*feature + 1]],
            None => {
                inputs.read_column(*feature, 0, &mut column);
                &column
            }
        };
        let valid = codes.iter().filter(|&&code| code < CODE_LIMIT.into());
        *count = valid.fold(*count, |count, &code| count.max(code as u32 + 1));
    }
    for (feature, count) in cluster.combine_each(coded, |all, one| all.1 = all.1.max(one.1))? {
        schema.features[feature].kind = Kind::Categorical(Levels::Codes(count));
    }
    Ok(())
}
