//! Generates the C header into `OUT_DIR`, and gives the shared library its versioned name.

use std::path::{Path, PathBuf};
use std::{env, error::Error, io};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/ffi");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file("cbindgen.toml")?)
        .with_src("src/ffi/mod.rs")
        .generate()?
        .write_to_file(out_dir.join("gboost.h"));

    let major = env!("CARGO_PKG_VERSION_MAJOR");
    // Not when another crate depends on this one.
    let is_primary = option_env!("CARGO_PRIMARY_PACKAGE").is_some();
    match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "linux" => {
            let soname = format!("libgboost.so.{major}");
            // `rustc-cdylib-link-arg` would stamp the name on dependent crates too.
            println!("cargo::rustc-link-arg=-Wl,-soname,{soname}");
            // Each load takes thread-local keys that an unload would never give back.
            println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
            if is_primary {
                link_in_place(&out_dir, "libgboost.so", &soname)?;
            }
        }
        "macos" if is_primary => {
            let name = format!("libgboost.{major}.dylib");
            // Apple's linker takes this for libraries alone.
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/{name}");
            link_in_place(&out_dir, "libgboost.dylib", &name)?;
        }
        _ => {}
    }
    Ok(())
}

/// A program that is linked in place looks for the versioned name in the build folder.
#[cfg_attr(not(unix), allow(unused_variables))]
fn link_in_place(out_dir: &Path, library: &str, versioned: &str) -> io::Result<()> {
    #[cfg(unix)]
    if let Some(link) = out_dir.ancestors().nth(3).map(|dir| dir.join(versioned))
        && !link.is_symlink()
    {
        std::os::unix::fs::symlink(library, link)?;
    }
    Ok(())
}
