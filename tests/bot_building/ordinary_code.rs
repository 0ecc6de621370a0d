//! A beginner's JavaScript and Python behave as in Node.js and CPython, and their mistakes are told in their own terms.

use super::*;
use serde_json::Value;

const JAVASCRIPT: &str = r#"
class Cell { constructor() { this.row = 1; } }
const me = { cells: [new Cell()], seen: new Map([["a", new Set([1n])]]), grid: new Int8Array(2) };
me.self = me;
const copy = structuredClone(me);
console.log(copy.self === copy, copy.cells !== me.cells, copy.cells, copy.seen, copy.grid);
console.log([1, "it's", null, undefined, -0], { a: { b: { c: { d: 1 } } }, "x y": () => 1 }, me.cells, [], {});
console.log("%s has %d%% of %j", "Ada", 5.5, [1], "left");
console.group("moves"); console.count(); console.count(); console.dir("up"); console.groupEnd();
console.assert(true, "unseen");
console.table([[1, 2], [3, 4]]);
console.table([{ row: 1 }, { column: 2 }]);
try { structuredClone(() => 1); } catch (error) { console.log(error.name); }
const [precisely, began] = [performance.now(), Date.now()];
while (Date.now() < began + 20);
console.log(performance.now() - precisely > 18);
"#;

const PYTHON: &str = "
print(copy.deepcopy({'a': [1.5, None]}), collections.Counter('moves').most_common(1), json.dumps({1: ()}))
print(f'{math.tau:.3f}', heapq.nsmallest(2, [3, 1, 2]), statistics.mean([1, 2]), end='!\\n')
began = time.time()
while time.time() < began + 0.02: pass
began = time.perf_counter()
time.sleep(0.05)
print(time.perf_counter() - began >= 0.05)
";
const PYTHON_IMPORTS: &str = "import collections, copy, heapq, json, math, statistics, time";

/// The bot's case is the number of steps that have been played.
fn ask(author: &Author, bot: &str, case: usize) -> Value {
    let map = format!("{0}{1}{0}", "1".repeat(14), "10000000000001".repeat(11));
    let board = format!("{map}#11#1#({})#1#12#({})", "0".repeat(case), "2".repeat(case));
    let finished = author.run(&format!("bot ask {bot} --json --input {board}"));
    assert!(finished.status < 2, "{finished:?}");
    finished.json().remove(0)
}

fn printed_by(program: &str, arguments: [&str; 2]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(answer: &Value, cause: &str, detail: &str) {
    assert_eq!(answer["failure"]["cause"], cause, "{answer}");
    assert!(answer["failure"]["detail"].as_str().unwrap().contains(detail), "{answer}");
    assert!(!answer["log"].as_str().unwrap().contains("RUST_BACKTRACE"), "{answer}");
}

#[test]
#[ignore = "needs Node.js and componentize-qjs"]
fn javascript_does_what_it_does_in_node() {
    let author = Author::new();
    let source = format!(
        "import host from 'vivarium:bot/host@1.0.0';
        export const duelPlayer = {{ nextMove(board) {{
            if (board.step === 1) {{ {JAVASCRIPT} }}
            if (board.step === 2) {{
                console.time('t');
                console.log(Array.from({{ length: 50 }}, () => host.random(0)).every((number) => number >= 0));
                console.timeEnd('t');
            }}
            if (board.step === 5) board.nothing.here;
            return ['up', 'up', [][0], 'UP'][board.step - 1];
        }} }};"
    );
    author.write("bot.js", source);
    let answers = [0, 1, 2, 3, 4].map(|case| ask(&author, "bot.js", case));
    // Versions of Node.js align the cells of a table differently.
    let words = |text: &str| {
        Vec::from_iter(text.lines().map(|line| if line.starts_with('│') { line.replace(' ', "") } else { line.into() }))
    };
    assert_eq!(
        words(answers[0]["log"].as_str().unwrap()),
        words(&printed_by("node", ["-e", JAVASCRIPT])),
        "{}",
        answers[0]
    );
    assert_eq!(answers[0], ask(&author, "bot.js", 0));
    assert!(answers[1]["log"].as_str().unwrap().starts_with("true\nt: 0."), "{}", answers[1]);
    assert_fails(&answers[2], "bad_move", "it returned undefined, and a move is 'up', 'right'");
    assert_fails(&answers[3], "bad_move", "it returned 'UP'");
    assert_fails(&answers[4], "trap", "it threw TypeError");
}

#[test]
#[ignore = "needs Node.js and componentize-qjs"]
fn a_bot_that_was_made_for_a_game_plays_it_and_no_other() {
    let author = Author::new();
    author.succeed("new coins --lang luau");
    author.succeed("bot new mine --lang javascript --game coins");
    author.succeed("bot build mine --out built.wasm");
    let result = author.succeed("match mine built.wasm --game coins --games 2 --json").json().remove(0);
    assert_eq!((&result["points"], &result["forfeits"]), (&[1.0, 1.0].into(), &serde_json::json!([{}, {}])));
    assert_refused(&author.run("match built.wasm flood"), "built is a bot for coins, and not for the duel");

    author.write("wrong.js", "export const roomPlayer = { decide: () => [{ tag: 'steer', val: [1, 0] }] };");
    assert!(author.succeed("match wrong.js mine --game coins --games 1").out.contains("whose val must be { x, y }"));
}

#[test]
#[ignore = "needs componentize-py"]
fn python_does_what_it_does_in_cpython() {
    let author = Author::new();
    let body = PYTHON.replace('\n', "\n            ");
    let source = format!(
        "{PYTHON_IMPORTS}
from wit_world import exports
from wit_world.exports.duel_player import Direction

class DuelPlayer(exports.DuelPlayer):
    def next_move(self, board):
        if board.step == 1:{body}
        return [Direction.UP, None, 'UP'][board.step - 1]
"
    );
    author.write("bot.py", source);
    let answers = [0, 1, 2, 3].map(|case| ask(&author, "bot.py", case));
    assert_eq!(
        answers[0]["log"],
        printed_by("python3", ["-c", &format!("{PYTHON_IMPORTS}{PYTHON}")]),
        "{}",
        answers[0]
    );
    assert_fails(&answers[1], "bad_move", "it returned None, and a move is Direction.UP");
    assert_fails(&answers[2], "bad_move", "it returned 'UP'");
    assert_fails(&answers[3], "trap", "it raised IndexError: list index out of range");
    assert!(answers[3]["log"].as_str().unwrap().contains("bot.py\", line 16"), "{}", answers[3]);
}
