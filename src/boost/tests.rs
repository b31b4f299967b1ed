//! What only a team made inside the library can show.

use super::{Job, Prepared, run};
use crate::data::Dataset;
use crate::data::Field;
use crate::params::Params;
use crate::random::Key;
use crate::reduce::Workers;
use crate::threads::Team;

/// `n_jobs` is capped at the machine's cores, so only a team made here can be larger.
#[test]
fn more_threads_than_cores_give_the_same_model() {
    let draw = |row: usize, column: usize| {
        (Key::new(row as u64).draw(column as u64) % [9973, 300, 5][column % 3]) as f64
    };
    let x = ndarray::Array2::from_shape_fn((45_000, 9), |(row, column)| draw(row, column));
    let label = x
        .rows()
        .into_iter()
        .map(|x| (x[0] / 4000.0 + x[1] % 2.0 + x[3] / 9000.0).floor());
    let mut train = Dataset::from_view(x.view()).unwrap();
    train.set(Field::Label, &label.collect::<Vec<_>>()).unwrap();
    for text in [
        "max_depth=6 subsample=0.7 categorical_features=[1]",
        "loss=log_loss criterion=newton tree_method=fast",
        "loss=log_loss criterion=newton tree_method=hist",
        "loss=log_loss multi_strategy=shared",
        "loss=quantile alpha=[0.2,0.7] subsample=0.8",
        "loss=huber max_leaf_nodes=40 max_depth=none",
        "loss=quantile tree_method=exact max_features=4",
    ] {
        let params = &Params::parse(&format!("n_estimators=2 {text}")).unwrap();
        let models = [1, 2, 7, 33].map(|threads| {
            let (team, train) = (Team::new(threads, None), &train);
            let job = Job {
                params,
                train,
                valid: None,
                previous: None,
            };
            let workers = Workers::local(&team);
            run(
                workers,
                &Prepared::new(workers, job, None).unwrap(),
                params,
                None,
                None,
            )
            .unwrap()
        });
        assert!(models.iter().all(|model| *model == models[0]), "{text}");
    }
}
