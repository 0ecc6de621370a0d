//! The built program, run as a user runs it.

use super::Data;
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vivarium"));
    command.args(arguments).env_remove("VIVARIUM_ADMIN_TOKEN");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Finished {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }

    /// One value for each line of standard output.
    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {self:?}")))
            .collect()
    }
}

pub fn run_with_input(arguments: &[&str], input: impl AsRef<[u8]>) -> Finished {
    let mut child = command(arguments).spawn().unwrap();
    drop(child.stdin.take().unwrap().write_all(input.as_ref()));
    Finished::of(child)
}

pub fn run(arguments: &[&str]) -> Finished {
    run_with_input(arguments, "")
}

/// `vivarium serve`. It stops when this is dropped, as its standard input closes.
pub struct Served {
    pub child: Child,
    pub url: String,
    pub ports: String,
}

impl Served {
    pub fn start(data: &Data) -> Self {
        Self::start_with(data, &["--http", "127.0.0.1:0"])
    }

    pub fn start_with(data: &Data, flags: &[&str]) -> Self {
        let mut command = command(&[&["--until-stdin-closes"], flags].concat());
        let mut child = command.env("VIVARIUM_DATA", data.0.path()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let url = lines.next().unwrap().strip_prefix("listening on ").unwrap().into();
        Self { child, url, ports: lines.next().unwrap() }
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop(self.child.wait());
    }
}
