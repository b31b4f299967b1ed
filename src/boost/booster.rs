//! A fit in progress, one stage at a time.

use super::prepare::Prepared;
use super::resolution::FeatureGains;
use super::sketch::{self, Sketch};
use super::tree::{self, FitTree, Share, Stage};
use crate::grow::FixedPointScales;
use crate::hooks::{CustomMetric, LossCallback, Progress};
use crate::metrics::{Evaluation, Metric, OwnLoss, Predictions, Truth};
use crate::model::{History, Model, Tree};
use crate::objective::{Objective, Scores, Task, interleave, start_scores};
use crate::params::{Init, Loss, Params};
use crate::random::Key;
use crate::reduce::Workers;
use crate::{Result, memory, splits};

/// The children of a stage's key that draw its rows and its sketch. Its trees use the numbers from 0.
const BAG_KEY: u64 = u64::MAX;
const SKETCH_KEY: u64 = u64::MAX - 1;

/// A model and the scores that it gives the training and validation rows.
pub struct Booster<'a> {
    workers: Workers<'a>,
    prepared: &'a Prepared<'a>,
    params: &'a Params,
    fitter: Box<dyn FitTree + 'a>,
    model: Model,
    train: Scores<'a>,
    valid: Option<Scores<'a>>,
    total_weight: f64,
    /// Which rows this stage is fitted to, if not all.
    bag: Option<Vec<bool>>,
    /// What the splits are chosen on, if one tree serves all outputs.
    sketch: Option<Sketch>,
    /// For each tree of a stage, its scales in the last one.
    scales: Vec<FixedPointScales>,
    /// For each tree of a stage, how far splits on each feature have lowered the loss. Empty unless
    /// a feature has many levels.
    realised_gain: Vec<Vec<f64>>,
    /// What the fast method adapts to, under that method.
    gains: Option<FeatureGains>,
    /// The validation loss of the start value, and of the model before this fit's first stage.
    opening_losses: (f64, f64),
    /// The last out-of-bag loss.
    oob_loss: Option<f64>,
}

/// The model that a fit adds stages to.
fn first_model(
    workers: Workers<'_>,
    prepared: &Prepared<'_>,
    params: &Params,
    objective: &mut dyn Objective,
) -> Result<Model> {
    if let Some((previous, _)) = prepared.previous {
        let mut model = previous.try_clone()?;
        // These records would describe only the earlier stages.
        model.history.preset.clear();
        model.history.unknown.clear();
        return Ok(model);
    }
    Ok(Model {
        schema: prepared.schema.try_clone()?,
        loss: params.loss.name().into(),
        link: objective.link(),
        classes: prepared.labels.classes.clone(),
        start: match params.init {
            Init::Best => objective.start(workers, &prepared.labels.train)?,
            Init::Zero => vec![0.0; objective.outputs()],
        },
        trees: Vec::new(),
        needs_offset: prepared.labels.needs_offset,
        survival: None,
        history: History::default(),
    })
}

impl<'a> Booster<'a> {
    /// A fit with no stages yet, or with those of the model that it warm-starts.
    pub fn new(
        workers: Workers<'a>,
        prepared: &'a Prepared<'a>,
        params: &'a Params,
        callback: Option<LossCallback<'a>>,
    ) -> Result<Self> {
        let (labels, rows) = (&prepared.labels, &prepared.labels.train);
        let mut objective = params.objective(labels.width, callback)?;
        let model = first_model(workers, prepared, params, &mut *objective)?;
        let scores = |rows, objective| {
            let raw = start_scores(workers.team, rows, &model.start)?;
            Result::Ok(Scores {
                rows,
                objective,
                raw,
            })
        };
        let valid = (labels.valid.as_ref())
            .map(|rows| scores(rows, params.objective(labels.width, callback)?));
        let bag = (params.subsample < 1.0).then(|| memory::filled(rows.len(), true));
        let features = if prepared.binned.has_many_levels() {
            prepared.binned.features()
        } else {
            0
        };
        let is_monotone = !params.monotone_signs(&prepared.schema)?.is_empty();
        let sketch = sketch::is_shared(params, &model)?
            .then(|| Sketch::new(rows.len(), model.outputs(), is_monotone));
        let trees = if sketch.is_some() { 1 } else { model.outputs() };
        let mut booster = Booster {
            workers,
            prepared,
            params,
            fitter: tree::fitter(workers, prepared, params, &*objective)?,
            train: scores(rows, objective)?,
            valid: valid.transpose()?,
            total_weight: rows.total_weight(workers)?,
            bag: bag.transpose()?,
            sketch: sketch.transpose()?,
            scales: memory::filled(trees, FixedPointScales::new::<2>(1, [0.0; 3]))?,
            realised_gain: memory::try_collect((0..trees).map(|_| memory::filled(features, 0.0)))?,
            gains: (prepared
                .is_fast(params)
                .then(|| FeatureGains::new(&prepared.binned, rows.total)))
            .transpose()?,
            opening_losses: (0.0, 0.0),
            oob_loss: (model.history.oob_scores.last().copied()).filter(|loss| !loss.is_nan()),
            model,
        };
        booster.note_gains(0);
        booster.open()?;
        Ok(booster)
    }

    /// Brings the scores from the start value up to the model's last stage.
    fn open(&mut self) -> Result<()> {
        let (workers, Scores { rows, raw, .. }) = (self.workers, &self.train);
        let fingerprint = &|row| self.prepared.binned.fingerprint(row);
        if let Some(valid) = &mut self.valid {
            // Validation keeps to the first stage's loss, or a shrinking Huber delta would pass for progress.
            (valid.objective).begin_stage(workers, rows, raw, fingerprint)?;
        }
        if let Some(sketch) = &mut self.sketch
            && sketch::has_own_units(&*self.train.objective)
        {
            self.train.refresh(workers)?;
            let Scores {
                rows,
                objective,
                raw,
            } = &mut self.train;
            objective.begin_stage(workers, rows, raw, fingerprint)?;
            sketch.balance(workers, &self.train)?;
        }
        let at_start = self.validation_loss()?.unwrap_or(0.0);
        self.opening_losses = (at_start, at_start);
        if let Some((_, replayed)) = &self.prepared.previous {
            let all = std::iter::once(&mut self.train).chain(&mut self.valid);
            (all.zip(replayed)).for_each(|(scores, raw)| scores.raw.copy_from_slice(raw));
            self.opening_losses.1 = self.validation_loss()?.unwrap_or(0.0);
        }
        self.train.refresh(self.workers)
    }

    /// The stages so far.
    pub fn stages(&self) -> usize {
        self.model.stages()
    }

    /// The validation loss of the start value, and of the model before this fit's first stage.
    pub fn opening_validation_losses(&self) -> (f64, f64) {
        self.opening_losses
    }

    /// Whether each of several outputs is the probability of a label.
    pub fn is_multi_label(&self) -> bool {
        self.params.loss == Loss::CrossEntropy && self.model.outputs() > 1
    }

    /// The losses of the stages so far.
    pub fn history(&self) -> &History {
        &self.model.history
    }

    fn validation_loss(&mut self) -> Result<Option<f64>> {
        let loss = |valid: &mut Scores<'_>| {
            valid.refresh(self.workers)?;
            Ok(valid.mean_losses(self.workers, None)?[0])
        };
        self.valid.as_mut().map(loss).transpose()
    }

    /// A metric on this process's validation rows, if there are any.
    pub fn validation_metric(
        &self,
        metric: Metric,
        custom: CustomMetric<'_>,
    ) -> Result<Option<f64>> {
        let Some(Scores { rows, raw, .. }) = &self.valid else {
            return Ok(None);
        };
        let values = interleave(raw.chunks(rows.len().max(1)))?;
        let classes = (self.model.classes.as_ref()).map_or(&[][..], |classes| &classes.labels);
        let label = |&label: &f64| classes.get(label as usize).copied().unwrap_or(label);
        let evaluation = Evaluation {
            truth: Truth {
                labels: &memory::collect(interleave(rows.labels())?.iter().map(label))?,
                targets: rows.targets(),
                weights: rows.weight.as_deref(),
                groups: rows.group.as_deref(),
                events: rows.event.as_deref(),
            },
            predictions: Predictions {
                values: &values,
                width: self.model.outputs(),
                link: Some(self.model.link),
                classes,
            },
            own_loss: &OwnLoss {
                metric: custom,
                ..self.params.own_loss(None)
            },
        };
        evaluation.score(metric).map(Some)
    }

    /// Fits one more stage.
    pub fn step(&mut self) -> Result<Progress> {
        let (workers, task) = (self.workers, self.params.loss.task());
        let mut step = || self.add_stage().and_then(|()| self.report());
        if task == Task::Custom {
            step()
        } else {
            workers.run(step)
        }
    }

    /// The model, cut back to its first `stages`.
    pub fn into_model(mut self, stages: usize) -> Model {
        let model = &mut self.model;
        model.trees.truncate(stages * model.trees_per_stage());
        (model.history.series_mut().into_iter()).for_each(|series| series.truncate(stages));
        self.model
    }

    /// Draws this stage's rows, and returns their weight.
    fn draw_bag(&mut self, key: Key) -> Result<f64> {
        let (rows, Some(bag)) = (self.train.rows, &mut self.bag) else {
            return Ok(self.total_weight);
        };
        let wanted = ((self.params.subsample * rows.total as f64) as usize).max(1);
        splits::subsample(self.workers, key, (rows.first, rows.total), wanted, bag)?;
        match rows.weight {
            Some(_) => rows.sum(self.workers, |row| bag[row].into()),
            None => Ok(wanted as f64),
        }
    }

    fn add_stage(&mut self) -> Result<()> {
        let (workers, rows, outputs) = (self.workers, self.train.rows, self.model.outputs());
        workers.team.check()?;
        let key = Key::new(self.params.random_state).child(self.stages() as u64);
        let bag_weight = self.draw_bag(key.child(BAG_KEY))?;
        let fingerprint = &|row| self.prepared.binned.fingerprint(row);
        (self.train.objective).begin_stage(workers, rows, &self.train.raw, fingerprint)?;
        if self.bag.is_some() && self.oob_loss.is_none() {
            self.oob_loss = Some(self.train.mean_losses(workers, self.bag.as_deref())?[1]);
        }
        if let Some(sketch) = &mut self.sketch {
            sketch.draw(workers, key.child(SKETCH_KEY), &self.train)?;
        }
        // A stage's trees are independent, and sharing them out needs no waiting. Callbacks keep to this thread.
        let (trees, width) = (self.scales.len(), outputs / self.scales.len());
        let calls_back = !workers.cluster.is_alone() || self.params.loss.task() == Task::Custom;
        let at_once = if calls_back { 1 } else { trees };
        let stage = Stage {
            objective: &*self.train.objective,
            sketch: self.sketch.as_ref(),
            bag: self.bag.as_deref(),
            bag_weight,
            gains: self.gains.as_ref(),
            length: self.model.stages() as f64 * self.params.learning_rate,
            threads: workers.team.size().div_ceil(at_once),
        };
        let mut train_raw = &mut self.train.raw[..];
        let mut valid_raw = (self.valid.as_mut()).map_or(&mut [][..], |valid| &mut valid.raw);
        let (train_len, valid_len) = (train_raw.len() / trees, valid_raw.len() / trees);
        let shares = self
            .scales
            .iter_mut()
            .enumerate()
            .map(|(index, scales)| Share {
                outputs: index * width..(index + 1) * width,
                key: key.child(index as u64),
                train_raw: train_raw.split_off_mut(..train_len).unwrap_or_default(),
                valid_raw: valid_raw.split_off_mut(..valid_len).unwrap_or_default(),
                scales,
                realised_gain: &self.realised_gain[index],
            });
        let fit = |share| self.fitter.fit(&stage, share);
        let trees: Vec<Tree> = match at_once {
            1 => memory::try_collect(shares.map(fit))?,
            _ => workers.team.map(shares, fit)?,
        };
        let first = self.model.trees.len();
        memory::extend(&mut self.model.trees, trees)?;
        self.note_gains(first);
        self.train.refresh(workers)
    }

    /// Takes note of the trees from `first` on. A short step realises twice its share of a gain.
    fn note_gains(&mut self, first: usize) {
        let share = (2.0 * self.params.learning_rate).min(1.0);
        for tree in &self.model.trees[first..] {
            self.gains.iter_mut().for_each(|gains| gains.add(tree));
            for split in tree.splits() {
                if let Some(gain) =
                    self.realised_gain[tree.outputs.start].get_mut(split.feature as usize)
                {
                    *gain += share * split.gain;
                }
            }
        }
    }

    fn report(&mut self) -> Result<Progress> {
        let [train_loss, oob_loss] = self.train.mean_losses(self.workers, self.bag.as_deref())?;
        let validation_loss = self.validation_loss()?;
        let oob_loss = self.bag.is_some().then_some(oob_loss);
        let oob_improvement = (self.oob_loss.zip(oob_loss)).map(|(before, after)| before - after);
        self.oob_loss = oob_loss;
        let stage = self.stages();
        let losses = [Some(train_loss), validation_loss, oob_loss, oob_improvement];
        for (series, loss) in self.model.history.series_mut().into_iter().zip(losses) {
            // A warm start may measure what earlier stages did not, or the reverse.
            if loss.is_some() || !series.is_empty() {
                memory::resize(series, stage - 1, f64::NAN)?;
                memory::push(series, loss.unwrap_or(f64::NAN))?;
            }
        }
        Ok(Progress {
            stage,
            stages: self.params.n_estimators,
            train_loss,
            validation_loss,
            oob_improvement,
            scores: Vec::new(),
        })
    }
}
