//! The public model: parameters, trees and predictor together.

mod explanations;
mod facts;
mod scores;
mod survival;
mod verbose;

use crate::data::borrowed::Grid;
use crate::data::{Dataset, Element, Field};
use crate::hooks::{Cancel, Flow, Hooks, Progress};
use crate::model::Model;
use crate::params::{Params, Preset};
use crate::predict::{Output, Predictor};
use crate::select::preset;
use crate::{Error, Result, boost, explain, format, memory};
use ndarray::{Array2, Axis, aview1};
use std::path::Path;
use std::sync::Arc;
use verbose::Reporter;

/// A regressor, classifier or ranker. A call that fails leaves it as it was, and clones share the
/// fitted trees.
///
/// ```
/// use gboost::{Dataset, Estimator, Field, Output, ndarray::array};
///
/// let x = array![[1.0], [2.0], [3.0], [4.0]];
/// let mut data = Dataset::from_view(x.view())?;
/// data.set(Field::Label, &[0.0, 0.0, 1.0, 1.0])?;
///
/// let mut model = Estimator::new("loss=log_loss".parse()?);
/// model.fit(&data, None, &mut Default::default())?;
/// assert_eq!(model.predict(&data, Output::Value)?, array![[0.0], [0.0], [1.0], [1.0]]);
/// # Ok::<(), gboost::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Estimator {
    params: Params,
    fitted: Option<Arc<Fitted>>,
}

struct Fitted {
    predictor: Predictor,
    /// Those of the fit, whatever has been set since.
    params: Params,
}

impl Fitted {
    fn new(model: Model, params: Params) -> Result<Arc<Self>> {
        let predictor = Predictor::new(Arc::new(model))?;
        Ok(Arc::new(Fitted { predictor, params }))
    }
}

impl Estimator {
    /// A model that is not fitted yet.
    pub fn new(params: Params) -> Self {
        let fitted = None;
        Estimator { params, fitted }
    }

    /// A fitted model, with the parameters that made it.
    pub fn from_model(model: Model, params: Params) -> Result<Self> {
        let fitted = Some(Fitted::new(model, params.clone())?);
        Ok(Estimator { params, fitted })
    }

    /// The parameters of the next fit.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Changes the parameters that the string names. Only `n_jobs` and `survival_times` act before
    /// the next fit.
    pub fn set_params(&mut self, text: &str) -> Result<()> {
        self.params.update(text)
    }

    #[inline]
    fn fitted(&self) -> Result<&Fitted> {
        self.fitted.as_deref().ok_or(Error::NotFitted)
    }

    /// The parameters that made the fitted model. These are the ones that are saved.
    pub fn fitted_params(&self) -> Result<&Params> {
        Ok(&self.fitted()?.params)
    }

    /// The fitted model, laid out for scoring.
    #[inline]
    pub fn predictor(&self) -> Result<&Predictor> {
        Ok(&self.fitted()?.predictor)
    }

    /// The fitted model, as plain data.
    pub fn model(&self) -> Result<&Model> {
        Ok(self.predictor()?.model())
    }

    /// Fits afresh or, with `warm_start`, adds stages. `valid` replaces `validation_fraction`.
    pub fn fit(
        &mut self,
        train: &Dataset<'_>,
        valid: Option<&Dataset<'_>>,
        hooks: &mut Hooks<'_>,
    ) -> Result<()> {
        let params = &self.params;
        if params.preset != Preset::None && hooks.collective.is_none() {
            for data in std::iter::once(train).chain(valid) {
                data.need_rows(&format!(
                    "preset={}, unlike preset=none,",
                    params.preset.name()
                ))?;
            }
        }
        let previous = self.model().ok().filter(|_| params.warm_start);
        let resume = |model| format::resume(model, params, train, hooks.collective);
        let resumed = previous.map(resume).transpose()?;
        let previous = resumed.as_deref();
        let job = boost::Job {
            params,
            train,
            valid,
            previous,
        };
        let mut reporter = Reporter::new(params.verbose);
        let wanted = reporter.is_some() || hooks.progress.is_some();
        let mut progress = |state: &Progress| {
            if let Some(reporter) = &mut reporter {
                reporter.stage(state);
            }
            (hooks.progress.as_mut()).map_or(Flow::Continue, |progress| progress(state))
        };
        let mut hooks = Hooks {
            progress: wanted.then_some(&mut progress),
            cancel: hooks.cancel,
            collective: hooks.collective,
            metric: hooks.metric,
            loss: hooks.loss.as_mut().map(|loss| &mut **loss as _),
        };
        let model = match params.preset {
            // Across processes the trainer refuses the preset, on all of them together.
            Preset::Auto | Preset::Compact if hooks.collective.is_none() => {
                scores::recorded(preset::fit(job, &mut hooks)?, job, &mut hooks)?
            }
            _ => boost::fit(job, &mut hooks)?,
        };
        self.fitted = Some(Fitted::new(model, params.clone())?);
        Ok(())
    }

    /// The number of outputs for each row, from the first `stages` stages (0 is all).
    #[inline]
    pub fn width(&self, kind: Output, stages: usize) -> Result<usize> {
        match kind {
            Output::Survival => Ok(self.curves(stages)?.1.len()),
            _ => self.predictor()?.width(kind, stages),
        }
    }

    /// The number of outputs for each row that [`Estimator::predict_staged`] writes, over all stages.
    pub fn staged_width(&self, kind: Output) -> Result<usize> {
        match kind {
            // Scoring refuses these with its reason, which a short buffer must not hide.
            Output::Leaf | Output::Shap | Output::ShapInteraction => self.fitted().map(|_| 0),
            _ => Ok(self.predictor()?.width(kind, 0)? * self.model()?.stages()),
        }
    }

    /// Scores data with every stage: one row of outputs for each row.
    pub fn predict(&self, data: &Dataset<'_>, kind: Output) -> Result<Array2<f64>> {
        let (rows, width) = (data.rows(), self.width(kind, 0)?);
        let mut out = memory::table(rows, width, 0.0)?;
        self.predict_into(data, kind, 0, &mut out, None)?;
        Array2::from_shape_vec((rows, width), out).map_err(|why| Error::Internal(why.to_string()))
    }

    /// Scores data with the first `stages` stages (0 is all), into rows x width, row-major.
    pub fn predict_into(
        &self,
        data: &Dataset<'_>,
        kind: Output,
        stages: usize,
        out: &mut [f64],
        cancel: Cancel<'_>,
    ) -> Result<()> {
        let (predictor, n_jobs) = (self.predictor()?, self.params.n_jobs);
        match kind {
            _ if data.is_stream() => data.score_batches(
                (out, 1, self.width(kind, stages)?),
                (n_jobs, cancel),
                &|batch, out| self.predict_into(batch, kind, stages, out, cancel),
            ),
            Output::Survival => self.predict_curves(data, stages, out, cancel),
            _ if kind.is_shap() => {
                explain::shap_output(predictor, data, kind, stages, out, n_jobs, cancel)
            }
            _ => predictor.predict(data, kind, stages, out, n_jobs, cancel),
        }
    }

    /// Scores data after every stage, into stages x rows x width, in time linear in the stages.
    pub fn predict_staged(
        &self,
        data: &Dataset<'_>,
        kind: Output,
        out: &mut [f64],
        cancel: Cancel<'_>,
    ) -> Result<()> {
        let (predictor, n_jobs) = (self.predictor()?, self.params.n_jobs);
        let score = |data: &Dataset<'_>, out: &mut [f64]| {
            predictor.predict_staged(data, kind, out, n_jobs, cancel)
        };
        match self.model()?.stages() {
            stages if data.is_stream() && self.staged_width(kind)? > 0 => data.score_batches(
                (out, stages, predictor.width(kind, 0)?),
                (n_jobs, cancel),
                &score,
            ),
            _ => score(data, out),
        }
    }

    /// Scores one row. Except for SHAP values, it takes no allocation, lock or thread.
    #[inline]
    pub fn predict_row<T: Element>(
        &self,
        x: &[T],
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) -> Result<()> {
        if kind == Output::Survival {
            let raw = |raw: &mut [f64]| self.predictor()?.predict_row(x, offset, Output::Raw, raw);
            return self.predict_curve(&raw, out);
        }
        if !kind.is_shap() {
            return self.predictor()?.predict_row(x, offset, kind, out);
        }
        let row = Grid::from_view(aview1(x).insert_axis(Axis(0)));
        self.explain_row((row, x.len()), offset, kind, out)
    }

    #[inline(never)]
    fn explain_row(
        &self,
        (row, cols): (Grid<'_>, usize),
        offset: Option<&[f64]>,
        kind: Output,
        out: &mut [f64],
    ) -> Result<()> {
        let mut data = Dataset::from_grid(row, 1, cols)?;
        if let Some(offset) = offset {
            data.set(Field::Offset, offset)?;
        }
        self.predict_into(&data, kind, 0, out, None)
    }

    /// Writes the fitted model in a format of [`format::export`].
    pub fn export(&self, format: &str, options: &str) -> Result<Vec<u8>> {
        format::export(self.model()?, self.fitted_params()?, format, options)
    }

    /// Reads a model in a format of [`format::import`].
    pub fn import(format: &str, bytes: &[u8]) -> Result<Self> {
        let (model, params) = format::read(format, bytes)?;
        Estimator::from_model(model, params)
    }

    /// Saves the fitted model. A failed save leaves the old file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        format::save(self.model()?, self.fitted_params()?, path.as_ref())
    }

    /// Loads what [`Estimator::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        format::load_with(path.as_ref(), Estimator::from_model)
    }

    /// Loads a file in any format of [`format::import`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        format::open_with(path.as_ref(), Estimator::from_model)
    }
}
