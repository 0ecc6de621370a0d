//! What a hero sees at one moment.

use vivarium_client::fields::Fields;
use vivarium_client::{Body, Mirror, Vec2, from_units};

pub struct Sight<'a> {
    pub mirror: &'a Mirror,
    pub hero: Body,
    /// These do not include its own hero.
    others: Vec<Body>,
}

impl<'a> Sight<'a> {
    /// Gives `None` while the player has no hero in view.
    pub fn of(mirror: &'a Mirror) -> Option<Self> {
        let mut others = mirror.bodies();
        let is_own =
            |body: &Body| body.owner == Some(mirror.player()) && mirror.manifest().kind_name(body.kind) == "hero";
        let hero = others.swap_remove(others.iter().position(is_own)?);
        Some(Self { mirror, hero, others })
    }

    pub fn fields_of(&self, body: &Body) -> Fields {
        body.fields(self.mirror.manifest())
    }

    /// A number among its own hero's fields.
    pub fn own(&self, field: &str) -> i64 {
        self.fields_of(&self.hero).get(field).and_then(|value| value.as_i64()).unwrap_or_default()
    }

    pub fn all(&self, kind: &str) -> impl Iterator<Item = &Body> {
        self.others.iter().filter(move |body| self.mirror.manifest().kind_name(body.kind) == kind)
    }

    pub fn nearest(&self, kind: &str) -> Option<&Body> {
        self.all(kind).min_by_key(|body| (body.position - self.hero.position).length_squared())
    }

    pub fn is_near(&self, point: Vec2, units: f64) -> bool {
        self.hero.position.is_within(from_units(units), point)
    }
}
