//! What a character has, and granting goods or taking them back.

use super::output::{Output, table};
use anyhow::{Context, bail};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::Duration;
use vivarium_client::service::{HeldGoods, SavedBelongings, Service};
use vivarium_sync::message::Printable;

pub const GRANT_HELP: &str = r#"The goods arrive in a letter. `vivarium admin assets` lists what a game has.

Examples:
  vivarium admin grant Aria gold=100 potion=3 --text 'Sorry about the outage'
  vivarium admin grant Aria sword --properties '{"power": 7}'"#;

pub const TAKE_BACK_HELP: &str = "\
It takes as much as the bag has, and nothing from letters or listings. `vivarium admin belongings` shows items' ids.

Example:
  vivarium admin take-back Aria gold=100 --item 1042";

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct CharacterArgument {
    /// A character's name
    character: Option<String>,
    /// In place of the name, as for a character that has been deleted
    #[arg(long)]
    id: Option<u64>,
}

impl CharacterArgument {
    /// The id, and what to call the character.
    pub fn find(&self, service: &Service) -> anyhow::Result<(u64, String)> {
        if let Some(id) = self.id {
            return Ok((id, format!("character {id}")));
        }
        let found = service.find_character(self.character.as_deref().unwrap_or_default())?;
        Ok((found.id, found.name))
    }
}

#[derive(clap::Args)]
pub struct GameArgument {
    /// The game [default: the server's only persistent one]
    #[arg(long)]
    game: Option<String>,
}

impl GameArgument {
    fn find(self, service: &Service) -> anyhow::Result<String> {
        if let Some(game) = self.game {
            return Ok(game);
        }
        let games =
            Vec::from_iter(service.worlds()?.into_iter().filter(|world| world.is_persistent).map(|world| world.game));
        match &games[..] {
            [only] => Ok(only.clone()),
            [] => bail!("no game of this server has goods"),
            _ => bail!("name one of these with --game: {}", Printable(&games.join(", "))),
        }
    }
}

#[derive(clap::Args)]
pub struct GrantArguments {
    /// A character's name
    character: String,
    #[arg(required = true, value_name = "ASSET[=AMOUNT]", value_parser = amount)]
    amounts: Vec<(String, i64)>,
    #[command(flatten)]
    game: GameArgument,
    /// The properties of each single item, as the game reads them
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    properties: Option<Value>,
    /// What the letter says
    #[arg(long)]
    text: Option<String>,
}

#[derive(clap::Args)]
pub struct TakeBackArguments {
    /// A character's name
    character: String,
    #[arg(required_unless_present = "items", value_name = "ASSET[=AMOUNT]", value_parser = amount)]
    amounts: Vec<(String, i64)>,
    /// A single item. It can be given more than once
    #[arg(long = "item", value_name = "ID")]
    items: Vec<u64>,
    #[command(flatten)]
    game: GameArgument,
}

fn amount(text: &str) -> anyhow::Result<(String, i64)> {
    let (asset, amount) = text.split_once('=').unwrap_or((text, "1"));
    let amount = amount.parse().ok().filter(|amount| *amount > 0);
    Ok((asset.into(), amount.context("write an asset and a whole number above 0, such as gold=100")?))
}

fn summed(amounts: Vec<(String, i64)>) -> BTreeMap<String, i64> {
    let mut sums = BTreeMap::new();
    for (asset, amount) in amounts {
        let sum: &mut i64 = sums.entry(asset).or_default();
        *sum = sum.saturating_add(amount);
    }
    sums
}

fn describe(goods: &HeldGoods) -> String {
    let stacks = goods.stacks.iter().map(|(asset, amount)| format!("{amount} {asset}"));
    let all = Vec::from_iter(stacks.chain(goods.items.iter().map(|item| format!("{} #{}", item.asset, item.id))));
    if all.is_empty() { "nothing".into() } else { all.join(", ") }
}

pub fn assets(service: &Service, game: GameArgument) -> anyhow::Result<Output> {
    let assets = service.world(&game.find(service)?)?.assets;
    let rows = assets.iter().map(|asset| {
        let form = json!(asset.form).as_str().unwrap_or_default().to_owned();
        let form = asset.stack_size.map_or(form, |size| format!("stack of {size}"));
        [asset.name.clone(), form, if asset.is_tradable { "yes" } else { "no" }.into(), asset.label.clone()]
    });
    Ok(Output { text: table(["asset", "form", "tradable", "label"], rows), json: json!(assets) })
}

fn describe_game(SavedBelongings { game, room, records, bag, mail, listings, .. }: &SavedBelongings) -> String {
    let mut rows = Vec::new();
    rows.extend(bag.stacks.iter().map(|(asset, amount)| ["bag".into(), format!("{amount} {asset}"), String::new()]));
    for item in &bag.items {
        let place = if item.is_bound { "bag, bound" } else { "bag" };
        rows.push([place.into(), format!("{} #{}", item.asset, item.id), item.properties.clone()]);
    }
    for letter in mail {
        let from = if letter.from.is_empty() { String::new() } else { format!(" ({})", letter.from) };
        let text = if letter.text.is_empty() { String::new() } else { format!(": {}", letter.text) };
        rows.push([format!("letter {}", letter.id), describe(&letter.goods), format!("{}{from}{text}", letter.kind)]);
    }
    for listing in listings {
        let left = humantime::format_duration(Duration::from_secs(listing.seconds_left));
        let terms = format!("for {} {}, {left} left", listing.price, listing.currency);
        rows.push([format!("listing {}", listing.id), describe(&listing.goods), terms]);
    }
    for record in records {
        let place = if record.is_of_account { "account's record" } else { "record" };
        rows.push([place.into(), format!("{}, version {}", record.name, record.version), record.json.clone()]);
    }
    let state = room.as_ref().map(|room| format!(", as {room} last saved it")).unwrap_or_default();
    format!("{}\n{}", Printable(&format!("in {game}{state}:")), table(["where", "what", "detail"], rows))
}

pub fn belongings(service: &Service, character: &CharacterArgument) -> anyhow::Result<Output> {
    let (id, name) = character.find(service)?;
    let games = service.belongings_of(id)?;
    if games.is_empty() {
        return Ok(Output::line(&format!("{name} has nothing in any game"), json!(games)));
    }
    Ok(Output { text: Vec::from_iter(games.iter().map(describe_game)).join("\n"), json: json!(games) })
}

pub fn grant(service: &Service, arguments: GrantArguments) -> anyhow::Result<Output> {
    let GrantArguments { character, amounts, game, properties, text } = arguments;
    let character = service.find_character(&character)?;
    let text = text.unwrap_or_default();
    let goods = service.grant(character.id, &game.find(service)?, &summed(amounts), properties.as_ref(), &text)?;
    Ok(Output::line(&format!("sent {} a letter with {}", character.name, describe(&goods)), json!(goods)))
}

pub fn take_back(service: &Service, arguments: TakeBackArguments) -> anyhow::Result<Output> {
    let TakeBackArguments { character, amounts, items, game } = arguments;
    let character = service.find_character(&character)?;
    let outcome = service.take_back(character.id, &game.find(service)?, &summed(amounts), &items)?;
    let line = match outcome.is_pending {
        true => format!("{} is in a room, which takes as much as the bag has within seconds", character.name),
        false => format!("took {} from {}", describe(&outcome.taken), character.name),
    };
    Ok(Output::line(&line, json!(outcome)))
}
