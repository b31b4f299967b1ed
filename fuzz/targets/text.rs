#![no_main]

use gboost::data::text::{Like, Source, Table};
use gboost::{Dataset, Error, Estimator, Output, Result};

/// The first byte chooses among these.
const OPTIONS: [&str; 8] = [
    "label=y",
    "label=y decimal=comma dates=mdy",
    "label=0 header=false skip=1",
    "label=y quote=none missing=[0, a]",
    "label=0 header=true id=1 last_line=3",
    "label=y group=1 weight=2 first_line=3",
    "label=y categorical=1 numeric=2 sep=space",
    "label=[0, 1] levels={2: [a, b]}",
];

fn fit(data: &Dataset<'_>) -> Result<Estimator> {
    let mut model = Estimator::new("n_estimators=1".parse()?);
    model.fit(data, None, &mut Default::default())?;
    Ok(model)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, text)) = bytes.split_first() else {
        return;
    };
    let source = Source::bytes("text", text.to_vec());
    let read = |stream: bool, like| {
        let options = format!("{} stream={stream}", OPTIONS[usize::from(choice) % 8]);
        let table = Table::read(&source, &options.parse().unwrap(), like, None);
        assert!(matches!(table, Ok(_) | Err(Error::Data(_))));
        table.map(|table| table.data)
    };
    let Ok(table) = read(false, None) else {
        return;
    };
    // A stream must give the same model or error, and scoring must read the same values.
    let (model, streamed) = (fit(&table), fit(&read(true, None).unwrap()));
    let saved = |model: &Result<Estimator>| model.clone()?.export("gboost", "");
    assert_eq!(saved(&model), saved(&streamed));
    if let Ok(model) = &model
        && let Ok(again) = read(false, Some(Like::Model(model.model().unwrap())))
        && again.rows() == table.rows()
    {
        assert_eq!(model.predict(&again, Output::Raw), model.predict(&table, Output::Raw));
    }
});
