//! The clients for other languages. Each has a *probe* in `tests/clients`, which goes through one list of behaviours against a
//! real server. It is built outside the checkout, from the package in `target/packages` and the types of `vivarium types`.
//! `.ci/engines` makes those packages, and installs what they need.

use crate::live::program::{Finished, Served, run};
use crate::live::relay::Relay;
use crate::live::{Data, Running, wait_for};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;
use vivarium_client::internal::{Driver, Settings};
use vivarium_client::service::Service;
use vivarium_client::{Client, Conditions, Input, Options, RefusalCode, Transport, by_name};
use vivarium_sync::login::Ticket;

/// A probe prints `ok` and each of these, in this order.
const BEHAVIOURS: [&str; 15] = [
    "service",      // It makes an account, in a call that does not block.
    "denial",       // A refused call has its code.
    "queue",        // It is told its place on a full server. The test then makes room.
    "login",        // It is connected as the account.
    "refusal",      // A refused join has its code.
    "room",         // It has a seat, and its own body by the kind's name.
    "map",          // It has the walls, and the art.
    "fields",       // It reads those of a body, a seat and the room.
    "commands",     // A point and nested arguments arrive, and a wrong argument is an error.
    "events",       // It hears the game's event by name, and the game's refusal.
    "notices",      // It has the scores, and presses a panel's button.
    "prediction",   // Its own body moves before the server's does.
    "smoothing",    // Another body is shown between two ticks.
    "chat",         // Its line comes back. The test then kills the server, and starts it again.
    "reconnection", // It plays on in the same seat.
];

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ARENA: &str = "[rooms.balls]\ngame = 'balls'\nrules = { rock_area = 0, virus_area = 0 }";

fn package(name: &str) -> String {
    let target = Path::new(env!("CARGO_BIN_EXE_vivarium")).ancestors().nth(2).unwrap();
    let path = target.join("packages").join(name);
    assert!(path.exists(), "{path:?} has not been made: see .ci/engines");
    path.to_str().unwrap().into()
}

fn tool(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: see .ci/engines"))
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// A folder outside the checkout, which has the game `lab`.
struct Project {
    folder: Data,
    /// Compilers, browsers and Godot each take both cores.
    _alone: MutexGuard<'static, ()>,
}

impl Project {
    /// It gets a copy of each of these files and folders of the checkout.
    fn with(files: &[&str]) -> Self {
        static ALONE: Mutex<()> = Mutex::new(());
        let project = Self { folder: Data::new(), _alone: ALONE.lock().unwrap_or_else(PoisonError::into_inner) };
        assert_eq!(run(&["new", &project.folder.path("lab"), "--lang", "luau"]).status, 0);
        std::fs::remove_file(project.folder.path("lab/game.test.luau")).unwrap();
        project.folder.write("lab/game.luau", include_str!("clients/lab.luau"));
        for file in files {
            project.run("cp", &["-R", &format!("{ROOT}/{file}"), "."]);
        }
        project
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.folder.0.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        command
            .env("VIVARIUM", env!("CARGO_BIN_EXE_vivarium"))
            .env("VIVARIUM_FIXTURES", format!("{ROOT}/tests/fixtures"));
        command
    }

    /// Gives what the program printed.
    #[track_caller]
    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let mut command = self.command("timeout", &[&["180", program], arguments].concat());
        let Finished { status, out, err } = Finished::of(command.stderr(Stdio::piped()).spawn().unwrap());
        assert_eq!(status, 0, "{program} {arguments:?}\n{out}{err}");
        out + &err
    }

    fn write_types(&self, language: &str, file: &str) {
        self.run(env!("CARGO_BIN_EXE_vivarium"), &["types", "--game", "lab", "--lang", language, "--out", file]);
    }

    /// Runs a probe, whose last argument is the server's address. A tenth of its datagrams are lost, and the rest are late.
    fn probe(&self, program: &str, arguments: &[&str], settings: &str) {
        let mut weather = Conditions::default();
        (weather.loss, weather.latency) = (0.1, Duration::from_millis(40));
        let [quic, udp] = [Relay::with(weather), Relay::with(weather)];
        let data = Data::new();
        let config = format!(
            "{settings}\npublic = '127.0.0.1:{}'\npublic_quic_port = {}\nlogin.max_online = 1\nrooms.lab.game = 'lab'",
            udp.port, quic.port
        );
        let (config, game) = (data.write("config.toml", config), self.folder.path("lab"));
        let http = format!("127.0.0.1:{}", free_port());
        let serve = || {
            let ports = ["--http", &http, "--quic", "127.0.0.1:0", "--udp", "127.0.0.1:0"];
            let server = Served::start_with(
                &data,
                &[&ports[..], &["--config", &config, "--game", &game, "--log", "error"]].concat(),
            );
            let address = |name: &str| {
                let port = server.ports.split_once(&format!("/udp ({name})"))?.0.rsplit(' ').next()?;
                format!("127.0.0.1:{port}").parse().ok()
            };
            (quic.route().inner, udp.route().inner) = (address("QUIC"), address("netcode"));
            assert!(quic.route().inner.is_some() && udp.route().inner.is_some(), "{}", server.ports);
            server
        };
        let mut server = serve();
        let mut holder = Some(Client::connect(&server.url, Options::default().transport(Transport::Ws)).unwrap());

        let mut probe = Killed(self.command(program, arguments).arg(&server.url).spawn().unwrap());
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(probe.0.stdout.take().unwrap());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        for behaviour in BEHAVIOURS {
            wait_for(|| {
                holder.iter_mut().for_each(|holder| holder.update().unwrap());
                match lines.try_recv() {
                    Ok(line) => {
                        println!("{line}");
                        line.strip_prefix("ok ").inspect(|done| assert_eq!(*done, behaviour)).is_some()
                    }
                    Err(mpsc::TryRecvError::Empty) => false,
                    Err(mpsc::TryRecvError::Disconnected) => panic!("the probe ended before `{behaviour}`"),
                }
            });
            if behaviour == "queue" {
                holder.take().unwrap().close();
            } else if behaviour == "chat" {
                server.child.kill().and_then(|()| server.child.wait()).unwrap();
                server = serve();
            }
        }
        wait_for(|| probe.0.try_wait().unwrap().inspect(|status| assert!(status.success())).is_some());
    }

    /// Runs an example whose last argument is the server's address, and which ends once its ball has eaten.
    fn graze(&self, program: &str, arguments: &[&str]) {
        let server = Running::start(ARENA);
        let out = self.run(program, &[arguments, &[&server.url]].concat());
        assert!(out.contains("grew to a mass of"), "{out}");
    }

    fn install_npm_package(&self) {
        self.run("npm", &["install", "--no-audit", "--no-fund", &package("vivarium-client-0.1.0.tgz")]);
    }

    /// The editor finds the extension and the classes when it first opens a project.
    fn install_addon(&self) {
        self.run("python3", &["-m", "zipfile", "-e", &package("vivarium-godot.zip"), "."]);
        std::fs::create_dir(self.folder.path(".godot")).unwrap();
        self.folder.write(".godot/extension_list.cfg", "res://addons/vivarium/vivarium.gdextension\n");
        let out = self.run(&tool("VIVARIUM_GODOT"), &["--headless", "--import"]);
        assert!(!out.contains("SCRIPT ERROR"), "{out}");
    }
}

fn screenshot(name: &str, project: &Project) -> PathBuf {
    let folder = std::env::var_os("SCREENSHOTS").map_or_else(|| project.folder.0.path().into(), PathBuf::from);
    folder.join(name)
}

#[track_caller]
fn assert_colourful(picture: &Path, least: usize) {
    assert!(crate::pictures::colours(&tiny_skia::Pixmap::load_png(picture).unwrap()).len() >= least);
}

#[test]
#[ignore = "needs the C package"]
fn c() {
    let project = Project::with(&["tests/clients/probe.c"]);
    project.run("tar", &["-xzf", &package("vivarium-c.tar.gz")]);
    let flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-Ivivarium-c/include", "-o", "probe", "probe.c"];
    project.run("cc", &[&flags[..], &["vivarium-c/lib/libvivarium_c.a", "-lm"]].concat());
    project.probe(&project.folder.path("probe"), &[], "");
}

#[test]
#[ignore = "needs .NET and the Unity package"]
fn csharp() {
    let project = Project::with(&["examples/csharp", "tests/clients/NuGet.config"]);
    project.run("tar", &["-xzf", &package("org.vivarium.client.tgz")]);
    let place = format!("-p:VivariumPackage={}", project.folder.path("package"));
    let build = |folder, out| {
        project.run("dotnet", &["build", folder, &place, "-warnaserror", "--disable-build-servers", "-o", out])
    };
    build("csharp", "example");
    project.graze("dotnet", &["example/Graze.dll"]);

    project.folder.write("csharp/Graze.cs", include_str!("clients/Probe.cs"));
    project.write_types("csharp", "csharp/LabGame.cs");
    build("csharp", "probe");
    project.probe("dotnet", &["probe/Graze.dll"], "");
}

#[test]
#[ignore = "needs Godot and the addon"]
fn godot() {
    let project = Project::with(&["tests/clients/probe.gd"]);
    project.folder.write("project.godot", "config_version=5\n");
    project.write_types("gdscript", "lab_game.gd");
    project.install_addon();
    project.probe(&tool("VIVARIUM_GODOT"), &["--headless", "--max-fps", "60", "--script", "probe.gd", "--"], "");
}

#[test]
#[ignore = "needs Godot, the addon and Xvfb"]
fn the_godot_demo_plays_vale() {
    let project = Project::with(&["examples/godot/.", "tests/clients/play_vale.gd"]);
    project.install_addon();
    let data = Data::new();
    let server = Served::start(&data);
    let picture = screenshot("godot.png", &project);
    let godot =
        ["-a", &tool("VIVARIUM_GODOT"), "--audio-driver", "Dummy", "--script", "play_vale.gd", "--", &server.url];
    let out = project.run("env", &[&[&format!("PICTURE={}", picture.display()), "xvfb-run"], &godot[..]].concat());
    assert!(out.contains("played") && !out.contains("SCRIPT ERROR"), "{out}");
    assert_colourful(&picture, 30);
}

#[test]
#[ignore = "needs Node, Chromium, playwright-core and the npm package"]
fn typescript() {
    let project = Project::with(&["examples/pixi/.", "tests/clients/probe.ts", "tests/clients/vite.mjs"]);
    project.install_npm_package();
    project.write_types("typescript", "lab_game.ts");
    let flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--outDir", "out"];
    project.run("tsc", &[&flags[..], &["probe.ts"]].concat());
    project.run(
        "tsc",
        &["--strict", "--noEmit", "--skipLibCheck", "--module", "preserve", "--target", "es2022", "main.ts"],
    );
    let in_node = "import('./out/probe.js').then(({ probe }) => probe(process.argv[1], 'websocket'))";
    project.probe("node", &["--eval", in_node], "");

    let port = free_port().to_string();
    let origins = format!("origins = ['http://localhost:{port}']");
    project.probe("node", &["vite.mjs", "probe", &port], &origins);

    let picture = screenshot("pixi.png", &project);
    let (named, unnamed) = (Running::start(&format!("{origins}\n{ARENA}")), Running::start(ARENA));
    project.run("node", &["vite.mjs", "example", &port, &named.url, &unnamed.url, picture.to_str().unwrap()]);
    assert_colourful(&picture, 3);
}

#[test]
#[ignore = "needs Python and the package vivarium-games"]
fn python() {
    let project = Project::with(&["tests/clients/probe.py", "examples/python/graze.py"]);
    let python = tool("VIVARIUM_PYTHON");
    project.write_types("python", "lab_game.py");
    project.run("mypy", &["--strict", "--python-executable", &python, "probe.py"]);
    project.probe(&python, &["-u", "probe.py"], "");
    project.graze(&python, &["graze.py"]);
}

#[test]
#[ignore = "needs Python, pytest and the package vivarium-games"]
fn training_environments() {
    let project = Project::with(&["tests/clients/test_environments.py"]);
    project.run(&tool("VIVARIUM_PYTHON"), &["-m", "pytest", "-q", "test_environments.py"]);
}

#[test]
fn types_are_written_for_a_game_that_has_no_fields_and_refused_for_one_that_is_unknown() {
    for (language, text) in [
        ("typescript", "export type Action = \"up\" | \"right\" | \"down\" | \"left\";"),
        ("csharp", "public const string HeadA = \"head A\";"),
        ("gdscript", "const KIND_HEAD_A := \"head A\""),
        ("python", "class SnakeGame(vivarium_games.Client[BodyFields, SeatFields, RoomFields]):"),
    ] {
        let written = run(&["types", "--game", "snake", "--lang", language]);
        assert!(written.status == 0 && written.out.contains(text), "{written:?}");
    }
    let refused = run(&["types", "--game", "chess", "--lang", "python"]);
    assert!(refused.status == 2 && refused.err.contains("there is no game \"chess\""), "{refused:?}");
}

#[test]
fn the_driver_opens_a_room_and_sends_a_boards_inputs_by_name() {
    let server = Running::start("rooms.life = { game = 'life', copies = true, rules = { width = 64, height = 64 } }");
    let mut driver = Driver::new(&server.url).unwrap();
    let next = |driver: &mut Driver, type_: &str| {
        let mut found = None;
        wait_for(|| {
            driver.update().unwrap();
            found = driver.next_report().filter(|report| report.news["type"] == type_);
            found.is_some()
        });
        found.unwrap()
    };
    driver.start(&Settings::default()).unwrap();
    next(&mut driver, "connected");
    driver.request("post", "/api/v1/rooms", r#"{"from": "life"}"#).unwrap();
    let opened: Value = serde_json::from_slice(&next(&mut driver, "answer").body).unwrap();
    driver.join(opened["name"].as_str().unwrap(), false).unwrap();
    next(&mut driver, "joined");

    let setting = driver.client().unwrap().mirror().unwrap().manifest().controls.settings[0].clone();
    driver.send("act", "pause", &Value::Null).unwrap();
    driver.send("act", "clear", &Value::Null).unwrap();
    driver.send("set", &setting.name, &setting.least.into()).unwrap();
    driver.send("paint", "", &json!([[3, 4], [5, 6]])).unwrap();
    wait_for(|| {
        driver.update().unwrap();
        let client = driver.client().unwrap();
        let scene = by_name::scene_with_bodies(&client.scene().unwrap(), client.mirror().unwrap());
        let cells = scene["bodies"].as_array().unwrap().iter().flat_map(|body| body["cells"].as_array()).flatten();
        let places = json!(Vec::from_iter(cells.map(|cell| [&cell[0], &cell[1]])));
        places == json!([[3, 4], [5, 6]]) && scene["values"][&setting.name] == setting.least
    });

    let mirror = driver.client().unwrap().mirror();
    assert_eq!(by_name::input(mirror, "bytes", "", &json!([0, 255])), Ok(Input::Game(vec![0, 255])));
    for (kind, value) in
        [("bytes", json!([256])), ("paint", json!([[0.5, 1]])), ("steer", json!([null, 1])), ("act", json!(null))]
    {
        assert_eq!(by_name::input(mirror, kind, "fly", &value).unwrap_err().code(), Some(RefusalCode::Invalid));
    }
}

#[test]
fn web_transport_is_offered_only_to_a_browser_that_can_reach_its_port() {
    for (config, host, is_offered) in [
        ("", "localhost", true),
        ("hosts = ['play.example']", "play.example", false),
        ("public = 'play.example'", "play.example", true),
        ("quic_clients = 0", "localhost", false),
    ] {
        let server = Running::start(&format!("{config}\n{ARENA}"));
        let token = Service::new(&server.url).unwrap().log_in_as_guest(None).unwrap();
        let request = ureq::post(format!("{}/api/v1/tickets", server.url)).header("host", host);
        let wish = json!({"protocol": vivarium_sync::PROTOCOL, "transport": "ws"});
        let answer = request.header("authorization", format!("Bearer {token}")).send_json(wish);
        let ticket: Ticket = answer.unwrap().body_mut().read_json().unwrap();
        let expected = format!("https://{host}:{}/api/v1/socket", server.server.quic.unwrap().port());
        assert_eq!(ticket.web_transport.map(|offer| offer.url), is_offered.then_some(expected), "{config}");
    }
}

#[test]
fn only_a_named_origin_is_let_in_and_never_with_the_admin_secret() {
    let server = Running::start(&format!("origins = ['HTTPS://Game.example:443/']\n{ARENA}"));
    let agent = ureq::Agent::from(ureq::Agent::config_builder().http_status_as_error(false).build());
    let allowed = |response: &ureq::http::Response<_>, what: &str| {
        response.headers().get(format!("access-control-allow-{what}")).map(|value| value.to_str().unwrap().to_owned())
    };
    for (origin, status, is_let_in) in [("https://game.example", 200, true), ("http://game.example", 403, false)] {
        let request = agent.post(format!("{}/api/v1/guests", server.url)).header("origin", origin);
        let response = request.header("sec-fetch-site", "cross-site").send_json(json!({})).unwrap();
        assert_eq!(
            (response.status().as_u16(), allowed(&response, "origin")),
            (status, is_let_in.then(|| origin.into()))
        );
    }
    let preflight =
        agent.options(format!("{}/api/v1/admin/rooms", server.url)).header("origin", "https://game.example");
    let preflight = preflight.header("access-control-request-method", "POST").call().unwrap();
    assert_eq!(allowed(&preflight, "headers").as_deref(), Some("authorization,content-type"));
    assert_eq!(allowed(&preflight, "credentials"), None);

    for wrong in ["*", "https://*.example", "game.example", "https://game.example/play"] {
        let error = vivarium_config::Config::parse("", &format!("origins = ['{wrong}']"), &crate::harness::games())
            .unwrap_err();
        assert!(format!("{error:#}").contains("is not an origin"), "{error:#}");
    }
}
