#![no_main]

use gboost::params::Params;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(params) = Params::parse(text) else {
        return;
    };
    // A model file holds this text, so it must read back the same.
    let saved = params.saved_text();
    assert_eq!(Params::parse(&saved).unwrap().saved_text(), saved);
    let shown = params.to_string();
    assert_eq!(Params::parse(&shown).unwrap().to_string(), shown);
    Params::default().update(text).unwrap();
});
