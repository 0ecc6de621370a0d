//! A game in which characters earn gold, trade it, and carry it to other rooms as luggage.

use serde::{Deserialize, Serialize};
use vivarium::prelude::*;
use vivarium_sync::codec::{self, SMALL};

pub struct Market;

/// `absent` counts the room's disconnected seats. The four after it count what has happened to the player's own seat.
pub const SEAT_VALUES: [&str; 8] =
    ["gold", "wage", "stalls", "absent", "arrivals", "returns", "disconnections", "reconnections"];

#[derive(Resource, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// It can change while a room runs.
    wage: i64,
    /// A room can go on with more of them, but not with fewer.
    stalls: i64,
    /// A room cannot go on with another.
    currency: String,
}

impl Default for Rules {
    fn default() -> Self {
        Self { wage: 100, stalls: 4, currency: "crown".into() }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Work,
    Offer {
        to: PlayerId,
        gold: i64,
    },
    Accept {
        from: PlayerId,
    },
    Travel {
        room: String,
        gold: i64,
    },
    /// Sets the number whose name is this many times `n`. The name itself may not fit in an input.
    Set {
        name_bytes: u16,
        value: i64,
    },
    Remove {
        name: String,
    },
}

/// What the game keeps on each seat, beside its progress.
#[derive(Component, Default, Serialize, Deserialize)]
struct Ledger {
    offer: Option<(PlayerId, i64)>,
    arrivals: i64,
    returns: i64,
    disconnections: i64,
    reconnections: i64,
}

impl Game for Market {
    type Rules = Rules;
    const NAME: &'static str = "market";
    const DEFAULT_ROOMS: &'static str = "[rooms.square]\ngame = \"market\"";
    const LIVE_RULES: &'static [&'static str] = &["wage"];

    fn manifest(_: &Rules) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, Vec2::splat(100 * UNIT), 30);
        manifest.seat_values = SEAT_VALUES.map(String::from).into();
        manifest
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.insert_resource(rules)
            .state::<Ledger>("ledger")
            .add_systems(FixedTick, (open_ledgers, note_seating, obey, show).chain().in_set(Step::Inputs));
    }

    fn retune(rules: Rules, world: &mut World) {
        world.insert_resource(rules);
    }

    fn can_resume(old: &Rules, new: &Rules) -> bool {
        new.currency == old.currency && new.stalls >= old.stalls
    }
}

fn open_ledgers(seating: Res<Seating>, mut commands: Commands) {
    for &(_, seat) in &seating.joined {
        commands.entity(seat).insert(Ledger::default());
    }
}

fn note_seating(seating: Res<Seating>, mut seats: Query<(&Player, &mut Ledger, &mut Progress)>) {
    for arrival in &seating.arrived {
        let Ok((_, mut ledger, mut progress)) = seats.get_mut(arrival.entity) else { continue };
        progress.add("gold", arrival.luggage::<i64>().unwrap_or_default());
        if arrival.is_returned {
            ledger.returns += 1;
        } else {
            ledger.arrivals += 1;
        }
    }
    for (player, mut ledger, _) in &mut seats {
        ledger.disconnections += i64::from(seating.disconnected.contains(&player.id));
        ledger.reconnections += i64::from(seating.reconnected.contains(&player.id));
    }
}

fn obey(
    rules: Res<Rules>,
    inputs: Res<Inputs>,
    players: Res<Players>,
    mut seats: Query<(&mut Ledger, &mut Progress)>,
    mut transfers: Transfers,
) {
    for input in inputs.iter() {
        let Input::Game(bytes) = &input.input else { continue };
        let Ok(order) = codec::decode::<Order, SMALL>(bytes) else { continue };
        let Ok((mut ledger, mut progress)) = seats.get_mut(input.entity) else { continue };
        match order {
            Order::Work => progress.add("gold", rules.wage),
            Order::Offer { to, gold } => ledger.offer = Some((to, gold)),
            Order::Accept { from } => {
                let Some(payer) = players.entity(from) else { continue };
                let Ok([(mut ledger, mut payer), (_, mut payee)]) = seats.get_many_mut([payer, input.entity]) else {
                    continue;
                };
                let is_good =
                    |(to, gold): &mut (PlayerId, i64)| *to == input.player && (0..=payer.get("gold")).contains(&*gold);
                if let Some((_, gold)) = ledger.offer.take_if(is_good) {
                    payer.add("gold", -gold);
                    payee.add("gold", gold);
                }
            }
            Order::Travel { room, gold } => {
                if (0..=progress.get("gold")).contains(&gold) && transfers.send(input.player, &room, &gold).is_ok() {
                    progress.add("gold", -gold);
                }
            }
            Order::Set { name_bytes, value } => progress.set(&"n".repeat(name_bytes.into()), value),
            Order::Remove { name } => _ = progress.values.remove(&name),
        }
    }
}

fn show(rules: Res<Rules>, absent: Query<&Disconnected>, mut seats: Query<(&Ledger, &Progress, &mut Private)>) {
    for (ledger, progress, mut private) in &mut seats {
        private.values = vec![
            progress.get("gold"),
            rules.wage,
            rules.stalls,
            absent.iter().count() as i64,
            ledger.arrivals,
            ledger.returns,
            ledger.disconnections,
            ledger.reconnections,
        ];
    }
}
