//! Saving and loading among links, permissions, other writers and things that are not files.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use gboost::model::Model;
use gboost::params::Params;
use gboost::{Error, Result, format};
use tempfile::tempdir;

use super::samples;

fn save(model: &Model, path: &Path) -> Result<()> {
    format::save(model, &Params::default(), path)
}

fn load(path: &Path) -> Model {
    format::load(path).unwrap().0
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[track_caller]
fn assert_io_error<T>(result: Result<T>, cause: &str) {
    let error = result.err().unwrap();
    assert!(
        matches!(&error, Error::Io(message) if message.contains(cause)),
        "{error}"
    );
}

#[test]
fn a_save_goes_through_links_even_to_a_new_file() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("store")).unwrap();
    symlink("store/current", at("link")).unwrap();
    symlink("real", at("store/current")).unwrap();
    for model in [samples::mixed(), samples::binary()] {
        save(&model, &at("link")).unwrap();
        assert!(at("link").is_symlink() && at("store/current").is_symlink());
        assert_eq!(load(&at("store/real")), model);
    }
    symlink("loop", at("loop")).unwrap();
    assert_io_error(save(&samples::binary(), &at("loop")), "loop");
}

#[test]
fn a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own() {
    let folder = tempdir().unwrap();
    let (path, usual) = (
        folder.path().join("m".repeat(255)),
        folder.path().join("usual"),
    );
    fs::write(&usual, "").unwrap();
    save(&samples::mixed(), &path).unwrap();
    assert_eq!(mode(&path), mode(&usual));
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    save(&samples::binary(), &path).unwrap();
    assert_eq!(mode(&path), 0o640);
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("model");
    save(&samples::mixed(), &path).unwrap();
    assert!(
        save(
            &Model {
                start: Vec::new(),
                ..samples::binary()
            },
            &path
        )
        .is_err()
    );
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
    assert_io_error(save(&samples::binary(), &path), "read-only");
    assert_io_error(
        save(&samples::binary(), &folder.path().join("absent/model")),
        "absent/model",
    );
    assert_io_error(
        save(&samples::binary(), &folder.path().join("absent/")),
        "absent/",
    );
    assert_eq!(load(&path), samples::mixed());
    assert_eq!(entries(folder.path()), 1);
}

#[test]
fn readers_see_whole_models_while_others_save() {
    let folder = tempdir().unwrap();
    let path = &folder.path().join("model");
    let models = &[samples::mixed(), samples::chain(2000), samples::binary()];
    std::thread::scope(|scope| {
        for model in models {
            scope.spawn(move || {
                for _ in 0..10 {
                    save(model, path).unwrap();
                    assert!(models.contains(&load(path)));
                }
            });
        }
    });
    assert_eq!(entries(folder.path()), 1);
}

#[test]
fn only_regular_files_are_read_or_replaced() {
    let folder = tempdir().unwrap();
    let fifo = folder.path().join("fifo");
    assert!(
        Command::new("mkfifo")
            .arg(&fifo)
            .status()
            .unwrap()
            .success()
    );
    for (path, cause) in [(folder.path(), "directory"), (&*fifo, "not a regular file")] {
        assert_io_error(format::load(path), cause);
        assert_io_error(save(&samples::binary(), path), cause);
    }
    assert_io_error(format::load(Path::new("/dev/zero")), "not a regular file");
    assert_io_error(format::load(&folder.path().join("absent")), "absent");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = tempdir().unwrap();
    let (path, len) = (folder.path().join("huge"), 3_u64 << 30);
    let mut header = super::native_bytes(&samples::binary());
    header[12..20].copy_from_slice(&(len - 24).to_le_bytes());
    fs::write(&path, header).unwrap();
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_len(len)
        .unwrap();
    assert!(
        format::load(&path)
            .unwrap_err()
            .to_string()
            .contains("limit")
    );
}
