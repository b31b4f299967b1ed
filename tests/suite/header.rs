//! The committed header is the one that the source generates.

#[test]
fn committed_header_is_current() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/gboost.h"));
    let committed = include_str!("../../include/gboost.h");
    assert!(generated == committed, "run `make header` and commit it");
}
