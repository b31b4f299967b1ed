//! The rows that each fit is trained on, and those that judge it.

use super::copies::{Closeness, Clusters, join_close_rows};
use super::plan::Plan;
use crate::boost::Job;
use crate::data::{Dataset, Field};
use crate::metrics::distinct;
use crate::objective::Queries;
use crate::params::Loss;
use crate::select::folds::{Folds, NEVER_TESTED, weighted_rows};
use crate::select::options::{Parts, SplitOptions};
use crate::threads::Team;
use crate::{Error, Result, memory};

/// Training and held-out rows. Groups and copies of a row stay on one side.
#[derive(Default)]
pub struct Splits<'a> {
    /// Both sides of each split. Very few rows give fewer splits than the plan has fits, or none.
    pub sides: Vec<[Dataset<'a>; 2]>,
    /// For each split, where its training rows lie among all rows.
    pub places: Vec<Option<Vec<u32>>>,
    /// Whether any rows were joined for being close.
    pub has_copies: bool,
    /// Whether a group holds a quarter of the rows or more, which a fit cannot spare.
    pub has_large_group: bool,
}

impl<'a> Splits<'a> {
    pub fn new(job: Job<'a>, plan: &Plan, closeness: Closeness, team: &Team<'_>) -> Result<Self> {
        let (data, params) = (job.train, job.params);
        if let Some(valid) = job.valid {
            return Ok(Splits {
                sides: vec![[data.clone(), valid.clone()]],
                places: vec![None],
                ..Splits::default()
            });
        }
        if !plan.can_spare_rows {
            return Ok(Splits::default());
        }
        let rows = weighted_rows(data)?;
        let weighted = data.subset(&rows)?;
        let labels = weighted.label().unwrap_or_default();
        let mut clusters = Clusters::new(rows.len())?;
        let has_groups = join_groups(&weighted, &mut clusters)?;
        let mut splits = Splits {
            sides: Vec::new(),
            places: Vec::new(),
            has_large_group: has_groups && 4 * clusters.largest() >= rows.len(),
            has_copies: params.loss != Loss::LambdaRank
                && join_close_rows(
                    team,
                    &weighted.bind(&plan.schema)?,
                    (labels, weighted.targets()),
                    closeness,
                    &mut clusters,
                )?,
        };

        // Groups are spread by their size, and other clusters by the label of their first row.
        let firsts = memory::collect((0..rows.len() as u32).map(|row| clusters.first(row)))?;
        let is_unit = |&row: &u32| has_groups || firsts[row as usize] == row;
        let unit_rows = memory::collect((0..rows.len() as u32).filter(is_unit))?;
        let mut units = weighted.subset(&unit_rows)?;
        units.clear(Field::Group);
        if has_groups {
            let ids = memory::collect(firsts.iter().map(|&first| f64::from(first)))?;
            units.set(Field::Group, &ids)?;
        }
        for of_units in assign_folds(job, plan, &units, team)? {
            let mut folds = Folds(memory::filled(data.rows(), NEVER_TESTED)?);
            for (&unit, &fold) in unit_rows.iter().zip(&of_units.0) {
                folds.0[rows[unit as usize] as usize] = fold;
            }
            for (&row, &first) in rows.iter().zip(&firsts) {
                folds.0[row as usize] = folds.0[rows[first as usize] as usize];
            }
            if params.loss.is_classifier() {
                train_on_every_class(&mut folds, &rows, labels)?;
            }
            for fold in folds.numbers()?.into_iter().take(plan.fits) {
                team.check()?;
                let sides = folds.for_loss(params.loss, data, fold)?;
                splits.places.push(folds.training_places(&sides[0], fold)?);
                splits.sides.push(sides);
            }
        }
        Ok(splits)
    }
}

/// Joins the rows of each group, and says whether there are several. One group tells nothing.
fn join_groups(data: &Dataset<'_>, clusters: &mut Clusters) -> Result<bool> {
    let Some(ids) = data.group() else {
        return Ok(false);
    };
    if ids.iter().all(|&id| id == ids[0]) {
        return Ok(false);
    }
    let groups = Queries::new(&memory::collect(ids.iter().map(|id| id + 0.0))?)?;
    for pair in groups.iter().flat_map(|group| group.windows(2)) {
        clusters.join([pair[0], pair[1]], usize::MAX);
    }
    Ok(true)
}

/// As many of the plan's folds as the rows allow or, under `validation_fraction`, a split for each fit.
fn assign_folds(
    job: Job<'_>,
    plan: &Plan,
    data: &Dataset<'_>,
    team: &Team<'_>,
) -> Result<Vec<Folds>> {
    let assign = |parts, seed: usize| {
        let options = SplitOptions {
            parts,
            shuffle: true,
            stratify: true,
            random_state: job.params.random_state.wrapping_add(seed as u64),
        };
        match Folds::with_team(data, &options, team) {
            Err(Error::Data(_)) => None,
            outcome => Some(outcome),
        }
    };
    if job.params.is_set("validation_fraction") {
        let parts = Parts::HoldOut(job.params.validation_fraction);
        return (0..plan.fits)
            .filter_map(|fit| assign(parts, fit))
            .collect();
    }
    let mut counts = (2..=plan.folds).rev();
    let most = counts.find_map(|folds| assign(Parts::Folds(folds), 0));
    most.into_iter().collect()
}

/// A class that lies wholly in one fold is never held out, so that every fit knows every class.
/// `labels` are those of `rows`.
fn train_on_every_class(folds: &mut Folds, rows: &[u32], labels: &[f64]) -> Result<()> {
    let classes = distinct(&[labels])?;
    let class = |label: f64| classes.partition_point(|&class| class < label);
    let mut spans = memory::filled(classes.len(), (i32::MAX, i32::MIN))?;
    for (&row, &label) in rows.iter().zip(labels) {
        let ((least, most), fold) = (&mut spans[class(label)], folds.0[row as usize]);
        (*least, *most) = (fold.min(*least), fold.max(*most));
    }
    for (&row, &label) in rows.iter().zip(labels) {
        let fold = &mut folds.0[row as usize];
        if spans[class(label)] == (*fold, *fold) {
            *fold = NEVER_TESTED;
        }
    }
    Ok(())
}
