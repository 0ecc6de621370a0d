//! What a hero does with panels: trade, the market, mail, the shops and parties. Each gives commands as they are typed.

use crate::sight::Sight;
use rand::RngExt;
use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;
use std::time::Duration;
use vivarium_client::Panel;
use vivarium_client::fields::Fields;
use vivarium_soak::Counts;

/// A hero takes this long to press a button of a panel.
const REACTION: Duration = Duration::from_millis(500);
/// A trade that is not made in this time is given up.
const TRADE_PATIENCE: Duration = Duration::from_secs(5);
/// How the game begins its word that something has been done, and what that is counted as.
const NEWS: [(&str, &str); 6] = [
    ("The trade is made", "trades"),
    ("It is listed", "listings"),
    ("It is yours", "buys"),
    ("It is withdrawn", "withdrawals"),
    ("Your parcel has been delivered", "parcels"),
    ("Your purchase is in the mail", "purchases"),
];

pub fn count_news(text: &str, counts: &mut Counts) {
    for (_, what) in NEWS.iter().filter(|(opening, _)| text.starts_with(opening)) {
        counts.add(what, 1);
    }
}

#[derive(Default)]
pub struct Errands {
    looks_at: Duration,
    next_errand_at: Duration,
    /// When its trade began, and whether it has offered anything there.
    trade: Option<(Duration, bool)>,
    /// True if it may lead a party.
    pub has_invited: bool,
}

impl Errands {
    pub fn is_trading(&self) -> bool {
        self.trade.is_some()
    }

    /// It answers a panel anywhere, and begins an errand only at the plaza.
    pub fn run(&mut self, now: Duration, sight: &Sight, is_at_the_plaza: bool, random: &mut ChaCha8Rng) -> Vec<String> {
        if now < self.looks_at {
            return Vec::new();
        }
        self.looks_at = now + REACTION;
        let seat = sight.mirror.seat_fields(sight.mirror.player());
        let panel = Panel::of(&seat);
        if let Some(panel) = panel.as_ref().filter(|panel| panel.title.starts_with("Trade")) {
            return Vec::from_iter(self.haggle(now, panel, random));
        }
        self.trade = None;
        if let Some(panel) = panel {
            return answer(&panel, random);
        }
        if !is_at_the_plaza || now < self.next_errand_at {
            return Vec::new();
        }
        self.next_errand_at = now + Duration::from_secs_f64(random.random_range(1.0..3.0));
        Vec::from_iter(self.choose(sight, &seat, random))
    }

    fn haggle(&mut self, now: Duration, panel: &Panel, random: &mut ChaCha8Rng) -> Option<String> {
        let (began_at, has_offered) = self.trade.get_or_insert((now, false));
        if now - *began_at > TRADE_PATIENCE {
            return Some("close".into());
        }
        if !*has_offered && let Some(offer) = button(panel, "offer ", random) {
            *has_offered = true;
            return Some(offer);
        }
        button(panel, "trade ", random).or_else(|| button(panel, "confirm ", random))
    }

    fn choose(&mut self, sight: &Sight, seat: &Fields, random: &mut ChaCha8Rng) -> Option<String> {
        let neighbours = sight.all("hero").filter(|hero| sight.is_near(hero.position, 12.0));
        let neighbour = neighbours.filter_map(|hero| hero.owner).choose(random);
        let ware = ware(seat, random);
        Some(match random.random_range(0..20) {
            0..3 => format!("trade {}", neighbour?),
            3..6 => format!("list {} 1 {}", ware?, random.random_range(1..8)),
            6..9 => "search all".into(),
            9..12 => "open mail".into(),
            12 => format!("send {} 1 {}", ware?, sight.mirror.name_of(neighbour?)?),
            13 => format!("sell {} 1", ware?),
            14 => "buy potion".into(),
            15 => "purchase potions".into(),
            16 => "quest".into(),
            17 => "ranks top".into(),
            _ => {
                self.has_invited |= neighbour.is_some();
                format!("invite {}", neighbour?)
            }
        })
    }
}

/// Presses one button of any panel but a trade's, and closes it.
fn answer(panel: &Panel, random: &mut ChaCha8Rng) -> Vec<String> {
    if let Some(collect) = button(panel, "collect ", random).filter(|_| random.random_bool(0.8)) {
        return vec![collect];
    }
    let pressed = button(panel, "accept ", random).or_else(|| button(panel, "buy_listing ", random));
    let pressed = pressed.or_else(|| button(panel, "withdraw ", random).filter(|_| random.random_bool(0.2)));
    pressed.into_iter().chain(["close".into()]).collect()
}

/// Any of the panel's commands that begin so.
fn button(panel: &Panel, opening: &str, random: &mut ChaCha8Rng) -> Option<String> {
    let commands = panel.all_buttons().filter_map(|button| button.command.as_ref());
    commands.filter(|command| command.starts_with(opening)).choose(random).cloned()
}

/// Any stack or item of the bag that can be sold, as commands name it.
fn ware(seat: &Fields, random: &mut ChaCha8Rng) -> Option<String> {
    let bag = seat.get("bag")?;
    let stacks = bag["stacks"].as_array()?.iter().filter_map(|stack| stack["asset"].as_str());
    let items = bag["items"].as_array()?.iter().filter(|item| item["is_bound"] == false);
    stacks
        .filter(|asset| *asset != "gold")
        .map(String::from)
        .chain(items.map(|item| item["id"].to_string()))
        .choose(random)
}
