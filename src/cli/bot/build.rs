//! `vivarium bot build`.

use crate::bots;
use crate::cli::contest::TrustArguments;
use anyhow::{Context, ensure};
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_bots::Limits;
use vivarium_sync::message::Printable;
use vivarium_workshop::Workshop;

pub const HELP: &str = "\
Building runs the source's own code, so it is done in a sandbox wherever that works (Linux, with bubblewrap): with no \
network, none of your files or environment, and bounded time, memory and disk. Commands that take a BOT build it \
themselves, in the same way.
A King of Bots .java file and exec:COMMAND need no building. 

Examples:
  vivarium bot build my-bot --out old.wasm
  vivarium bot build entry.py --sandbox";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, or one .rs, .c, .js or .py file
    source: PathBuf,
    /// Where to write the component [default: the source's name with .wasm, in this folder]
    #[arg(long, short, value_name = "FILE.wasm")]
    out: Option<PathBuf>,
    #[command(flatten)]
    sandboxing: TrustArguments,
    /// Print file, language, world and bytes as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    if let Some(out) = &arguments.out {
        // A slip here must not cost the author a source file.
        let is_wasm = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"));
        ensure!(is_wasm, "--out names the component, so it must end in .wasm, and {} does not", out.display());
    }
    let workshop = Workshop::new(bots::host(Limits::default(), None)?, bots::user_cache());
    let built = workshop.build(&arguments.source, arguments.sandboxing.trust())?;
    let out = arguments.out.unwrap_or_else(|| format!("{}.wasm", built.name).into());
    let file = out.to_string_lossy();
    let bytes = built.component.len();
    out.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(&out, &built.component))
        .with_context(|| format!("cannot write {}", Printable(&file)))?;

    let language = built.language.to_string();
    let world = built.world.to_string();
    let report = if arguments.json {
        serde_json::json!({ "file": file, "language": language, "world": world, "bytes": bytes }).to_string()
    } else {
        format!("wrote {}: {language}, world {world}, {}", Printable(&file), indicatif::DecimalBytes(bytes as u64))
    };
    crate::cli::print(&(report + "\n"))?;
    Ok(ExitCode::SUCCESS)
}
