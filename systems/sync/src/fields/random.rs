//! Random commands, made from a game's manifest alone, for the checks and the load tests.

use super::{Type, Value, json};
use crate::{Body, Input, Manifest, PlayerId, Rect, Vec2};

const TEXTS: [&str; 6] = ["", "a", "hello there", "<b>&\"'", "小明 🙂", "line\nbreak"];

/// What a random player knows.
pub struct Chance<'a> {
    /// Gives a number from 0 up to, but not including, its argument, which is at least 1.
    pub below: &'a mut dyn FnMut(u64) -> u64,
    pub player: PlayerId,
    /// What the player sees.
    pub area: Rect,
    pub bodies: &'a [Body],
}

impl Chance<'_> {
    fn index(&mut self, count: usize) -> usize {
        (self.below)(count.max(1) as u64) as usize
    }

    fn any_between(&mut self, least: i64, most: i64) -> i64 {
        least.saturating_add_unsigned((self.below)(most.abs_diff(least).saturating_add(1)))
    }

    /// Most are small, since a game accepts those. The ends of the range are where it breaks.
    fn number(&mut self, least: i64, most: i64) -> i64 {
        let nearest_zero = 0.clamp(least, most);
        match self.index(8) {
            0 => least,
            1 => most,
            2 | 3 => self.any_between(least, most),
            _ => self.any_between(nearest_zero, most.min(nearest_zero.saturating_add(4))),
        }
    }

    /// Half of these are near one of the player's own bodies, since much has a reach.
    fn point(&mut self) -> Vec2 {
        let own = self.bodies.iter().find(|body| body.owner == Some(self.player));
        let near = own.filter(|_| self.index(2) == 0).map(|body| body.bounds().grown(body.size.saturating_mul(4)));
        let Rect { min, max } = near.unwrap_or(self.area);
        let x = self.any_between(min.x.into(), max.x.into());
        let y = self.any_between(min.y.into(), max.y.into());
        self.area.nearest(Vec2::new(x as i32, y as i32))
    }

    fn body(&mut self) -> Option<&Body> {
        let point = self.point();
        self.bodies.iter().min_by_key(|body| (body.position - point).length_squared())
    }

    /// It is `None` if the type needs a body, and the player sees none.
    pub fn value(&mut self, type_: &Type) -> Option<Value> {
        Some(match type_ {
            Type::Marker => Value::Null,
            Type::Int { least, most } => self.number(*least, *most).into(),
            Type::Flag => (self.index(2) == 1).into(),
            Type::Choice(names) => names.get(self.index(names.len()))?.as_str().into(),
            Type::Text { least, most } => {
                let sample = TEXTS[self.index(TEXTS.len())];
                let length = (self.number((*least).into(), (*most).min(400).max(*least).into()) as usize)
                    .max(sample.len().min((*most).into()));
                let start = &sample[..sample.floor_char_boundary(length)];
                (start.to_owned() + &"x".repeat(length - start.len())).into()
            }
            Type::Point => json!(self.point()),
            Type::Body => self.body()?.id.0.into(),
            Type::Player => self.body().and_then(|body| body.owner).unwrap_or(self.player).0.into(),
            Type::Optional(_) if self.index(4) == 0 => Value::Null,
            Type::Optional(inner) => self.value(inner).unwrap_or_default(),
            Type::List { item, least, most } => {
                // Lists within lists multiply, and a command is small.
                let longest = if matches!(**item, Type::List { .. } | Type::Record(_)) { 3 } else { 32 };
                let count = self.number((*least).into(), (*most).min(longest).max(*least).into());
                (0..count).map(|_| self.value(item)).collect::<Option<_>>()?
            }
            Type::Record(parts) => Value::Object(
                parts.iter().map(|(name, part)| Some((name.clone(), self.value(part)?))).collect::<Option<_>>()?,
            ),
        })
    }

    /// Any of the manifest's commands, with arguments that its type allows.
    pub fn command(&mut self, manifest: &Manifest) -> Option<Input> {
        let commands = &manifest.controls.commands;
        let command = commands.get(self.index(commands.len()))?;
        manifest.command(&command.name, self.value(&command.arguments)?).ok()
    }
}
