//! The worlds that `wit/` defines: how a perception becomes a call, and its result becomes inputs.

pub mod duel;
pub(crate) mod room;
mod scene;

use crate::Failure;
use crate::sandbox::Sandbox;
use bindings::exports::vivarium::bot::{duel_player, scene_player};
use duel::DuelGame;
use std::fmt;
use std::sync::Arc;
use vivarium_sync::{Input, Manifest, Perception};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{ComponentExportIndex, Instance, InstancePre, TypedFunc};
use wasmtime::{Result, Store, bail};

/// One version of the package `vivarium:bot`, as bots are built against it. A version never changes once it is released.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wit {
    pub version: u32,
    /// Where the file goes in a bot's folder.
    pub path: &'static str,
    pub text: &'static str,
    /// The interface that its bots import.
    pub host: &'static str,
}

impl Wit {
    /// The interface of version 2 that bots of any version can import.
    pub const FUEL: &str = "vivarium:bot/fuel@2.0.0";
    pub const V1: Self = Self {
        version: 1,
        path: "wit/bot.wit",
        text: include_str!("../../wit/bot.wit"),
        host: "vivarium:bot/host@1.0.0",
    };
    pub const V2: Self = Self {
        version: 2,
        path: "wit/v2/bot.wit",
        text: include_str!("../../wit/v2/bot.wit"),
        host: "vivarium:bot/host@2.0.0",
    };
}

/// Only the types are used.
mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        inline: "
            package vivarium:types;
            world types {
                export vivarium:bot/duel-player@1.0.0;
                export vivarium:bot/scene-player@1.0.0;
            }
        ",
        world: "vivarium:types/types",
    });
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum World {
    Duel,
    DuelText,
    Scene,
    Room,
}

impl fmt::Display for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Duel => "duel",
            Self::DuelText => "duel-text",
            Self::Scene => "scene",
            Self::Room => "room",
        })
    }
}

impl World {
    pub const ALL: [Self; 4] = [Self::Duel, Self::DuelText, Self::Scene, Self::Room];

    /// The version of the package that defines it.
    pub fn wit(self) -> Wit {
        if self == Self::Room { Wit::V2 } else { Wit::V1 }
    }

    /// False if its bots play only the duel.
    pub fn plays_any_game(self) -> bool {
        matches!(self, Self::Scene | Self::Room)
    }

    /// The interface that a bot of this world exports.
    pub fn export(self) -> &'static str {
        match self {
            Self::Duel => "vivarium:bot/duel-player@1.0.0",
            Self::DuelText => "vivarium:bot/text-player@1.0.0",
            Self::Scene => "vivarium:bot/scene-player@1.0.0",
            Self::Room => "vivarium:bot/room-player@2.0.0",
        }
    }

    /// Whether `export` is this world's interface, in any minor version.
    pub(crate) fn has(self, export: &str) -> bool {
        export.starts_with(self.export().trim_end_matches("0.0"))
    }

    /// Finds this world's function, and checks its type.
    pub(crate) fn function(self, linked: &InstancePre<Sandbox>) -> Result<ComponentExportIndex> {
        let name = if self.plays_any_game() { "decide" } else { "next-move" };
        let component = linked.component();
        let interface = component.get_export_index(None, self.export());
        let found = interface.and_then(|interface| component.get_export(Some(&interface), name));
        let Some((ComponentItem::ComponentFunc(function), index)) = found else {
            bail!("{} has no function `{name}`", self.export())
        };
        let types = linked.instance_type();
        let checked = match self {
            Self::Duel => function.typecheck::<(duel_player::Board,), (duel_player::Direction,)>(&types),
            Self::DuelText => function.typecheck::<(String,), (i32,)>(&types),
            Self::Scene => function.typecheck::<(scene_player::View,), (Vec<scene_player::Input>,)>(&types),
            Self::Room => function.typecheck::<(room::wit::View,), (Vec<room::wit::Input>,)>(&types),
        };
        checked.map(|()| index).map_err(|error| error.context(format!("`{name}` has the wrong type")))
    }
}

/// A perception in a world's words.
pub(crate) struct Question {
    argument: Argument,
    /// The step that the answer's actions are for.
    turn: Option<u64>,
    manifest: Arc<Manifest>,
}

enum Argument {
    Duel(duel_player::Board),
    DuelText(String),
    Scene(scene_player::View),
    Room((room::wit::View, room::Buttons)),
}

impl Question {
    /// `None` if the bot has nothing to decide.
    pub fn new(world: World, duel: Option<DuelGame>, perception: &Perception) -> Result<Option<Self>, Failure> {
        let turn = perception.seat.turn;
        let no_question = || duel::no_question(perception);
        let argument = match world {
            World::Scene => Argument::Scene(scene::view(perception)),
            World::Room => Argument::Room(room::view(perception)),
            _ if turn.is_none() => return Ok(None),
            World::Duel => Argument::Duel(duel.and_then(|game| (game.board)(perception)).ok_or_else(no_question)?),
            World::DuelText => {
                Argument::DuelText(duel.and_then(|game| (game.text)(perception)).ok_or_else(no_question)?)
            }
        };
        Ok(Some(Self { argument, turn, manifest: perception.manifest.clone() }))
    }
}

/// The exported function of one instance.
pub(crate) enum Function {
    Duel(TypedFunc<(duel_player::Board,), (duel_player::Direction,)>),
    DuelText(TypedFunc<(String,), (i32,)>),
    Scene(TypedFunc<(scene_player::View,), (Vec<scene_player::Input>,)>),
    Room(TypedFunc<(room::wit::View,), (Vec<room::wit::Input>,)>),
}

impl Function {
    pub fn of(
        world: World,
        instance: Instance,
        index: &ComponentExportIndex,
        store: &mut Store<Sandbox>,
    ) -> Result<Self> {
        Ok(match world {
            World::Duel => Self::Duel(instance.get_typed_func(store, index)?),
            World::DuelText => Self::DuelText(instance.get_typed_func(store, index)?),
            World::Scene => Self::Scene(instance.get_typed_func(store, index)?),
            World::Room => Self::Room(instance.get_typed_func(store, index)?),
        })
    }

    /// An answer that the game cannot take is an error that holds a [`Failure`].
    pub async fn call(&self, store: &mut Store<Sandbox>, question: Question) -> Result<Vec<Input>> {
        let Question { argument, turn, manifest } = question;
        Ok(match (self, argument) {
            (Self::Duel(function), Argument::Duel(board)) => {
                duel::inputs(function.call_async(store, (board,)).await?.0 as i32, turn)
            }
            (Self::DuelText(function), Argument::DuelText(text)) => {
                duel::inputs(function.call_async(store, (text,)).await?.0, turn)
            }
            (Self::Scene(function), Argument::Scene(view)) => {
                scene::inputs(function.call_async(store, (view,)).await?.0, &manifest, turn)
            }
            (Self::Room(function), Argument::Room((view, buttons))) => {
                store.data_mut().manifest = Some(manifest.clone());
                room::inputs(function.call_async(store, (view,)).await?.0, &manifest, &buttons, turn)
            }
            _ => Err(Failure::Host("the question is for another world".into())),
        }?)
    }
}
