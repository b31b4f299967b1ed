//! Generates the C header into `OUT_DIR`, and gives the shared library its SONAME.

use std::{env, error::Error, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/ffi");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file("cbindgen.toml")?)
        .with_src("src/ffi/mod.rs")
        .generate()?
        .write_to_file(out_dir.join("gboost.h"));

    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        let soname = concat!("libgboost.so.", env!("CARGO_PKG_VERSION_MAJOR"));
        // `rustc-cdylib-link-arg` would stamp the name on dependent crates too.
        println!("cargo::rustc-link-arg=-Wl,-soname,{soname}");
        // Each load takes thread-local keys that an unload would never give back.
        println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
        // A program linked in place looks for the SONAME in the build folder.
        #[cfg(unix)]
        if option_env!("CARGO_PRIMARY_PACKAGE").is_some()
            && let Some(link) = out_dir.ancestors().nth(3).map(|dir| dir.join(soname))
            && !link.is_symlink()
        {
            std::os::unix::fs::symlink("libgboost.so", link)?;
        }
    }
    Ok(())
}
