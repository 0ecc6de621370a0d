//! What other websites, strangers and guessers can do to a server.

use super::*;

const PAGE: (&str, &str) = ("vivarium-page", "1");
/// What a browser sends with each plain request, and a page cannot change.
const BROWSER: (&str, &str) = ("connection", "keep-alive");

fn guest_status(site: &Site, headers: &[(&str, &str)]) -> u16 {
    ask(&format!("{}/api/v1/guests", site.url), "POST", headers, Some("{}".into())).0
}

fn status(site: &Site, path: &str, headers: &[(&str, &str)]) -> u16 {
    ask(&format!("{}{path}", site.url), "GET", headers, None).0
}

#[test]
fn another_site_cannot_call_or_frame_a_server_on_loopback() {
    let site = Site::start("");
    let evil = ("origin", "https://evil.example");
    assert_eq!(guest_status(&site, &[("origin", &site.url)]), 200);
    for headers in [
        &[evil][..],
        &[("origin", "null")],
        &[("origin", "http://127.0.0.1:1")],
        &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "document")],
    ] {
        assert_eq!(guest_status(&site, headers), 403, "{headers:?}");
    }
    let preflight = ask(&format!("{}/api/v1/guests", site.url), "OPTIONS", &[evil], None);
    assert_eq!((preflight.0, status(&site, "/api/v1/socket", &[evil])), (403, 403));

    let from_elsewhere = |into| status(&site, "/", &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", into)]);
    assert_eq!(["document", "iframe", "image"].map(from_elsewhere), [200, 403, 403]);
    let page = ureq::get(&site.url).call().unwrap();
    assert!(page.headers()["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'self'"));
}

#[test]
fn a_name_that_a_site_points_at_loopback_is_refused_and_one_that_a_proxy_passes_on_is_not() {
    let site = Site::start("hosts = ['Dev.Example']");
    let (name, forwarded) = (("host", "play.example:7700"), ("x-forwarded-for", "192.0.2.1"));
    assert_eq!(guest_status(&site, &[name]), 403);
    let forged = [name, BROWSER, ("accept-encoding", "gzip"), PAGE, forwarded];
    assert_eq!(guest_status(&site, &forged), 403, "a page can set the last two");
    assert_eq!(guest_status(&Site::start("trusted_proxies = ['127.0.0.1']"), &forged), 200);
    let by_https = [&forged[..], &[("sec-fetch-site", "same-origin")]].concat();
    assert_eq!(guest_status(&site, &by_https), 200, "a proxy has passed the browser's own `Connection` on");
    assert_eq!(guest_status(&site, &[name, PAGE, forwarded]), 200);
    for host in ["localhost:7700", "[::1]:7700", "dev.example:7700"] {
        assert_eq!(guest_status(&site, &[("host", host), BROWSER]), 200, "{host}");
    }
    assert_eq!(status(&site, "/readyz", &[name]), 200);
}

#[test]
fn metrics_are_for_this_machine_and_for_holders_of_a_secret() {
    let mut config = vivarium_config::Config::parse("", CONFIG, &crate::harness::games()).unwrap();
    config.metrics_token = Some("only for reading metrics".into());
    let site = Site(Running::start_with(Data::new(), config));
    let forwarded = ("x-forwarded-for", "127.0.0.1");
    let with = |path, token: &str| status(&site, path, &[forwarded, ("authorization", &format!("Bearer {token}"))]);
    assert_eq!([status(&site, "/metrics", &[]), status(&site, "/metrics", &[forwarded])], [200, 401]);
    assert_eq!(
        [ADMIN_TOKEN, "only for reading metrics", "wrong"].map(|token| with("/metrics", token)),
        [200, 200, 401]
    );
    assert_eq!(with("/metrics", site.master("gm").token().unwrap()), 401);
    assert_eq!(with("/api/v1/admin/rooms", "only for reading metrics"), 401);
}

#[test]
fn guesses_at_the_admin_secret_are_limited_for_each_address() {
    let site = Site::start("trusted_proxies = ['127.0.0.1']");
    let offer = |address, header: &str, secret: &str| {
        let value = if header == "authorization" { format!("Bearer {secret}") } else { secret.into() };
        status(&site, "/api/v1/admin/rooms", &[("x-forwarded-for", address), (header, &value)])
    };
    for (address, header) in [("192.0.2.1", "authorization"), ("192.0.2.2", "vivarium-admin-token")] {
        assert!((0..30).all(|_| offer(address, header, "one stale secret") == 401));
        assert_eq!(offer(address, header, ADMIN_TOKEN), 200);
        let tried = (0..30).filter(|guess| offer(address, header, &format!("guess {guess}")) == 401).count();
        assert_eq!((tried, offer(address, header, ADMIN_TOKEN)), (9, 429));
    }
    assert_eq!(offer("192.0.2.3", "authorization", ADMIN_TOKEN), 200);
    let login = format!("Bearer {}", site.guest("ada").token().unwrap());
    assert_eq!(status(&site, "/api/v1/me", &[("x-forwarded-for", "192.0.2.1"), ("authorization", &login)]), 200);
}

#[test]
fn a_short_secret_is_refused_at_the_start() {
    for variable in ["VIVARIUM_ADMIN_TOKEN", "VIVARIUM_METRICS_TOKEN"] {
        let data = Data::new();
        let mut command = crate::live::program::command(&["--until-stdin-closes", "--http", "127.0.0.1:0"]);
        let child = command.env("VIVARIUM_DATA", data.0.path()).env(variable, "hunter2").spawn().unwrap();
        let started = crate::live::program::Finished::of(child);
        assert!(started.status == 2 && started.err.contains(variable) && started.err.contains("16"), "{started:?}");
    }
}
