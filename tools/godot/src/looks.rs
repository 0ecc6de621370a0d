//! Fetches a game's art, and says which part of which picture goes where. The addon's scripts do the painting.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use vivarium_client::internal::{Driver, Report};
use vivarium_client::{ArtId, Body, Scene};
use vivarium_draw::{Art, Camera, Headings, Pictures, Shape, Sprite};

/// The rest of the driver's threads stay free for the game's own calls.
const MAX_FETCHES: usize = 3;
const RETRY_AFTER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Looks {
    art: Art,
    pub pictures: Pictures,
    headings: Headings,
    /// By the number of the call.
    fetching: BTreeMap<u64, ArtId>,
    failed_at: Option<Instant>,
}

impl Looks {
    pub fn update(&mut self, scene: &Scene, driver: &mut Driver) {
        self.headings.update(scene);
        if self.failed_at.is_some_and(|time| time.elapsed() < RETRY_AFTER) {
            return;
        }
        for id in self.art.missing(&scene.manifest) {
            if self.fetching.len() < MAX_FETCHES && !self.fetching.values().any(|other| *other == id) {
                self.fetching.extend(driver.fetch_art(&id.to_string()).ok().map(|call| (call, id)));
            }
        }
    }

    /// Takes a report if it is the answer to one of its own calls. The error is for the game's author.
    pub fn take(&mut self, report: &Report) -> Option<Result<(), String>> {
        let id = self.fetching.remove(&report.news["id"].as_u64()?)?;
        if report.news["ok"] == true {
            return Some(self.art.add(id, &report.body));
        }
        self.failed_at = Some(Instant::now());
        Some(Ok(()))
    }

    /// The picture's number; the opacity; three corners, moved by `shift`; and the part of the picture. That is 12 numbers.
    fn pack(&mut self, sprite: &Sprite, shift: [f32; 2], numbers: &mut Vec<f32>) {
        numbers.extend([self.pictures.number_of(&sprite.picture) as f32, f32::from(sprite.opacity) / 255.0]);
        numbers.extend(sprite.corners.iter().flat_map(|[x, y]| [x + shift[0], y + shift[1]]));
        numbers.extend(sprite.source.map(|length| length as f32));
    }

    /// A body's frame, in pixels from its centre. It is empty if the body has no sprite.
    pub fn of_body(&mut self, body: &Body, scene: &Scene, scale: f64) -> Vec<f32> {
        let camera = Camera { centre: body.position.to_units(), scale, screen: [0.0; 2] };
        let fields = body.fields(&scene.manifest);
        let mut numbers = Vec::new();
        if let Some(sprite) = vivarium_draw::sprite(body, &fields, self.headings.of(body), scene, &self.art, &camera) {
            self.pack(&sprite, [0.0; 2], &mut numbers);
        }
        numbers
    }

    /// The tiles in a box, in pixels from the world's corner.
    pub fn of_map(&mut self, scene: &Scene, corner: [f32; 2], size: [f32; 2], scale: f64, is_over: bool) -> Vec<f32> {
        let centre = [0, 1].map(|axis| f64::from(corner[axis] + size[axis] / 2.0) / scale);
        let mut numbers = Vec::new();
        for shape in vivarium_draw::map_layers(scene, &self.art, &Camera { centre, scale, screen: size }, is_over) {
            if let Shape::Sprite(sprite) = shape {
                self.pack(&sprite, corner, &mut numbers);
            }
        }
        numbers
    }
}
