//! `wrap MODULE COMPONENT`: makes a component of a core module that wit-bindgen has annotated.

use anyhow::{Context, bail};
use std::{env, fs};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [from, to] = &arguments[..] else { bail!("usage: wrap MODULE COMPONENT") };
    let module = fs::read(from).with_context(|| format!("cannot read {from}"))?;
    let component = wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?;
    fs::write(to, component).with_context(|| format!("cannot write {to}"))
}
