//! Internal to Vivarium: how the soak's clients play Vale. Each runs errands in town, fights and loots in the field,
//! now and then leads its party into the crypt, and goes home again.

mod errands;
mod sight;
mod walking;

use errands::Errands;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use sight::Sight;
use std::time::Duration;
use vivarium_client::{BodyId, Event, Input, Mirror, PlayerId, Vec2};
use vivarium_soak::{Counts, Playbook, Strategy};
use walking::Walker;

pub const PLAYBOOK: Playbook = Playbook {
    game: "vale",
    counts: &[
        "kills",
        "loot",
        "moves",
        "trades",
        "listings",
        "buys",
        "withdrawals",
        "parcels",
        "purchases",
        "party_dungeons",
    ],
    tokens: 20,
    strategy: |random| Box::new(Adventurer::new(random)),
};

const THOUGHT: Duration = Duration::from_millis(200);
/// These places are in units. From the plaza, all of the town's folk are in earshot.
const PLAZA: (f64, f64) = (88.0, 66.0);
const TOWN_GATE: (f64, f64) = (174.0, 66.0);
const FIELD_GATE: (f64, f64) = (2.0, 114.0);
const WARDEN: (f64, f64) = (270.0, 107.0);
/// The corners of where the slimes roam.
const MEADOW: [(f64, f64); 2] = [(30.0, 70.0), (130.0, 170.0)];
const EARSHOT: f64 = 20.0;
const FULL_CHARGE: i64 = 6;

fn at((x, y): (f64, f64)) -> Vec2 {
    Vec2::from_units(x, y)
}

#[derive(Clone, Copy, PartialEq)]
enum Map {
    Town,
    Field,
    Crypt,
}

/// What a hero does in one room.
struct Stay {
    seat: (u64, PlayerId),
    map: Map,
    ends_at: Duration,
    /// Where it goes while it has nothing else to do.
    spot: Vec2,
    seeks_the_crypt: bool,
    has_met_its_party: bool,
    /// The loot that it saw when it last looked.
    loot: Vec<(BodyId, Vec2)>,
}

struct Adventurer {
    random: ChaCha8Rng,
    is_mage: bool,
    thinks_at: Duration,
    /// It sends no command of the journey or the fight before this.
    commands_at: Duration,
    stay: Option<Stay>,
    walker: Walker,
    errands: Errands,
}

impl Strategy for Adventurer {
    fn hear(&mut self, event: &Event, counts: &mut Counts) {
        if let Event::Game { name: line, .. } = event {
            errands::count_news(line, counts);
        }
    }

    fn decide(&mut self, now: Duration, mirror: &Mirror, counts: &mut Counts) -> Vec<Input> {
        if now < self.thinks_at {
            return Vec::new();
        }
        self.thinks_at = now + THOUGHT;
        let Some(sight) = Sight::of(mirror) else { return Vec::new() };
        let mut lines = Vec::new();
        let last = self.stay.take();
        let is_first = last.is_none();
        let mut stay = last.filter(|stay| stay.seat == (mirror.run().instance, mirror.player())).unwrap_or_else(|| {
            counts.add("moves", (!is_first).into());
            self.arrive(now, mirror)
        });
        if is_first {
            lines.push(if self.is_mage { "become mage" } else { "become knight" }.into());
        }
        let is_at_the_plaza = stay.map == Map::Town && now < stay.ends_at && sight.is_near(at(PLAZA), 8.0);
        lines.extend(self.errands.run(now, &sight, is_at_the_plaza, &mut self.random));
        let (goal, command) = match stay.map {
            Map::Town if now < stay.ends_at || self.errands.is_trading() => (Some(stay.spot), None),
            Map::Town => (Some(at(TOWN_GATE)), None),
            _ => self.venture(now, &sight, &mut stay, counts),
        };
        if let Some(command) = command.filter(|_| now >= self.commands_at) {
            self.commands_at = now + Duration::from_secs(1);
            lines.push(command.into());
        }
        self.stay = Some(stay);
        let commands = lines.iter().filter_map(|line| mirror.manifest().command_from_text(line).ok());
        commands.chain(self.walker.steer(now, &sight, goal)).collect()
    }
}

impl Adventurer {
    fn new(mut random: ChaCha8Rng) -> Self {
        Self {
            is_mage: random.random(),
            random,
            thinks_at: Duration::ZERO,
            commands_at: Duration::ZERO,
            stay: None,
            walker: Walker::default(),
            errands: Errands::default(),
        }
    }

    fn arrive(&mut self, now: Duration, mirror: &Mirror) -> Stay {
        let (map, seconds) = match vivarium_soak::family_of(mirror.room()) {
            "town" => (Map::Town, 2.0..24.0),
            "field" => (Map::Field, 15.0..40.0),
            _ => (Map::Crypt, 8.0..20.0),
        };
        self.walker = Walker::default();
        let mut aside = || self.random.random_range(-3.0..3.0);
        let spot = at((PLAZA.0 + aside(), PLAZA.1 + aside()));
        Stay {
            seat: (mirror.run().instance, mirror.player()),
            map,
            ends_at: now + Duration::from_secs_f64(self.random.random_range(seconds)),
            spot: if map == Map::Town { spot } else { self.spot_in_the_meadow() },
            seeks_the_crypt: map == Map::Field && self.errands.has_invited && self.random.random_bool(0.5),
            has_met_its_party: false,
            loot: Vec::new(),
        }
    }

    fn spot_in_the_meadow(&mut self) -> Vec2 {
        let [(left, top), (right, bottom)] = MEADOW;
        at((self.random.random_range(left..right), self.random.random_range(top..bottom)))
    }

    /// Outside the town: where to walk, if anywhere, and what to do.
    fn venture(
        &mut self,
        now: Duration,
        sight: &Sight,
        stay: &mut Stay,
        counts: &mut Counts,
    ) -> (Option<Vec2>, Option<&'static str>) {
        Self::count_spoils(sight, stay, counts);
        let is_hurt = 2 * sight.own("health") < sight.own("most");
        let deed = if is_hurt { Some("drink") } else { (sight.own("charge") >= FULL_CHARGE).then_some("skill") };
        if now >= stay.ends_at {
            // The way home is refused during a fight, so the hero walks away from that.
            return ((stay.map == Map::Field).then(|| at(FIELD_GATE)), Some("home"));
        }
        if stay.seeks_the_crypt {
            return (Some(at(WARDEN)), if sight.is_near(at(WARDEN), EARSHOT) { Some("enter normal") } else { deed });
        }
        if let Some(loot) = sight.nearest("loot") {
            return (Some(loot.position), deed);
        }
        if let Some(monster) = sight.nearest("monster").filter(|monster| sight.is_near(monster.position, 40.0)) {
            let is_in_reach = sight.is_near(monster.position, if self.is_mage { 15.0 } else { 4.0 });
            return ((!is_in_reach).then_some(monster.position), deed);
        }
        if sight.is_near(stay.spot, 8.0) || self.random.random_bool(0.02) {
            stay.spot = self.spot_in_the_meadow();
        }
        (Some(stay.spot), deed)
    }

    /// Each kill leaves the hero a heap of gold. Loot that goes while the hero is beside it has been taken.
    fn count_spoils(sight: &Sight, stay: &mut Stay, counts: &mut Counts) {
        let loot = Vec::from_iter(sight.all("loot"));
        let fresh = loot.iter().filter(|body| !stay.loot.iter().any(|(id, _)| *id == body.id));
        counts.add(
            "kills",
            fresh.filter(|body| sight.fields_of(body).get("asset").is_some_and(|asset| asset == "gold")).count() as u64,
        );
        let gone = stay.loot.iter().filter(|(id, _)| loot.iter().all(|body| body.id != *id));
        counts.add("loot", gone.filter(|(_, position)| sight.is_near(*position, 12.0)).count() as u64);
        stay.loot = loot.iter().map(|body| (body.id, body.position)).collect();
        if stay.map == Map::Crypt && !stay.has_met_its_party && sight.nearest("hero").is_some() {
            stay.has_met_its_party = true;
            counts.add("party_dungeons", 1);
        }
    }
}
