//! Calendar parts of times, as derived features.

use gboost::data::Column;
use gboost::data::time::{TimeScale, Unit};
use gboost::model::Operation;
use gboost::{Dataset, Estimator, Field, Output};

fn dates(days: &[i32]) -> Dataset<'_> {
    let column = Column::numbers(days, None).with_time(TimeScale {
        is_duration: false,
        unit: Unit::Days,
        as_stored: false,
    });
    let mut data = Dataset::table(days.len()).unwrap();
    data.add_column(Some("sold"), column).unwrap();
    data
}

#[test]
fn the_parts_are_those_of_the_calendar() {
    let parts = |seconds| Operation::CALENDAR.map(|part| part.apply(seconds, seconds));
    // Thursday 29 February 2024 at 18:30, and Wednesday 31 December 1969 at 23:00.
    assert_eq!(parts(1_709_231_400.0), [18.5, 4.0, 29.0, 2.0 + 28.0 / 32.0]);
    assert_eq!(parts(-3599.5), [23.0, 3.0, 31.0, 12.0 + 30.0 / 32.0]);
    for seconds in [f64::NAN, f64::INFINITY, -1e12] {
        assert!(parts(seconds).iter().all(|part| part.is_nan()));
    }
}

#[test]
fn weekends_are_foreseen_after_the_last_date() {
    // Day 0 was a Thursday.
    let sales = |day: &i32| if (day + 3) % 7 >= 5 { 10.0 } else { 2.0 };
    let (past, future) = (
        Vec::from_iter(19_000..19_400),
        Vec::from_iter(19_400..19_430),
    );
    let mut train = dates(&past);
    (train.set(Field::Label, &Vec::from_iter(past.iter().map(sales)))).unwrap();
    for params in ["derived_features=1", "preset=auto ordered=true"] {
        let mut fitted = Estimator::new(params.parse().unwrap());
        fitted.fit(&train, None, &mut Default::default()).unwrap();
        let model = Estimator::import("gboost", &fitted.export("gboost", "").unwrap()).unwrap();
        assert_eq!(model.texts("derived_features").unwrap()[0], "weekday(sold)");
        let predicted = model.predict(&dates(&future), Output::Value).unwrap();
        for (day, predicted) in future.iter().zip(predicted) {
            assert!(
                (predicted - sales(day)).abs() < 0.5,
                "{params}: {predicted}"
            );
        }
    }
}
