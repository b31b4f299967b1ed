#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // As it is, a mutated file only tries the header.
    let _ = gboost::format::import("gboost", bytes);

    // With its length and checksum put right, it tries the decoder and the validation.
    let mut mended = bytes.to_vec();
    if let Some((header, payload)) = mended.split_at_mut_checked(24) {
        header[12..20].copy_from_slice(&(payload.len() as u64).to_le_bytes());
        header[20..].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        gboost_fuzz::exercise("gboost", &mended);
    }
});
