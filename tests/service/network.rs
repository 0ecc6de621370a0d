//! Behind a trusted proxy, and with certificate files.

use super::*;
use crate::live::program::{Finished, command};

const TIGHT: &str = "[login]\nburst = 2\nrequests_per_second = 1";

/// Whether requests that name these addresses, in turn, run into a limit.
fn count_as_one(site: &Site, address: impl Fn(u32) -> String) -> bool {
    (1..=20).any(|number| post_for(site, &address(number), "guests", json!({})) == 429)
}

/// Writes a new certificate for `localhost` and its key. Returns a copy of the certificate, for clients to trust.
pub fn issue(data: &Data, copy: &str) -> String {
    let pem = |kind: &str, der: &[u8]| {
        format!(
            "-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n",
            base64::Engine::encode(&base64::prelude::BASE64_STANDARD, der)
        )
    };
    let issued = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    data.write("key.pem", pem("PRIVATE KEY", &issued.signing_key.serialize_der()));
    data.write("certificate.pem", pem("CERTIFICATE", issued.cert.der()));
    data.write(copy, pem("CERTIFICATE", issued.cert.der()))
}

fn tls_config(data: &Data) -> String {
    let (certificate, key) = (data.path("certificate.pem"), data.path("key.pem"));
    data.write("config.toml", config_with(&format!("tls = {{ certificate = {certificate:?}, key = {key:?} }}")))
}

#[test]
fn a_forwarded_address_is_believed_only_from_a_trusted_proxy() {
    for proxies in ["[]", "['10.0.0.0/8']"] {
        let site = Site::start(&format!("trusted_proxies = {proxies}\n{TIGHT}"));
        assert!(count_as_one(&site, |number| format!("192.0.2.{number}")), "{proxies}");
    }
    let site = Site::start(&format!("trusted_proxies = ['127.0.0.1', '10.0.0.0/8']\n{TIGHT}"));
    assert!(!count_as_one(&site, |number| format!("192.0.2.{number}")));
    assert!(!count_as_one(&site, |number| format!("198.51.100.{number}, 10.0.0.7")), "through two proxies");
    assert!(count_as_one(&site, |number| format!("203.0.113.{number}, 192.0.2.99")), "a client wrote the first");
    assert!(!count_as_one(&site, |number| format!("2001:db8:{number}::1")));
    assert!(count_as_one(&site, |number| format!("2001:db8::{number}")), "one subscriber has them all");
    assert!(count_as_one(&site, |number| format!("nonsense {number}")));
}

#[test]
fn with_certificate_files_a_client_plays_over_https_and_wss_and_a_renewed_certificate_is_taken_up() {
    let data = Data::new();
    let first = issue(&data, "first.pem");
    let served = Served::start_with(&data, &["--http", "127.0.0.1:0", "--config", &tls_config(&data)]);
    let port = served.url.strip_prefix("https://127.0.0.1:").unwrap();
    let play = |roots: &str, transport| {
        let url = format!("https://localhost:{port}");
        let mut client = command(&["client", &url, "--room", "hall", "--transport", transport, "--json"]);
        let mut child = client.env("VIVARIUM_CA_FILE", roots).env("VIVARIUM_PINS", data.path("pins")).spawn().unwrap();
        drop(std::io::Write::write_all(&mut child.stdin.take().unwrap(), b"shift 1 0\nlist\n"));
        Finished::of(child)
    };
    for transport in ["ws", "udp"] {
        let played = play(&first, transport);
        assert!(played.status == 0 && played.json().iter().any(|line| line["vx"].as_f64() > Some(0.0)), "{played:?}");
    }
    let distrustful = play("", "ws");
    assert!(distrustful.status != 0 && distrustful.err.contains("certificate"), "{distrustful:?}");

    let second = issue(&data, "second.pem");
    eventually(|| (play(&second, "ws").status == 0).then_some(()));
}

#[test]
fn certificate_files_that_cannot_be_used_are_named_at_the_start() {
    let data = Data::new();
    let refusal = || {
        let started = run(&[
            "--until-stdin-closes",
            "--http",
            "127.0.0.1:0",
            "--data",
            &data.path("data"),
            "--config",
            &tls_config(&data),
        ]);
        assert!(started.status != 0 && started.out.is_empty(), "{started:?}");
        started.err
    };
    assert!(refusal().contains("certificate.pem"));
    let earlier = issue(&data, "earlier.pem");
    issue(&data, "later.pem");
    std::fs::copy(&earlier, data.path("certificate.pem")).unwrap();
    assert!(refusal().contains("key.pem"), "the key is another certificate's");
    data.write("key.pem", "not a key");
    assert!(refusal().contains("key.pem"));
}
