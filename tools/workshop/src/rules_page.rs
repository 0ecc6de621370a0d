//! A game's page of rules, in Markdown: what the game says of itself, and what its contest and its schema show.

use crate::Subject;
use crate::bindings::Schema;
use heck::ToLowerCamelCase;
use std::fmt::Write;
use vivarium_sync::to_units;

pub fn rules_page(subject: &Subject) -> String {
    let mut page = subject.rules.as_deref().map(|own| format!("{}\n\n", own.trim())).unwrap_or_default();
    if !subject.is_duel() {
        describe_contest(subject, &mut page)
            .and_then(|()| describe_schema(subject, &mut page))
            .expect("a string takes any text");
    }
    page + FOR_ALL_BOTS
}

const FOR_ALL_BOTS: &str = "## Time and chance

Each move has a fixed amount of *fuel*, at about one unit for each instruction. A bot that runs out of it, or fails, loses. To see how \
much is left, call `host.fuelLeft()` in JavaScript, or `fuel.left()` from `wit_world.imports` in Python. A bot has no files and no \
network. What it prints goes to its log, and the game's seed fixes its random numbers.
";

fn describe_contest(Subject { manifest, contest, .. }: &Subject, page: &mut String) -> std::fmt::Result {
    let players = match contest.teams {
        Some(teams) => {
            format!("{teams} teams of {}. Between bots, copies of one play a whole team", contest.seats / teams)
        }
        None => format!("{} players, each for itself", contest.seats),
    };
    let seconds = contest.ticks.div_ceil(manifest.tick_rate.into());
    let when = if manifest.controls.turns { "once in each turn" } else { "ten times a second" };
    let [width, height] = [manifest.world.x, manifest.world.y].map(to_units);
    writeln!(page, "## The contest\n\n- A game has {players}.")?;
    writeln!(page, "- It lasts until it has a winner, or for {seconds} seconds. Then the highest score wins.")?;
    writeln!(page, "- The world is {width} units wide and {height} high. `y` grows downwards.")?;
    writeln!(
        page,
        "- A bot's `decide(view)` is called {when}. It sees the bodies in `view.bodies`, and returns a list of inputs.\n"
    )
}

fn describe_schema(Subject { manifest, .. }: &Subject, page: &mut String) -> std::fmt::Result {
    let quoted = |names: Vec<&String>| {
        Vec::from_iter(names.iter().map(|name| format!("`{}`", name.replace(['`', '|', '\n'], " ")))).join(", ")
    };
    let schema = Schema::of(manifest);
    writeln!(page, "## What a bot can see and do\n")?;
    writeln!(
        page,
        "The module `schema` has these functions. In Python, Rust and C they are written as `kind_of`, and so on.\n"
    )?;
    writeln!(page, "| Function | Meaning |\n| --- | --- |")?;
    writeln!(page, "| `kindOf(body)` | One of {} |", quoted(manifest.kinds.iter().map(|kind| &kind.name).collect()))?;
    for getter in &schema.getters {
        let parameters = [getter.holder.name().to_owned()].into_iter().chain(getter.indices());
        let parameters = Vec::from_iter(parameters).join(", ");
        writeln!(page, "| `{}({parameters})` | {} |", getter.name.to_lower_camel_case(), getter.meaning)?;
    }
    if manifest.controls.steer {
        writeln!(page, "| `steer(x, y)` | The input that asks for this velocity, up to `view.topSpeed` |")?;
    }
    if !manifest.controls.actions.is_empty() {
        writeln!(
            page,
            "| `act(name)` | The input for one of {} |",
            quoted(manifest.controls.actions.iter().collect())
        )?;
    }
    for command in &schema.commands {
        let parameters = command.parameters.iter().map(|parameter| parameter.name.to_lower_camel_case());
        let parameters = Vec::from_iter(parameters.chain(command.takes_more.then(|| "more".into()))).join(", ");
        writeln!(page, "| `{}({parameters})` | {} |", command.name.to_lower_camel_case(), command.meaning)?;
    }
    writeln!(page)
}
