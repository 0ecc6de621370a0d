//! A single process beside a mock of the Agones sidecar. It needs no other service.

use super::node::Node;
use crate::Findings;
use crate::process::free_port;
use crate::server::command;
use crate::wait::wait_until;
use anyhow::Context;
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};
use vivarium_client::service::Service;

/// What the sidecar says that clients must use. Nothing is sent there.
const ADDRESS: &str = "127.0.0.77";
const PORTS: [(&str, u16); 3] = [("http", 7013), ("quic", 7481), ("udp", 7902)];
const CONFIG: &str = "rooms.hall.game = 'balls'";
/// The sidecar starts once the server listens, or after this long if the server waits for it.
const LATENESS: Duration = Duration::from_secs(3);

/// It refuses the first `/ready`, as one does that has yet to reach Kubernetes, and knows no address until it is placed.
struct Sidecar {
    port: u16,
    is_placed: Arc<AtomicBool>,
    heard: Receiver<String>,
    /// Each as its method and its path, oldest first.
    requests: Vec<String>,
}

impl Sidecar {
    fn start(port: u16) -> io::Result<Self> {
        let (listener, (sender, heard)) = (TcpListener::bind(("127.0.0.1", port))?, mpsc::channel());
        let is_placed = Arc::new(AtomicBool::new(false));
        let knows_address = is_placed.clone();
        thread::spawn(move || {
            let mut has_refused = false;
            for stream in listener.incoming().flatten() {
                let request = read_request(&stream).unwrap_or_default();
                let refuses = request == "POST /ready" && !std::mem::replace(&mut has_refused, true);
                if sender.send(request.clone()).is_err() {
                    break;
                }
                drop(answer(&stream, &request, refuses, knows_address.load(Ordering::SeqCst)));
            }
        });
        Ok(Self { port, is_placed, heard, requests: Vec::new() })
    }

    fn count(&mut self, request: &str) -> usize {
        self.requests.extend(self.heard.try_iter());
        self.requests.iter().filter(|it| *it == request).count()
    }
}

impl Drop for Sidecar {
    /// Its thread ends at the first connection that nobody hears of.
    fn drop(&mut self) {
        self.heard = mpsc::channel().1;
        drop(TcpStream::connect(("127.0.0.1", self.port)));
    }
}

fn read_request(stream: &TcpStream) -> io::Result<String> {
    stream.set_read_timeout(Some(Duration::from_secs(5)))?;
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    io::copy(&mut reader.take(length.unwrap_or(0)), &mut io::sink())?;
    Ok(head.first().and_then(|line| line.rsplit_once(' ')).map_or("", |(request, _)| request).into())
}

fn answer(mut stream: &TcpStream, request: &str, refuses: bool, is_placed: bool) -> io::Result<()> {
    let ports = PORTS.map(|(name, port)| json!({"name": name, "port": port}));
    let (status, body) = match request {
        _ if refuses => ("503 Service Unavailable", json!({})),
        "GET /gameserver" if !is_placed => ("200 OK", json!({"status": {"state": "Starting", "address": ""}})),
        "GET /gameserver" => ("200 OK", json!({"status": {"state": "Ready", "address": ADDRESS, "ports": ports}})),
        "POST /ready" | "POST /health" | "POST /shutdown" => ("200 OK", json!({})),
        _ => ("404 Not Found", json!({})),
    };
    let length = body.to_string().len();
    let headers = format!("content-type: application/json\r\ncontent-length: {length}\r\nconnection: close");
    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())
}

/// The host and the port in a new guest's ticket.
fn ticket(server: &Node, protocol: u32, transport: &str) -> anyhow::Result<Value> {
    let token = Service::new(&server.url)?.log_in_as_guest(None)?;
    let wish = json!({"protocol": protocol, "transport": transport});
    let ticket: Value = server.api()?.post("/api/v1/tickets", Some(&token), &wish)?;
    Ok(json!([ticket["host"], ticket["port"]]))
}

/// `protocol` is the version of the wire protocol that the program speaks.
pub fn check(program: &Path, protocol: u32) -> anyhow::Result<Findings> {
    let (folder, port, mut findings) = (tempfile::tempdir()?, free_port()?, Findings::default());
    std::fs::write(folder.path().join("config.toml"), CONFIG)?;
    let mut command = command(program);
    let mut server = Node::serving("server", folder.path(), command.env("AGONES_SDK_HTTP_PORT", port.to_string()))?;
    let began = Instant::now();
    wait_until("the server has started", || Ok(server.is_listening()? || began.elapsed() > LATENESS))?;

    let mut sidecar = Sidecar::start(port)?;
    server.await_listening()?;
    wait_until("the server has asked for its address three times", || Ok(sidecar.count("GET /gameserver") >= 3))?;
    findings.require(sidecar.count("POST /ready") == 0, "it said that it was ready before it knew its address");
    findings.require(ticket(&server, protocol, "udp").is_err(), "it gave a ticket before it knew its address");
    let healths = sidecar.count("POST /health");
    sidecar.is_placed.store(true, Ordering::SeqCst);
    for (request, times) in [("POST /ready", 2), ("POST /health", healths + 2)] {
        wait_until(&format!("{request} has come {times} times"), || Ok(sidecar.count(request) >= times))
            .with_context(|| format!("the sidecar got {:?}{}", sidecar.requests, server.last_words()))?;
    }
    for (name, port) in &PORTS[1..] {
        let named = ticket(&server, protocol, name)?;
        findings
            .require(named == json!([ADDRESS, port]), format!("a ticket names {named}, and not {name} of {ADDRESS}"));
    }
    findings.require(sidecar.count("POST /shutdown") == 0, "it asked to be shut down while it served");
    server.stop()?;
    findings.require(sidecar.count("POST /shutdown") > 0, "it stopped without asking to be shut down");
    Ok(findings)
}
