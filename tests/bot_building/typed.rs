//! The starters that are made from a game's schema, and asking for the fuel that is left.

use super::*;

fn typed(language: &str) {
    let author = Author::new();
    author.succeed("new coins --lang luau");
    author.succeed(&format!("bot new mine --lang {language} --game coins"));
    let result = author
        .succeed("match mine wanderer --game coins --games 1 --rule goal=3 --replays out --json")
        .json()
        .remove(0);
    assert!(result["forfeits"][0].as_object().unwrap().is_empty(), "{result}");
    let log = fs::read_to_string(author.path("out/0001-mine-vs-wanderer.a.log")).unwrap();
    assert!(log.contains(": after a ") && log.contains(": my mana is "), "{log}");
    // Vale has lists, records, choices and texts, and many commands.
    author.succeed(&format!("bot new hero --lang {language} --game vale"));
    author.succeed("bot build hero");

    let check = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(author.path("hero")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    };
    match language {
        "javascript" => check("tsc", &["--project", "jsconfig.json"]),
        "python" => {
            check("componentize-py", &["--quiet", "--wit-path", "wit/v2", "--world", "room", "bindings", "."]);
            check("mypy", &["--strict", "--follow-imports", "silent", "bot.py", "schema.py"]);
        }
        "c" => check(
            "clang",
            &["--target=wasm32", "-ffreestanding", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "bot.c"],
        ),
        _ => {}
    }
}

/// A duel bot that thinks until half of its fuel is gone.
fn thinker(language: &str) -> (&'static str, &'static str) {
    match language {
        "javascript" => (
            "bot.js",
            "import host from 'vivarium:bot/host@1.0.0';
            export const textPlayer = { nextMove() { while (host.fuelLeft() > 5e6); return 0; } };",
        ),
        "python" => (
            "bot.py",
            "from wit_world import exports\nfrom wit_world.imports import fuel\nclass TextPlayer(exports.TextPlayer):
    def next_move(self, text):\n        while fuel.left() > 5e6: pass\n        return 0\n",
        ),
        "c" => (
            "bot.c",
            "#include \"vivarium/duel-text.h\"\nint next_move(const char *input) { while (fuel_left() > 5000000); return 0; }",
        ),
        _ => (
            "bot.rs",
            "wit_bindgen::generate!({ world: \"duel-text\" });
            mod gauge { wit_bindgen::generate!({ path: \"wit/v2\", world: \"fuel-gauge\" }); }
            struct Bot;
            impl exports::vivarium::bot::text_player::Guest for Bot {
                fn next_move(_: String) -> i32 { while gauge::vivarium::bot::fuel::left() > 5_000_000 {} 0 }
            }
            export!(Bot);",
        ),
    }
}

fn fuel(language: &str) {
    let author = Author::new();
    let (file, source) = thinker(language);
    author.write(file, source);
    let board = format!("{0}{1}{0}#11#1#()#1#12#()", "1".repeat(14), "10000000000001".repeat(11));
    let answer = author.succeed(&format!("bot ask {file} --fuel 10000000 --json --input {board}")).json().remove(0);
    assert!((5_000_000..5_100_000).contains(&answer["fuel"].as_u64().unwrap()), "{answer}");
}

macro_rules! languages {
    ($($language:ident: $needs:literal),*) => {$(
        mod $language {
            #[test]
            #[ignore = $needs]
            fn a_starter_is_made_from_the_schema_and_has_types() {
                super::typed(stringify!($language));
            }

            #[test]
            #[ignore = $needs]
            fn a_bot_thinks_for_as_long_as_it_has_fuel() {
                super::fuel(stringify!($language));
            }
        }
    )*};
}

languages!(
    rust: "needs Rust's wasm target",
    c: "needs clang",
    javascript: "needs componentize-qjs and tsc",
    python: "needs componentize-py and mypy"
);
