//! The three worlds of `wit/bot.wit`: how a perception becomes a call, and its result becomes inputs.

pub mod duel;
mod scene;

use crate::Failure;
use crate::sandbox::Sandbox;
use bindings::exports::vivarium::bot::{duel_player, scene_player};
use duel::DuelGame;
use std::fmt;
use vivarium_sync::{Input, Perception};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{ComponentExportIndex, Instance, InstancePre, TypedFunc};
use wasmtime::{Result, Store, bail};

/// The definition of the worlds, as bots are built against it.
pub const WIT: &str = include_str!("../../wit/bot.wit");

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
}

impl fmt::Display for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Duel => "duel",
            Self::DuelText => "duel-text",
            Self::Scene => "scene",
        })
    }
}

impl World {
    pub const ALL: [Self; 3] = [Self::Duel, Self::DuelText, Self::Scene];

    /// The interface that a bot of this world exports.
    pub fn export(self) -> &'static str {
        match self {
            Self::Duel => "vivarium:bot/duel-player@1.0.0",
            Self::DuelText => "vivarium:bot/text-player@1.0.0",
            Self::Scene => "vivarium:bot/scene-player@1.0.0",
        }
    }

    /// Whether `export` is this world's interface, in any version 1.
    pub(crate) fn has(self, export: &str) -> bool {
        export.starts_with(self.export().trim_end_matches("0.0"))
    }

    /// Finds this world's function, and checks its type.
    pub(crate) fn function(self, linked: &InstancePre<Sandbox>) -> Result<ComponentExportIndex> {
        let name = if self == Self::Scene { "decide" } else { "next-move" };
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
        };
        checked.map(|()| index).map_err(|error| error.context(format!("`{name}` has the wrong type")))
    }
}

/// A perception in a world's words.
pub(crate) struct Question {
    argument: Argument,
    /// The step that the answer's actions are for.
    turn: Option<u64>,
    actions: usize,
}

enum Argument {
    Duel(duel_player::Board),
    DuelText(String),
    Scene(scene_player::View),
}

impl Question {
    /// `None` if the bot has nothing to decide.
    pub fn new(world: World, duel: Option<DuelGame>, perception: &Perception) -> Result<Option<Self>, Failure> {
        let turn = perception.seat.turn;
        let no_question = || duel::no_question(perception);
        let argument = match world {
            World::Scene => Argument::Scene(scene::view(perception)),
            _ if turn.is_none() => return Ok(None),
            World::Duel => Argument::Duel(duel.and_then(|game| (game.board)(perception)).ok_or_else(no_question)?),
            World::DuelText => {
                Argument::DuelText(duel.and_then(|game| (game.text)(perception)).ok_or_else(no_question)?)
            }
        };
        Ok(Some(Self { argument, turn, actions: perception.manifest.controls.actions.len() }))
    }
}

/// The exported function of one instance.
pub(crate) enum Function {
    Duel(TypedFunc<(duel_player::Board,), (duel_player::Direction,)>),
    DuelText(TypedFunc<(String,), (i32,)>),
    Scene(TypedFunc<(scene_player::View,), (Vec<scene_player::Input>,)>),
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
        })
    }

    /// An answer that the game cannot take is an error that holds a [`Failure`].
    pub async fn call(&self, store: &mut Store<Sandbox>, question: Question) -> Result<Vec<Input>> {
        let Question { argument, turn, actions } = question;
        Ok(match (self, argument) {
            (Self::Duel(function), Argument::Duel(board)) => {
                duel::inputs(function.call_async(store, (board,)).await?.0 as i32, turn)
            }
            (Self::DuelText(function), Argument::DuelText(text)) => {
                duel::inputs(function.call_async(store, (text,)).await?.0, turn)
            }
            (Self::Scene(function), Argument::Scene(view)) => {
                scene::inputs(function.call_async(store, (view,)).await?.0, actions, turn)
            }
            _ => Err(Failure::Host("the question is for another world".into())),
        }?)
    }
}
