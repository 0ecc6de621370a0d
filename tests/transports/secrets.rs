//! Where the commands send secrets, and which certificates they trust. They run the client library as it is.

use crate::live::program::{Finished, command};
use crate::live::{Data, Running};
use base64::prelude::*;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::{fs, thread};
use vivarium_client::internal::fingerprint;

const SECRET: &str = "a-secret-for-another-server";
const HALL: &str = "rooms.hall.game = 'balls'";
/// The first byte of a TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;

/// A user's terminal, with a home folder and variables of its own.
struct Terminal {
    home: Data,
    variables: Vec<(&'static str, String)>,
}

impl Terminal {
    fn new() -> Self {
        Self { home: Data::new(), variables: Vec::new() }
    }

    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    fn run(&self, arguments: &[&str], input: &str) -> Finished {
        let mut command = command(arguments);
        for name in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "VIVARIUM_CA_FILE", "VIVARIUM_TOKEN"] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        for (name, folder) in [("VIVARIUM_PINS", "pins"), ("VIVARIUM_LOGINS", "logins"), ("VIVARIUM_CACHE", "cache")] {
            command.env(name, self.home.path(folder));
        }
        let mut child = command.envs(self.variables.clone()).spawn().unwrap();
        drop(child.stdin.take().unwrap().write_all(input.as_bytes()));
        Finished::of(child)
    }

    fn play(&self, url: &str, transport: &str) -> Finished {
        self.run(&["client", url, "--room", "hall", "--transport", transport, "--mine"], "")
    }
}

/// Returns its standard error.
#[track_caller]
fn played(finished: Finished) -> String {
    assert!(finished.status == 0 && finished.out.contains("hall"), "{finished:?}");
    finished.err
}

#[track_caller]
fn refused(finished: Finished, cause: &str) {
    assert!(finished.status == 2 && finished.err.contains(cause), "{finished:?}");
}

/// Calls `serve` with each connection to a free port, for as long as the tests run.
fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream))));
    port
}

/// Answers at once, and returns all that the client sends until it hangs up.
fn answer(mut stream: TcpStream, head: &str) -> Vec<u8> {
    let mut heard = vec![0];
    drop(stream.read_exact(&mut heard));
    drop(write!(stream, "HTTP/1.1 {head}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"));
    drop(stream.read_to_end(&mut heard));
    heard
}

/// A plain HTTP server that refuses everything, and tells what each connection sent.
fn recorder() -> (u16, Receiver<String>) {
    let (sender, heard) = mpsc::channel();
    let port = listen(move |stream| {
        let request = answer(stream, "400 Bad Request");
        sender.send(String::from_utf8_lossy(&request).into()).map_err(io::Error::other)
    });
    (port, heard)
}

fn pem(kind: &str, der: &[u8]) -> String {
    format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", BASE64_STANDARD.encode(der))
}

/// A server with TLS, whose certificate can be changed.
struct Secure {
    server: Running,
    files: Data,
    url: String,
    fingerprint: String,
}

/// Writes a certificate for `localhost` and its key, and returns its fingerprint. With no issuer it is self-signed.
fn issue(files: &Data, issuer: Option<&rcgen::Issuer<rcgen::KeyPair>>) -> String {
    let key = rcgen::KeyPair::generate().unwrap();
    let wish = rcgen::CertificateParams::new(["localhost".into()]).unwrap();
    let certificate = issuer.map_or_else(|| wish.self_signed(&key), |issuer| wish.signed_by(&key, issuer)).unwrap();
    files.write("key.pem", pem("PRIVATE KEY", &key.serialize_der()));
    files.write("certificate.pem", pem("CERTIFICATE", certificate.der()));
    hex::encode(fingerprint(certificate.der()))
}

impl Secure {
    fn start(settings: &str) -> Self {
        let files = Data::new();
        let fingerprint = issue(&files, None);
        let tls =
            format!("tls = {{ certificate = {:?}, key = {:?} }}", files.path("certificate.pem"), files.path("key.pem"));
        let server = Running::start(&format!("{settings}\n{tls}\n{HALL}"));
        Self { url: format!("https://localhost:{}", server.server.http.port()), server, files, fingerprint }
    }

    fn renew(&mut self, issuer: Option<&rcgen::Issuer<rcgen::KeyPair>>) {
        self.fingerprint = issue(&self.files, issuer);
    }

    fn exact_url(&self) -> String {
        format!("{}#sha256={}", self.url, self.fingerprint)
    }
}

#[test]
fn the_admin_secret_goes_only_to_a_server_that_the_user_means_to_be_admin_of() {
    let (port, heard) = recorder();
    let url = format!("http://127.0.0.1:{port}");
    let terminal = Terminal::new().with("VIVARIUM_ADMIN_TOKEN", SECRET);
    for program in [&["client"][..], &["bot", "run", "random"]] {
        let plain = [program, &[&url, "--room", "hall", "--name", "ada"]].concat();
        refused(terminal.run(&plain, ""), "400");
        assert!(!heard.recv().unwrap().contains(SECRET));
        let as_admin = [&plain[..], &["--admin"]].concat();
        refused(terminal.run(&as_admin, ""), "400");
        assert!(heard.recv().unwrap().contains(SECRET));
        refused(Terminal::new().run(&as_admin, ""), "VIVARIUM_ADMIN_TOKEN");
    }
}

#[test]
fn the_admin_secret_does_not_follow_a_ticket_to_another_socket() {
    let (port, heard) = recorder();
    let server = Running::start(&format!("public_socket = 'ws://127.0.0.1:{port}/socket'\n{HALL}"));
    let terminal = Terminal::new().with("VIVARIUM_ADMIN_TOKEN", crate::live::ADMIN_TOKEN);
    refused(terminal.run(&["client", &server.url, "--room", "hall", "--transport", "ws", "--admin"], ""), "400");
    let request = heard.recv().unwrap();
    assert!(request.starts_with("GET /socket") && !request.contains(crate::live::ADMIN_TOKEN), "{request}");
}

#[test]
fn a_proxy_in_the_environment_gets_nothing_that_is_meant_for_this_machine() {
    let (port, heard) = recorder();
    let server = Running::start(HALL);
    let terminal = Terminal::new().with("ALL_PROXY", &format!("http://127.0.0.1:{port}"));
    played(terminal.with("NO_PROXY", "").with("no_proxy", "").play(&server.url, "udp"));
    assert!(heard.try_recv().is_err());
}

/// Linux takes 0.0.0.0 for this machine, and the client takes it for another.
#[cfg(target_os = "linux")]
#[test]
fn another_machine_gets_a_token_in_the_clear_only_when_the_user_asks_for_that() {
    let (port, heard) = recorder();
    let terminal = Terminal::new().with("VIVARIUM_TOKEN", SECRET);
    let plain = format!("http+plain://0.0.0.0:{port}");
    for url in [format!("0.0.0.0:{port}"), format!("http://0.0.0.0:{port}")] {
        refused(terminal.play(&url, "udp"), &plain);
        let sent = heard.recv().unwrap();
        assert!(sent.as_bytes()[0] == TLS_HANDSHAKE && !sent.contains(SECRET));
    }
    refused(terminal.play(&plain, "udp"), "400");
    assert!(heard.recv().unwrap().contains(SECRET));
}

#[test]
fn a_self_made_certificate_is_pinned_on_first_use_and_another_is_refused_until_it_is_named() {
    let mut site = Secure::start("");
    let terminal = Terminal::new();
    assert_eq!(played(terminal.play(&site.url, "ws")).matches(&site.fingerprint).count(), 1);
    for transport in ["ws", "udp", "quic"] {
        assert_eq!(played(terminal.play(&site.url, transport)), "");
    }

    let old_url = site.exact_url();
    site.renew(None);
    refused(terminal.play(&site.url, "ws"), "its certificate has changed");
    refused(terminal.run(&["login", &site.url], "ada\ncorrect horse"), &site.exact_url());
    refused(terminal.run(&["soak", &site.url, "--room", "hall", "--clients", "1", "--duration", "1s"], ""), "changed");
    refused(Terminal::new().play(&old_url, "ws"), "which its address names");
    assert_eq!(played(terminal.play(&site.exact_url(), "ws")), "");
    assert_eq!(played(terminal.play(&site.url, "ws")), "");
}

#[test]
fn a_server_that_an_authority_vouched_for_needs_no_pin_and_is_never_taken_on_trust() {
    let mut site = Secure::start("");
    let mut root = rcgen::CertificateParams::default();
    root.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    root.distinguished_name.push(rcgen::DnType::CommonName, "the school");
    let issuer = rcgen::CertifiedIssuer::self_signed(root, rcgen::KeyPair::generate().unwrap()).unwrap();
    let roots = site.files.write("roots.pem", pem("CERTIFICATE", issuer.der()));
    refused(Terminal::new().with("VIVARIUM_CA_FILE", &roots).play(&site.url, "ws"), "does not vouch");

    // It was pinned before it had an authority.
    let terminal = Terminal::new();
    played(terminal.play(&site.url, "ws"));
    let mut terminal = terminal.with("VIVARIUM_CA_FILE", &roots);
    for _ in 0..2 {
        site.renew(Some(&issuer));
        assert_eq!(played(terminal.play(&site.url, "ws")), "");
    }
    refused(Terminal::new().play(&site.url, "ws"), "name its PEM file in VIVARIUM_CA_FILE");
    site.renew(None);
    terminal.variables.clear();
    refused(terminal.play(&site.url, "ws"), "an authority vouched for its certificate before");
}

#[test]
fn a_pin_that_is_damaged_or_cannot_be_kept_is_no_reason_to_trust() {
    let site = Secure::start("");
    let terminal = Terminal::new();
    played(terminal.play(&site.url, "udp"));
    terminal.home.write(&format!("pins/localhost_{}", site.server.server.http.port()), "");
    refused(terminal.play(&site.url, "udp"), "is damaged");

    let terminal = Terminal::new();
    terminal.home.write("pins", "a file, where the folder should be");
    refused(terminal.play(&site.url, "udp"), "cannot be pinned");
    played(terminal.play(&site.exact_url(), "ws"));
}

#[test]
fn a_socket_that_a_ticket_names_is_not_taken_on_trust() {
    let gate = Secure::start("");
    let site = Secure::start(&format!("public_socket = '{}/api/v1/socket'", gate.url.replace("https", "wss")));
    refused(Terminal::new().play(&site.url, "ws"), "no authority vouches");
}

#[test]
fn a_plain_request_that_is_redirected_goes_on_over_https_with_the_login_from_before() {
    let site = Secure::start("login.guests = false");
    let inner = site.server.server.http;
    // As a container's published port, where the server does not see its caller as loopback.
    let port = listen(move |outer| {
        let mut first = [0];
        outer.peek(&mut first)?;
        if first[0] != TLS_HANDSHAKE {
            let location = format!("https://localhost:{}/", outer.local_addr()?.port());
            thread::spawn(move || answer(outer, &format!("308 Permanent Redirect\r\nlocation: {location}")));
            return Ok(());
        }
        let inner = TcpStream::connect(inner)?;
        for (mut from, mut to) in [(outer.try_clone()?, inner.try_clone()?), (inner, outer)] {
            thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
        }
        Ok(())
    });
    let terminal = Terminal::new();
    let plain = format!("http://localhost:{port}");
    let login = terminal.run(&["login", &plain, "--sign-up"], "ada\ncorrect horse");
    assert!(login.status == 0 && login.err.contains(&site.fingerprint), "{login:?}");
    played(terminal.play(&plain, "ws"));

    let secure = format!("https://localhost:{port}");
    played(terminal.play(&secure, "ws"));
    assert_eq!(terminal.run(&["login", &secure], "ada\ncorrect horse").status, 0);
    assert_eq!(fs::read_dir(terminal.home.path("logins")).unwrap().count(), 1);
    refused(terminal.run(&["logout", &plain], ""), "no login");
}
