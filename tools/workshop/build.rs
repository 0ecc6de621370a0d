//! Lists the files under `starters/` and `support/` for `embedded.rs`, so that a new starter is only new files.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn list(root: &Path, folder: &str, table: &mut String) -> Result<(), Box<dyn Error>> {
    let mut entries = fs::read_dir(root.join(folder))?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with(['.', '_'])) {
        let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            list(root, &name, table)?;
        } else {
            writeln!(table, "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))),")?;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut table = String::new();
    for folder in ["starters", "support"] {
        println!("cargo::rerun-if-changed={folder}");
        list(Path::new(&env::var("CARGO_MANIFEST_DIR")?), folder, &mut table)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("&[{table}]"))?)
}
