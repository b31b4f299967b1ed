//! A crate that depends on gboost by git URL.

use gboost::{Dataset, Estimator, Field, Output, ndarray::array};

fn main() -> gboost::Result<()> {
    let x = array![[1.0], [2.0]];
    let mut data = Dataset::from_view(x.view())?;
    data.set(Field::Label, &[3.0, 7.0])?;
    let mut model = Estimator::new("loss=log_loss".parse()?);
    model.fit(&data, None, &mut Default::default())?;
    assert_eq!(model.predict(&data, Output::Value)?, array![[3.0], [7.0]]);
    Ok(())
}
