#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gboost_fuzz::exercise("lightgbm", bytes));
