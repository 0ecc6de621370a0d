//! Other users of the machine can read nothing that a server keeps.

use crate::live::Data;
use crate::live::program::Served;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use vivarium_client::{Client, Options};
use walkdir::WalkDir;

fn all_below(data: &Data) -> impl Iterator<Item = PathBuf> {
    WalkDir::new(data.0.path()).min_depth(1).into_iter().flatten().map(walkdir::DirEntry::into_path)
}

fn open_to_all(path: &Path) {
    fs::set_permissions(path, Permissions::from_mode(if path.is_dir() { 0o755 } else { 0o644 })).unwrap();
}

fn is_open(path: &Path) -> bool {
    path.metadata().is_ok_and(|facts| facts.permissions().mode() & 0o077 != 0)
}

#[test]
fn all_that_a_server_writes_or_has_left_is_private_in_a_folder_made_beforehand() {
    let data = Data::new();
    open_to_all(data.0.path());
    let server = Served::start(&data);
    let mut client = Client::connect(&server.url, Options::default()).unwrap();
    let room = client.open_room("life", &[]).unwrap();
    client.join(&room).unwrap();
    assert!(data.logs("life").len() > 1);
    assert_eq!(Vec::from_iter(all_below(&data).filter(|path| is_open(path))), Vec::<PathBuf>::new());
    drop(server);

    fs::create_dir_all(data.path("backups")).unwrap();
    fs::create_dir_all(data.path("cache/built")).unwrap();
    let operators = PathBuf::from(data.write("notes.txt", "the operator's own"));
    all_below(&data).filter(|path| !path.starts_with(data.path("cache/compiled"))).for_each(|path| open_to_all(&path));
    let _server = Served::start(&data);
    assert_eq!(Vec::from_iter(all_below(&data).filter(|path| is_open(path))), [operators]);
    assert!(is_open(data.0.path()));
}
