//! A [`Viewer`] in another program, which has the game. The window starts that program, and they talk over its standard input
//! and output.
//!
//! ```text
//! message    the byte 0x1e, "vivarium VERSION LENGTH" and a line feed; then LENGTH bytes of bincode
//! program    first an Outline, and then an answer to each Request: a scene or why there is none, or a file of art if it has it
//! ```
//!
//! Whatever else the program prints, such as a game's own `println!`, is passed on to standard error.

use crate::{Outline, Viewer};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::{ArtId, PlayerId, Scene, Tick};

const MARK: &str = "\x1evivarium ";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Other output is passed on in pieces of at most this many bytes.
const MAX_LINE_BYTES: u64 = 1 << 16;

#[derive(Serialize, Deserialize)]
enum Request {
    Scene { tick: Tick, follow: Option<PlayerId>, as_seen: bool },
    Art(ArtId),
}

fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = codec::encode(message);
    // The first line feed ends whatever the game has printed.
    writeln!(out, "\n{MARK}{VERSION} {}", bytes.len())?;
    out.write_all(&bytes)?;
    out.flush()
}

/// It is `None` once the other side has closed.
fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<Option<T>> {
    loop {
        let mut line = Vec::new();
        if from.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line);
        let Some((version, length)) = line.strip_prefix(MARK).and_then(|rest| rest.trim_end().split_once(' ')) else {
            if !line.trim().is_empty() {
                drop(writeln!(io::stderr(), "{}", line.trim_end()));
            }
            continue;
        };
        if version != VERSION {
            return Err(io::Error::other(format!("it is built on Vivarium {version}, and this program on {VERSION}")));
        }
        let length: u64 = length.parse().map_err(io::Error::other)?;
        let mut bytes = Vec::new();
        from.take(length.min(LARGE as u64)).read_to_end(&mut bytes)?;
        return codec::decode::<_, LARGE>(&bytes).map(Some).map_err(io::Error::other);
    }
}

/// Answers requests until they end. `art` finds a file by its hash.
pub fn serve_viewer(
    mut viewer: Viewer,
    art: impl Fn(ArtId) -> Option<Vec<u8>>,
    requests: &mut impl BufRead,
    out: &mut impl Write,
) -> io::Result<()> {
    send(out, viewer.outline())?;
    while let Some(request) = receive(requests)? {
        match request {
            Request::Scene { tick, follow, as_seen } => {
                send(out, &viewer.scene(tick, follow, as_seen).map_err(|error| error.to_string()))?;
            }
            Request::Art(id) => send(out, &art(id))?,
        }
    }
    Ok(())
}

/// The end that asks. Its errors are sentences that name the program.
pub struct RemoteViewer {
    program: Program,
    outline: Outline,
}

/// It is stopped when this is dropped.
struct Program {
    name: String,
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Program {
    fn answer<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        let answer = receive(&mut self.answers).map_err(|error| format!("cannot understand {}: {error}", self.name))?;
        answer.ok_or_else(|| format!("{} ended without showing the replay: see what it printed", self.name))
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, String> {
        // If the program has ended, reading says so.
        drop(send(&mut self.requests, request));
        self.answer()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

impl RemoteViewer {
    /// Starts a command that calls [`serve_viewer`], and waits until it has read its replay.
    pub fn start(command: &mut Command) -> Result<Self, String> {
        let name = command.get_program().display().to_string();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| format!("cannot run {name}: {error}"))?;
        let requests = child.stdin.take().expect("it is piped");
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut program = Program { name, child, requests, answers };
        let outline: Outline = program.answer()?;
        if outline.first > outline.last {
            return Err(format!("{} says that the replay ends before it begins", program.name));
        }
        Ok(Self { program, outline })
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// See [`Viewer::scene`].
    pub fn scene(&mut self, tick: Tick, follow: Option<PlayerId>, as_seen: bool) -> Result<Scene, String> {
        self.program.ask(&Request::Scene { tick, follow, as_seen })?
    }

    /// A file of art, if the program has it.
    pub fn art(&mut self, id: ArtId) -> Option<Vec<u8>> {
        self.program.ask(&Request::Art(id)).ok()?
    }
}
