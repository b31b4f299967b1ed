//! What a call adds to the kernels: links, offsets, stages, threads and errors.

use super::*;
use crate::data::Field;
use crate::model::{Classes, Link};

/// What a link makes of a row's raw scores, by the platform's own exponential.
fn linked(model: &Model, kind: Output, raw: &[f64]) -> Vec<f64> {
    let odds: Vec<f64> = match model.link {
        Link::Logistic { slope } if model.classes.is_none() => {
            return raw
                .iter()
                .map(|raw| 1.0 / (1.0 + (-slope * raw).exp()))
                .collect();
        }
        Link::Logistic { slope } => vec![1.0, (slope * raw[0]).exp()],
        _ => raw.iter().map(|raw| raw.exp()).collect(),
    };
    let total: f64 = odds.iter().sum();
    let best = (0..odds.len())
        .max_by(|&a, &b| odds[a].total_cmp(&odds[b]))
        .unwrap();
    match (kind, &model.classes, model.link) {
        (Output::Probability, ..) => odds.iter().map(|odds| odds / total).collect(),
        (_, Some(classes), _) => vec![classes.labels[best]],
        (_, None, Link::Identity) => raw.to_vec(),
        (_, None, Link::Exp) => odds,
        (_, None, Link::MeanDeviation) => vec![raw[0], odds[1]],
        _ => {
            let mut sorted = raw.to_vec();
            sorted.sort_by(f64::total_cmp);
            sorted
        }
    }
}

#[test]
fn links_offsets_and_stages_give_the_same_bits_every_way() {
    let logistic = Link::Logistic { slope: 2.0 };
    let links = [
        (Link::Identity, 2, 0),
        (Link::Exp, 1, 0),
        (logistic, 1, 0),
        (logistic, 1, 2),
        (Link::Softmax, 5, 5),
        (Link::Exp, 2, 0),
        (logistic, 3, 0),
        (Link::Ascending, 6, 0),
        (Link::MeanDeviation, 2, 0),
    ];
    let shared = links
        .iter()
        .filter(|link| link.1 > 1)
        .map(|link| (link, true));
    for (&(link, outputs, classes), shared) in links.iter().zip([false; 9]).chain(shared) {
        let make = if shared {
            RandomModel::shared
        } else {
            RandomModel::new
        };
        let draws = &mut Draws::new(4);
        let sample = make(ModelSpec { outputs, ..SMALL }, draws);
        let x = sample.rows(520, true, draws);
        let labels = (0..classes).map(|class| f64::from(3 * class - 4)).collect();
        let classes = (classes > 0).then_some(Classes {
            labels,
            names: Vec::new(),
        });
        let model = Arc::new(Model {
            link,
            classes,
            ..sample.model
        });
        let offsets: Vec<_> = (0..520 * outputs).map(|_| 9.0 * draws.number()).collect();
        let mut data = Dataset::from_view(x.view()).unwrap();
        data.set(Field::Offset, &offsets).unwrap();
        let scores = plain_walk(&model, x.view()).1.into_iter().zip(&offsets);
        let raw: Vec<_> = scores.map(|(score, offset)| score + offset).collect();

        let predictors = predictors(&model);
        for kind in [Output::Value, Output::Probability]
            .into_iter()
            .take(1 + usize::from(model.classes.is_some()))
        {
            let ours = row_by_row(&predictors[0], x.view(), Some(&offsets), kind);
            let theirs = raw
                .chunks(outputs)
                .flat_map(|raw| linked(&model, kind, raw));
            assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs()
                <= 1e-13 * b.abs().max(1e-9)
                    + 1e-14
                        * f64::from(matches!(
                            link,
                            Link::Identity | Link::Ascending | Link::MeanDeviation
                        ))));
            for predictor in &predictors {
                let mut staged = vec![f64::NAN; SMALL.stages * ours.len()];
                predictor
                    .predict_staged(&data, kind, &mut staged, 2, None)
                    .unwrap();
                assert!(staged.ends_with(&ours));
                for (stage, table) in staged.chunks(ours.len()).enumerate() {
                    assert!(table == predict(predictor, &data, kind, stage + 1));
                }
            }
        }
    }
}

#[test]
fn threads_share_large_inputs_and_can_be_cancelled() {
    let draws = &mut Draws::new(5);
    let sample = RandomModel::new(
        ModelSpec {
            stages: 100,
            ..SMALL
        },
        draws,
    );
    let x = sample.rows(30_000, true, draws);
    let predictor = Predictor::new(Arc::new(sample.model)).unwrap();
    let data = Dataset::from_view(x.view()).unwrap();
    let mut out = predict(&predictor, &data, Output::Raw, 0);
    assert!(out == row_by_row(&predictor, x.view(), None, Output::Raw));
    let cancelled = predictor.predict(&data, Output::Raw, 0, &mut out, 2, Some(&|| true));
    assert_eq!(cancelled, Err(Error::Cancelled));
}

#[test]
fn bad_calls_name_their_cause() {
    let model = RandomModel::new(SMALL, &mut Draws::new(6)).model;
    let predictor = Predictor::new(Arc::new(Model {
        needs_offset: true,
        ..model
    }))
    .unwrap();
    let x = Array2::<f64>::zeros((2, 6));
    let (data, out) = (Dataset::from_view(x.view()).unwrap(), &mut [7.0; 17]);
    let mut row = |cols, offset, kind| predictor.predict_row(&[0.0; 6][..cols], offset, kind, out);
    let failures = [
        (row(5, None, Output::Leaf), "5 columns"),
        (row(6, None, Output::Value), "offset"),
        (row(6, Some(&[0.0; 2]), Output::Value), "offset has 2"),
        (row(6, Some(&[f64::NAN]), Output::Value), "finite"),
        (row(6, Some(&[0.0]), Output::Probability), "classifier"),
        (
            predictor.predict(&data, Output::Raw, 0, out, 1, None),
            "offset",
        ),
        (
            predictor.predict(&data, Output::Leaf, 10, out, 1, None),
            "stages is 10",
        ),
        (
            predictor.predict(&data, Output::Leaf, 0, out, 1, None),
            "18 are needed",
        ),
        (
            predictor.predict_staged(&data, Output::Leaf, out, 1, None),
            "every stage",
        ),
    ];
    for (result, cause) in failures {
        assert!(result.unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert_eq!(*out, [7.0; 17]);
}
