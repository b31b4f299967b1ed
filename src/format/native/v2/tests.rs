//! The packing of columns, and files that only a later release or an attacker would write.

use super::*;
use crate::model::{Derived, Operation, Tree};
use crate::predict::tests::random_models::{Draws, ModelSpec, RandomModel, SMALL};

fn model() -> Model {
    RandomModel::new(SMALL, &mut Draws::new(1)).model
}

fn payload(model: &Model) -> Vec<u8> {
    write(model, "", 0).unwrap()
}

fn with_section(payload: &[u8], name: &str, required: bool) -> Vec<u8> {
    let mut sections: List<Section<'_>> = decode(payload, wire()).unwrap();
    let body = Bytes(b"body");
    sections.0.push(Section {
        name,
        required,
        body,
    });
    encode(&sections, 0).unwrap()
}

/// Replaces a word by another of the same length.
fn respelled(mut bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|it| it == old.as_bytes());
    bytes[at.unwrap()..][..old.len()].copy_from_slice(new.as_bytes());
    bytes
}

#[test]
fn columns_keep_every_width_shift_and_length() {
    let draws = &mut Draws::new(2);
    for (width, len) in (0..=64).flat_map(|width| [0, 1, 7, 128, 129, 300].map(|len| (width, len)))
    {
        let (base, shift) = (draws.number().to_bits(), draws.below(65 - width) as u32);
        let mut item = || {
            let bits = (draws.below(usize::MAX) as u64).unbounded_shr(64 - width as u32);
            base.wrapping_add(bits.unbounded_shl(shift))
        };
        let items: Vec<u64> = (0..len).map(|_| item()).collect();
        let mut writer = Writer::default();
        items.iter().for_each(|&item| writer.push(item).unwrap());
        let bytes = encode(&writer, 0).unwrap();
        let mut reader: Reader<'_> = decode(&bytes, wire()).unwrap();
        assert!(len <= 8 * bytes.len() && reader.has(len as u64 + 1).is_err());
        assert_eq!(reader.take(len as u64, Reader::next).unwrap(), items);
        assert!(reader.next().is_err());
    }
}

#[test]
fn doubles_keep_their_bits() {
    let nan = f64::from_bits(0xfff8_0000_0000_1234);
    let values = [0.0, -0.0, nan, f64::NEG_INFINITY, 5e-324, f64::MAX, -0.1];
    let bytes = encode(&Writer::of_doubles(&values).unwrap(), 0).unwrap();
    let read = decode::<Reader<'_>>(&bytes, wire()).unwrap().into_doubles();
    assert!((read.unwrap().into_iter().map(f64::to_bits)).eq(values.map(f64::to_bits)));
}

#[test]
fn random_models_come_back_as_they_were() {
    for seed in 0..30 {
        let draws = &mut Draws::new(seed);
        let spec = ModelSpec {
            levels: draws.pick(&[0, 2, 300, u32::MAX]),
            leaves: draws.pick(&[1, 2, 40, 700]),
            chain: draws.below(3) == 0,
            stages: draws.pick(&[0, 1, 9]),
            outputs: draws.pick(&[1, 3]),
            ..SMALL
        };
        let model = RandomModel::new(spec, draws).model;
        assert!(read(&payload(&model)).unwrap().0 == model, "seed {seed}");
    }
}

#[test]
fn vector_leaves_are_stored() {
    let mut model = model();
    model.start = vec![0.0, 1.0, 2.0];
    for Tree {
        outputs, leaves, ..
    } in &mut model.trees
    {
        *outputs = 0..3;
        *leaves = leaves.iter().flat_map(|&it| [it, -it, 0.5]).collect();
    }
    let loaded = read(&payload(&model)).unwrap().0;
    assert!(loaded == model && loaded.stages() == SMALL.stages);
    loaded.validate().unwrap();
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let mut model = model();
    let (operation, parents) = (Operation::Ratio, [0, 1]);
    model.schema.derived.push(Derived { operation, parents });
    let known = payload(&model);
    for (bytes, name) in [
        (respelled(known.clone(), "ratio", "power"), "power"),
        (with_section(&known, "splines", true), "splines"),
        (respelled(known.clone(), "identity", "survival"), "survival"),
        (respelled(known.clone(), "number", "vector"), "vector"),
        (respelled(known.clone(), "codes", "dates"), "dates"),
    ] {
        let refusal = read(&bytes).unwrap_err().to_string();
        assert!(
            refusal.contains(name) && refusal.contains("newer release"),
            "{refusal}"
        );
    }
}

#[test]
fn a_later_record_of_the_fit_is_saved_again() {
    let later = with_section(&payload(&model()), "preset_choice", false);
    let loaded = read(&later).unwrap().0;
    assert!(loaded.trees == model().trees);
    assert_eq!(payload(&loaded), later);
}

#[test]
fn a_section_that_is_repeated_or_absent_is_damage() {
    let known = payload(&model());
    let twice = read(&with_section(&known, "trees", true)).unwrap_err();
    assert!(twice.to_string().contains("two sections \"trees\""));
    let absent = read(&[0]).unwrap_err();
    assert!(absent.to_string().contains("no section"));
}
