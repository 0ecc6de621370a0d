//! A script's way to what lasts. A handler changes the room's [`Persistent`] directly, and if it fails, that is rolled back.

mod goods;
mod parties;
mod requests;
mod views;

pub use requests::{Tag, read, write};
pub use views::{answer, get};

use super::{Context, Method};
use crate::vm::meter;
use vivarium_sim::Persistent;
use vivarium_sync::PlayerId;
use vivarium_world::Denied;

pub const PROPERTIES: [&str; 9] =
    ["is_guest", "bag", "free_slots", "trade", "mail", "mail_count", "tokens", "party", "invited_by"];
pub const METHODS: [(&str, Method<PlayerId>); 30] = [
    ("deny", |_, context, player, arguments| context.deny(player, arguments.get(1, "reason").news()?)),
    ("count", goods::count),
    ("item", goods::item),
    ("has", goods::has),
    ("has_space", goods::has_space),
    ("mint", goods::mint),
    ("award", goods::award),
    ("burn", goods::burn),
    ("give", goods::give),
    ("alter", goods::alter),
    ("bind", goods::bind),
    ("propose", goods::propose),
    ("offer", goods::offer),
    ("confirm", goods::confirm),
    ("cancel_trade", goods::cancel_trade),
    ("collect", goods::collect),
    ("send_mail", requests::send_mail),
    ("list", requests::list),
    ("search", requests::search),
    ("buy", requests::buy),
    ("withdraw", requests::withdraw),
    ("purchase", requests::purchase),
    ("ranking", requests::ranking),
    ("submit", requests::submit),
    ("invite", parties::invite),
    ("accept", parties::accept),
    ("decline", parties::decline),
    ("leave_party", parties::leave),
    ("expel", parties::expel),
    ("hand_over", parties::hand_over),
];

/// What a change costs beyond the size of the bag, in steps.
const CHANGE_STEPS: usize = 50;

impl Context {
    pub fn persistent(&self) -> &Persistent {
        self.world.resource()
    }

    /// What the running handler does through this is undone if the handler fails.
    pub fn persistent_mut(&mut self) -> &mut Persistent {
        let persistent = self.world.resource_mut::<Persistent>().into_inner();
        self.draft.savepoint.get_or_insert_with(|| persistent.savepoint());
        persistent
    }

    /// Ends the handler. Unless the script catches that, the player is told the reason, and nothing is reported.
    fn deny<T>(&mut self, player: PlayerId, reason: String) -> mlua::Result<T> {
        let error = mlua::Error::runtime(&reason);
        self.draft.denial = Some((player, reason));
        Err(error)
    }

    /// Work on a bag takes time, and a change keeps a copy of it until the tick ends.
    fn charge_for_bag(&self, player: PlayerId) -> mlua::Result<()> {
        let size = |bag: &vivarium_world::Goods| {
            bag.stacks.len() + bag.items.iter().map(|item| 2 + item.properties.len() / 32).sum::<usize>()
        };
        meter::charge(self.persistent().bag(player).map_or(0, size))
    }

    /// Does something for a player, or ends the handler.
    fn act<T>(&mut self, player: PlayerId, work: impl FnOnce(&mut Persistent) -> Result<T, Denied>) -> mlua::Result<T> {
        self.seat(player)?;
        meter::charge(CHANGE_STEPS)?;
        self.charge_for_bag(player)?;
        match work(self.persistent_mut()) {
            Ok(value) => Ok(value),
            Err(Denied::Mistake(why)) => fail!("{why}"),
            Err(denied) => self.deny(player, denied.to_string()),
        }
    }
}
