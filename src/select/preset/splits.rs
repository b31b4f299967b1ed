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

/// The most folds of rows in time order. Earlier ones would be trained on too little, too long ago.
const FOLDS_IN_TIME: usize = 3;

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
        if params.ordered {
            return Self::in_time(job, plan, team);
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

    /// The latest folds, last first. A copy of an earlier row is as likely to come again as it was to
    /// be held out, so none are sought.
    fn in_time(job: Job<'a>, plan: &Plan, team: &Team<'_>) -> Result<Self> {
        let (data, params, mut splits) = (job.train, job.params, Splits::default());
        let mut units = data.clone();
        // One group tells nothing.
        if (data.group()).is_some_and(|ids| ids.iter().all(|&id| id == ids[0])) {
            units.clear(Field::Group);
        }
        // Groups that overlap are the caller's to mend, while too few only leave no folds.
        crate::splits::units_in_time(&weighted_rows(data)?, units.group())?;
        let Some(folds) = assign_folds(job, plan, &units, team)?.pop() else {
            return Ok(splits);
        };
        let latest = folds.numbers()?.into_iter().rev();
        for fold in latest.take(plan.fits.min(FOLDS_IN_TIME)) {
            team.check()?;
            if let Some(sides) = judgeable(params.loss, folds.for_loss(params.loss, data, fold)?)? {
                splits.places.push(folds.training_places(&sides[0], fold)?);
                splits.sides.push(sides);
            }
        }
        Ok(splits)
    }
}

/// A split less the held-out rows of classes that come too late for its fit. None if a side has
/// nothing to learn from or to judge by.
fn judgeable(loss: Loss, [train, mut held]: [Dataset<'_>; 2]) -> Result<Option<[Dataset<'_>; 2]>> {
    if loss.is_classifier() {
        let weighted = train.subset(&weighted_rows(&train)?)?;
        let classes = distinct(&[weighted.label().unwrap_or_default()])?;
        let is_known = |label: f64| {
            classes.get(classes.partition_point(|&class| class < label)) == Some(&label)
        };
        let labels = held
            .label()
            .unwrap_or_default()
            .iter()
            .step_by(held.targets());
        let known = labels.zip(0..).filter(|(label, _)| is_known(**label));
        let known = memory::collect(known.map(|(_, row)| row))?;
        if classes.len() < 2 || known.is_empty() {
            return Ok(None);
        }
        held = held.subset(&known)?;
    }
    for side in [&train, &held] {
        if let Some(events) = side.event()
            && !(weighted_rows(side)?.iter()).any(|&row| events[row as usize] == 1.0)
        {
            return Ok(None);
        }
    }
    Ok(Some([train, held]))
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
            ordered: job.params.ordered,
            random_state: job.params.random_state.wrapping_add(seed as u64),
        };
        match Folds::with_team(data, &options, team) {
            Err(Error::Data(_)) => None,
            outcome => Some(outcome),
        }
    };
    if job.params.is_set("validation_fraction") {
        let parts = Parts::HoldOut(job.params.validation_fraction);
        return (0..if job.params.ordered { 1 } else { plan.fits })
            .filter_map(|fit| assign(parts, fit))
            .collect();
    }
    // In time order, the earliest part is no fold.
    let mut counts = (2..=plan.folds - usize::from(job.params.ordered)).rev();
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
