//! HTTPS with no certificate files: by a certificate that the server makes, and by ACME.

use super::*;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use vivarium_client::internal::{fingerprint, pinned_config, provider};
use vivarium_config::Config;

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Another program that a test needs. It is killed when this is dropped.
struct Daemon(Child);

impl Daemon {
    fn start(command: &mut Command, port: u16) -> Self {
        let daemon = Self(command.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap());
        wait_for(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// The fingerprint of the server's certificate, and its whole answer. `None` if the certificate is not trusted.
fn get(trust: rustls::ClientConfig, port: u16, path: &str) -> Option<(Vec<u8>, String)> {
    let tls = rustls::ClientConnection::new(trust.into(), "localhost".try_into().unwrap()).unwrap();
    let mut stream = rustls::StreamOwned::new(tls, TcpStream::connect(("127.0.0.1", port)).unwrap());
    write!(stream, "GET {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n").ok()?;
    let mut answer = String::new();
    drop(stream.read_to_string(&mut answer));
    Some((fingerprint(&stream.conn.peer_certificates()?[0]), answer))
}

fn trusting(pem: &str) -> rustls::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
    let builder = rustls::ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    builder.unwrap().with_root_certificates(roots).with_no_client_auth()
}

#[test]
fn beyond_loopback_the_server_makes_a_certificate_and_keeps_it() {
    let mut site = Site::start("http = '0.0.0.0:0'");
    let first = site.server.fingerprint.clone().unwrap();
    for _ in 0..2 {
        let port = site.server.http.port();
        let (_, answer) = get(pinned_config(&hex::decode(&first).unwrap()), port, "/api/v1/server").unwrap();
        assert!(answer.starts_with("HTTP/1.1 200") && get(pinned_config(&[0; 32]), port, "/").is_none(), "{answer}");
        assert_eq!(ask(&format!("http://127.0.0.1:{port}/api/v1/server"), "GET", &[], None).0, 200);
        site = site.restart("http = '0.0.0.0:0'");
    }
    assert_ne!(Site::start("http = '0.0.0.0:0'").server.fingerprint, Some(first));
    for plain in ["", "http = '0.0.0.0:0'\nplain_http = true"] {
        assert_eq!(Site::start(plain).server.fingerprint, None);
    }
}

#[test]
fn the_banner_gives_the_fingerprint_and_the_commands_play_by_it() {
    let data = Data::new();
    let config = data.write("config.toml", CONFIG);
    let mut command =
        crate::live::program::command(&["--until-stdin-closes", "--http", "0.0.0.0:0", "--config", &config]);
    let mut child = command.env("VIVARIUM_DATA", data.path("data")).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let banner = Vec::from_iter(lines.take_while(|line| !line.starts_with("play in a browser: https://")));
    let port = banner[0].strip_prefix("listening on https://0.0.0.0:").unwrap();
    let fingerprint = banner.iter().find_map(|line| line.split_once("SHA-256 is ")).unwrap().1;
    let _served = Served { child, url: String::new(), ports: String::new() };
    for (transport, is_first) in [("ws", true), ("udp", false), ("quic", false)] {
        let url = format!("https://localhost:{port}");
        let mut client = crate::live::program::command(&["client", &url, "--room", "hall", "--transport", transport]);
        let played =
            crate::live::program::Finished::of(client.env("VIVARIUM_PINS", data.path("pins")).spawn().unwrap());
        assert!(played.status == 0 && played.err.contains(fingerprint) == is_first, "{played:?}");
    }
}

#[test]
#[ignore = "needs pebble"]
fn a_domain_gets_its_certificate_by_acme_and_renews_it() {
    let data = Data::new();
    let root = network::issue(&data, "root.pem");
    let [acme, management, port] = [(); 3].map(|()| free_port());
    let settings = json!({"pebble": {
        "listenAddress": format!("127.0.0.1:{acme}"),
        "managementListenAddress": format!("127.0.0.1:{management}"),
        "certificate": data.path("certificate.pem"),
        "privateKey": data.path("key.pem"),
        "tlsPort": port,
        "certificateValidityPeriod": 15,
    }});
    let mut command = Command::new("pebble");
    command.args(["-config", &data.write("pebble.json", settings.to_string())]).env("PEBBLE_VA_NOSLEEP", "1");
    let pebble = Daemon::start(command.env("PEBBLE_WFE_NONCEREJECT", "0").env("PEBBLE_AUTHZREUSE", "0"), management);
    wait_for(|| TcpStream::connect(("127.0.0.1", acme)).is_ok());
    let (_, issuer) = get(trusting(&std::fs::read_to_string(&root).unwrap()), management, "/roots/0").unwrap();

    let text = config_with(&format!(
        "http = '127.0.0.1:{port}'\nquic = '127.0.0.1:0'\nudp = '127.0.0.1:0'\ndomain = 'localhost'
         acme = {{ directory = 'https://localhost:{acme}/dir', ca_file = {root:?} }}"
    ));
    let start = || {
        let mut config = Config::parse("", &text, &crate::harness::games()).unwrap();
        config.data = data.path("data").into();
        let bots = vivarium_snake_tools::in_process_host(config.bots.limits()).unwrap();
        vivarium_node::Server::start(&crate::harness::games(), config, bots).unwrap()
    };
    let shown = || get(trusting(&issuer), port, "/readyz").filter(|(_, answer)| answer.ends_with("ready\n"));
    let server = start();
    let (first, _) = eventually(shown);
    let (second, _) = eventually(|| shown().filter(|(certificate, _)| *certificate != first));

    drop((pebble, server));
    let _server = start();
    assert_eq!(shown().unwrap().0, second, "it is kept across a restart");
}
