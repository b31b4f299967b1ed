//! A fit in progress, one stage at a time.

use super::prepare::Prepared;
use super::rows::mask;
use super::scores::Scores;
use super::tree::{self, FitTree, Output, Stage};
use super::{start, tuning};
use crate::binning::Binner;
use crate::grow::Units;
use crate::hooks::{CustomLoss, Progress};
use crate::loss::{self, ClassShare, RowLoss, Tuning};
use crate::metrics::Metric;
use crate::model::{History, Model};
use crate::params::{Loss, Params};
use crate::random::Key;
use crate::reduce::Workers;
use crate::{Error, Result, memory, splits};

/// The child of a stage's key that draws its rows. Its trees use the numbers from 0.
const BAG_KEY: u64 = u64::MAX;

/// A model and the scores that it gives the training and validation rows.
pub struct Booster<'a> {
    workers: Workers<'a>,
    prepared: &'a Prepared<'a>,
    params: &'a Params,
    fitter: Box<dyn FitTree + 'a>,
    model: Model,
    train: Scores,
    valid: Option<Scores>,
    total_weight: f64,
    /// Which rows this stage is fitted to, if not all.
    bag: Option<Vec<bool>>,
    tuning: Tuning,
    /// That of the start value. Validation keeps to it, or a shrinking Huber delta would pass for progress.
    first_tuning: Option<Tuning>,
    units: Vec<Units>,
    /// For each output, how far splits on each feature have lowered the loss. Empty unless a
    /// feature has many levels.
    fitted: Vec<Vec<f64>>,
    /// The validation loss of the start value, and of the model before this fit's first stage.
    opening_losses: (f64, f64),
    /// The last out-of-bag loss.
    oob_loss: Option<f64>,
}

impl<'a> Booster<'a> {
    /// A fit with no stages yet, or with those of the model that it warm-starts.
    pub fn new(
        workers: Workers<'a>,
        prepared: &'a Prepared<'a>,
        params: &'a Params,
        custom: &mut Option<CustomLoss<'_>>,
    ) -> Result<Self> {
        let model = match &prepared.previous {
            Some((model, _)) => (*model).clone(),
            None => Model {
                schema: prepared.schema.clone(),
                loss: params.loss.name().into(),
                link: loss::link(params.loss, prepared.outputs),
                classes: prepared.classes.clone(),
                start: start::values(workers, prepared, params)?,
                trees: Vec::new(),
                needs_offset: prepared.needs_offset,
                history: History::default(),
            },
        };
        let scores = |rows| Scores::new(rows, params.loss, &model.start);
        let bag = (params.subsample < 1.0).then(|| memory::filled(prepared.train.len(), true));
        let mut booster = Booster {
            workers,
            prepared,
            params,
            fitter: tree::fitter(workers, prepared, params)?,
            train: scores(&prepared.train)?,
            valid: prepared.valid.as_ref().map(scores).transpose()?,
            total_weight: prepared.train.total_weight(workers)?,
            bag: bag.transpose()?,
            tuning: Tuning::default(),
            first_tuning: None,
            units: vec![Units::new::<2>(1, [0.0; 3]); prepared.outputs],
            fitted: vec![Vec::new(); prepared.outputs],
            opening_losses: (0.0, 0.0),
            oob_loss: model
                .history
                .oob_scores
                .last()
                .copied()
                .filter(|loss| !loss.is_nan()),
            model,
        };
        if prepared.binned.binners.iter().any(Binner::has_many_levels) {
            for fitted in &mut booster.fitted {
                *fitted = memory::filled(prepared.schema.features.len(), 0.0)?;
            }
            booster.note_gains(0);
        }
        let at_start = booster.open(custom)?;
        booster.opening_losses = (at_start, at_start);
        if let Some((_, replayed)) = &prepared.previous {
            for (scores, raw) in std::iter::once(&mut booster.train)
                .chain(&mut booster.valid)
                .zip(replayed)
            {
                scores.raw.copy_from_slice(raw);
            }
            booster.opening_losses.1 = booster.open(custom)?;
        }
        Ok(booster)
    }

    /// Readies the first gradients, and returns the validation loss.
    fn open(&mut self, custom: &mut Option<CustomLoss<'_>>) -> Result<f64> {
        self.ask(custom)?;
        self.tune()?;
        Ok(self.measure()?.1.unwrap_or(0.0))
    }

    /// The stages so far.
    pub fn stages(&self) -> usize {
        self.model.stages()
    }

    /// The validation loss of the start value, and of the model before this fit's first stage.
    pub fn opening_validation_losses(&self) -> (f64, f64) {
        self.opening_losses
    }

    /// The losses of the stages so far.
    pub fn history(&self) -> &History {
        &self.model.history
    }

    /// A metric on the validation rows of all processes, if there are any.
    pub fn validation_metric(&self, metric: Metric) -> Result<Option<f64>> {
        let valid = self.valid.as_ref().zip(self.prepared.valid.as_ref());
        let score = |(scores, rows): (&Scores, _)| {
            scores.metric(self.workers.cluster, rows, &self.model, self.params, metric)
        };
        valid.map(score).transpose()
    }

    /// Fits one more stage.
    pub fn step(&mut self, custom: &mut Option<CustomLoss<'_>>) -> Result<Progress> {
        let workers = self.workers;
        if self.params.loss != Loss::Custom {
            return workers.run(|| self.add_stage().and_then(|()| self.report()));
        }
        workers.run(|| self.add_stage())?;
        self.ask(custom)?;
        self.report()
    }

    /// The model, cut back to its first `stages`.
    pub fn into_model(mut self, stages: usize) -> Model {
        self.model.trees.truncate(stages * self.prepared.outputs);
        for series in series(&mut self.model.history) {
            series.truncate(stages);
        }
        self.model
    }

    fn ask(&mut self, custom: &mut Option<CustomLoss<'_>>) -> Result<()> {
        if self.params.loss != Loss::Custom {
            return Ok(());
        }
        let custom = custom
            .as_mut()
            .ok_or_else(|| Error::Parameter("loss=custom needs a loss callback".into()))?;
        self.train.ask(&self.prepared.train, *custom)?;
        let valid = self.valid.as_mut().zip(self.prepared.valid.as_ref());
        valid.map_or(Ok(()), |(scores, rows)| scores.ask(rows, *custom))
    }

    fn tune(&mut self) -> Result<()> {
        self.tuning = tuning::for_stage(self.workers, self.prepared, self.params, &self.train.raw)?;
        Ok(())
    }

    /// The loss in and out of the bag, and on the validation rows.
    fn measure(&mut self) -> Result<([f64; 2], Option<f64>)> {
        let Booster {
            workers,
            prepared,
            params,
            ..
        } = *self;
        let loss = loss::row_loss(params, self.tuning);
        let train = self.train.measure(
            workers,
            &prepared.train,
            params,
            &*loss,
            self.bag.as_deref(),
        )?;
        let valid = self.valid.as_mut().zip(prepared.valid.as_ref());
        let loss = loss::row_loss(params, *self.first_tuning.get_or_insert(self.tuning));
        let valid = valid.map(|(scores, rows)| scores.measure(workers, rows, params, &*loss, None));
        Ok((train, valid.transpose()?.map(|[loss, _]| loss)))
    }

    /// Draws this stage's rows, and returns their weight.
    fn draw_bag(&mut self, key: Key) -> Result<f64> {
        let rows = &self.prepared.train;
        let Some(bag) = &mut self.bag else {
            return Ok(self.total_weight);
        };
        let wanted = ((self.params.subsample * rows.total as f64) as usize).max(1);
        splits::subsample(self.workers, key, (rows.first, rows.total), wanted, bag)?;
        if rows.weight.is_none() {
            return Ok(wanted as f64);
        }
        rows.sum(self.workers, |block, terms| {
            terms.fill(1.0);
            mask(terms, &bag[block], true);
        })
    }

    fn add_stage(&mut self) -> Result<()> {
        let Booster {
            workers,
            prepared,
            params,
            ..
        } = *self;
        workers.team.check()?;
        let key = Key::new(params.random_state).child(self.stages() as u64);
        let bag_weight = self.draw_bag(key.child(BAG_KEY))?;
        self.tune()?;
        if self.bag.is_some() && self.oob_loss.is_none() {
            self.oob_loss = Some(self.measure()?.0[1]);
        }
        let (outputs, rows) = (prepared.outputs, prepared.train.len());
        let loss: Box<dyn RowLoss> = match outputs {
            1 => loss::row_loss(params, self.tuning),
            classes => Box::new(ClassShare::new(classes)),
        };
        // The classes' trees are independent, and sharing them out needs no waiting.
        let at_once = if workers.cluster.is_alone() {
            outputs
        } else {
            1
        };
        let stage = Stage {
            loss: &*loss,
            delta: self.tuning.delta,
            bag: self.bag.as_deref(),
            bag_weight,
            threads: workers.team.size().div_ceil(at_once),
        };
        let Scores { raw, derived, .. } = &mut self.train;
        let (mut train_raw, derived) = (&mut raw[..], &derived[..]);
        let mut valid_raw = self
            .valid
            .as_mut()
            .map_or(&mut [][..], |valid| &mut valid.raw);
        let valid_rows = valid_raw.len() / outputs;
        let shares = self
            .units
            .iter_mut()
            .enumerate()
            .map(|(output, units)| Output {
                index: output,
                key: key.child(output as u64),
                derived: match params.loss {
                    Loss::LambdaRank | Loss::Custom => {
                        Some((&derived[rows..2 * rows], &derived[..rows]))
                    }
                    _ if outputs > 1 => {
                        Some((&prepared.train.label[..], &derived[output * rows..][..rows]))
                    }
                    _ => None,
                },
                train_raw: train_raw.split_off_mut(..rows).unwrap_or_default(),
                valid_raw: valid_raw.split_off_mut(..valid_rows).unwrap_or_default(),
                units,
                fitted: &self.fitted[output],
            });
        let fit = |output| self.fitter.fit(&stage, output);
        let trees = match at_once {
            1 => shares.map(fit).collect::<Result<_>>()?,
            _ => workers.team.map(shares, fit)?,
        };
        memory::reserve(&mut self.model.trees, outputs)?;
        self.model.trees.extend(trees);
        self.note_gains(self.model.trees.len() - outputs);
        Ok(())
    }

    /// Adds the trees from `first` on to `fitted`. A short step realises twice its share of a gain.
    fn note_gains(&mut self, first: usize) {
        let (outputs, share) = (
            self.prepared.outputs,
            (2.0 * self.params.learning_rate).min(1.0),
        );
        for (index, tree) in self.model.trees.iter().enumerate().skip(first) {
            for split in tree.nodes.iter().filter_map(|node| node.split.as_ref()) {
                if let Some(fitted) = self.fitted[index % outputs].get_mut(split.feature as usize) {
                    *fitted += share * split.gain;
                }
            }
        }
    }

    fn report(&mut self) -> Result<Progress> {
        let ([train_loss, oob_loss], validation_loss) = self.measure()?;
        let oob_loss = self.bag.is_some().then_some(oob_loss);
        let oob_improvement = self
            .oob_loss
            .zip(oob_loss)
            .map(|(before, after)| before - after);
        self.oob_loss = oob_loss;
        let stage = self.stages();
        let losses = [Some(train_loss), validation_loss, oob_loss, oob_improvement];
        for (series, loss) in series(&mut self.model.history).into_iter().zip(losses) {
            // A warm start may measure what earlier stages did not, or the reverse.
            if loss.is_some() || !series.is_empty() {
                series.resize(stage - 1, f64::NAN);
                series.push(loss.unwrap_or(f64::NAN));
            }
        }
        Ok(Progress {
            stage,
            stages: self.params.n_estimators,
            train_loss,
            validation_loss,
            oob_improvement,
        })
    }
}

fn series(history: &mut History) -> [&mut Vec<f64>; 4] {
    [
        &mut history.train_score,
        &mut history.validation_score,
        &mut history.oob_scores,
        &mut history.oob_improvement,
    ]
}
