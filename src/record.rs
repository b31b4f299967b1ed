//! Scores rows whose columns are known beforehand, with no table, allocation or lock.

use crate::data::cell::{Cell, CellReader, gives_codes};
use crate::data::{Dataset, Element};
use crate::model::{Feature, Kind, Levels};
use crate::params::FeatureRef;
use crate::predict::Output;
use crate::{Error, Estimator, Result, memory};

/// A row is put together on the stack, in the smaller of these that holds it.
const FEW_FEATURES: usize = 32;
const MOST_FEATURES: usize = 1024;

/// Where one row's cells come from.
pub trait Cells {
    /// The cell of a column.
    fn cell(&self, column: usize) -> Result<Cell<'_>>;
}

/// A model as it was at one time, and a reader for each of its features.
pub struct RecordScorer {
    estimator: Estimator,
    /// Takes the place of `estimator` if a row of doubles cannot name each of its levels.
    twin: Option<Estimator>,
    readers: Vec<CellReader>,
    /// For messages: the columns' names, or else the features', or empty.
    names: Vec<String>,
}

/// Whether a plain array has no number for one of the feature's levels.
fn hides_a_level(feature: &Feature) -> bool {
    match feature.kind.levels() {
        Some(Levels::Ids(ids)) if ids.iter().any(|id| id.rest != 0) => true,
        _ => gives_codes(feature) && feature.zero_is_missing,
    }
}

/// The same model, but that the number for each such level is its code.
fn twin(estimator: &Estimator) -> Result<Estimator> {
    let mut model = estimator.model()?.try_clone()?;
    for feature in (model.schema.features.iter_mut()).filter(|feature| hides_a_level(feature)) {
        feature.zero_is_missing = false;
        if let Kind::Categorical(Levels::Ids(ids)) | Kind::Ordered(Levels::Ids(ids)) =
            &mut feature.kind
        {
            (ids.iter_mut().zip(0_u32..)).for_each(|(id, code)| *id = code.to_id());
        }
    }
    Estimator::from_model(model, estimator.params().clone())
}

impl RecordScorer {
    /// For rows like those of a table, which need have none. `missing` has, for each column, the
    /// text that means missing.
    pub fn new(
        estimator: &Estimator,
        table: &Dataset<'_>,
        missing: &[Option<&str>],
    ) -> Result<Self> {
        let schema = &estimator.model()?.schema;
        let inputs = table.bind(schema)?;
        let readers = (0..schema.features.len()).map(|at| inputs.cell_reader(at, missing));
        let names = match table.feature_names() {
            [] => &schema.names,
            names => names,
        };
        let needs_twin = schema.features.iter().any(hides_a_level);
        Ok(RecordScorer {
            estimator: estimator.clone(),
            twin: needs_twin.then(|| twin(estimator)).transpose()?,
            readers: memory::try_collect(readers)?,
            names: memory::copy_texts(names.iter().map(String::as_str))?,
        })
    }

    /// The model that it scores with.
    #[inline]
    pub fn estimator(&self) -> &Estimator {
        self.twin.as_ref().unwrap_or(&self.estimator)
    }

    /// Lends `work` the room that [`RecordScorer::score`] needs.
    #[inline]
    pub fn with_room(&self, work: &mut dyn FnMut(&mut [f64]) -> Result<()>) -> Result<()> {
        // Apart, so that only a wide row pays for the large stack frame.
        #[inline(never)]
        fn wide(len: usize, work: &mut dyn FnMut(&mut [f64]) -> Result<()>) -> Result<()> {
            match len <= MOST_FEATURES {
                true => work(&mut [0.0; MOST_FEATURES][..len]),
                false => work(&mut memory::filled(len, 0.0)?),
            }
        }
        match self.readers.len() {
            len @ ..=FEW_FEATURES => work(&mut [0.0; FEW_FEATURES][..len]),
            len => wide(len, work),
        }
    }

    /// Scores one row, which messages call `row`.
    #[inline]
    pub fn score(
        &self,
        (cells, row): (&impl Cells, usize),
        offset: Option<&[f64]>,
        kind: Output,
        (out, room): (&mut [f64], &mut [f64]),
    ) -> Result<()> {
        for (feature, (value, reader)) in room.iter_mut().zip(&self.readers).enumerate() {
            let blame = |error| self.blame(reader.column, error);
            let cell = cells.cell(reader.column).map_err(blame)?;
            *value = match reader.read_usual(cell) {
                Some(value) => value,
                None => self.read(feature, cell, row).map_err(blame)?,
            };
        }
        self.estimator().predict_row(room, offset, kind, out)
    }

    /// A cell as a number of a plain array.
    #[inline(never)]
    fn read(&self, index: usize, cell: Cell<'_>, row: usize) -> Result<f64> {
        let feature = &self.estimator.model()?.schema.features[index];
        let value = self.readers[index].read(feature, cell, row)?;
        crate::data::number_of_code(&self.estimator().model()?.schema.features[index], value)
    }

    #[cold]
    fn blame(&self, column: usize, error: Error) -> Error {
        match error {
            Error::Data(cause) => {
                let column = FeatureRef::at(column, &self.names);
                Error::Data(format!("column {column}: {cause}"))
            }
            error => error,
        }
    }
}
