//! Moves the camera: after a player's bodies, or where it is dragged.

use crate::{Camera, Point};
use vivarium_sync::{Rect, Scene, to_units};

/// The share of the promised view that the screen's long side shows round a small body.
const CLOSENESS: f64 = 0.7;
/// Zooming settles to a third of the gap in this many seconds, and so does a jump of the camera.
const EASE: f64 = 0.25;
const MAX_SCALE: f64 = 80.0;

#[derive(Default)]
pub struct Rig {
    /// Before it is snapped to pixels.
    camera: Option<Camera>,
    /// The scale that suits the scene, on its way there.
    natural_scale: f64,
    /// The natural logarithm of what the user has multiplied that by.
    zoom: f64,
    least_scale: f64,
    /// Where the user has put the camera.
    placed: Option<[f64; 2]>,
    /// The last point followed, and how far the camera still is from it after a jump.
    followed: Option<([f64; 2], [f64; 2])>,
}

/// The box round the bodies of the player whose view it is.
pub fn own_bounds(scene: &Scene) -> Option<Rect> {
    scene.own_bodies().map(|body| Rect::around(body.position, 0).grown(body.size)).reduce(Rect::union)
}

/// Moves the screen's centre away from a map's edge, but only so far that all of the screen is still in the player's view.
fn kept_on_map(centre: [f64; 2], half_screen: [f64; 2], map: [f64; 2], view: f64) -> [f64; 2] {
    [0, 1].map(|axis| {
        let middle = map[axis] / 2.0;
        let slack = (middle - half_screen[axis]).max(0.0);
        let most = (view / 2.0 - half_screen[axis]).max(0.0);
        centre[axis].clamp(middle - slack, middle + slack).clamp(centre[axis] - most, centre[axis] + most)
    })
}

impl Rig {
    pub fn update(&mut self, scene: &Scene, screen: Point, seconds: f64) -> Camera {
        let (manifest, fit) = (&scene.manifest, Camera::fitting(&scene.manifest, screen));
        let sees_all = scene.me.is_none() || manifest.view >= manifest.world.x.max(manifest.world.y);
        let own = own_bounds(scene).filter(|_| manifest.follow);
        let (long, short) = (f64::from(screen[0].max(screen[1])), f64::from(screen[0].min(screen[1])));
        let view = to_units(manifest.view);
        let wanted = match own {
            _ if sees_all => fit.scale,
            Some(Rect { min, max }) => long / (CLOSENESS * view + 1.5 * to_units((max - min).x.max((max - min).y))),
            None => long / (CLOSENESS * view),
        };
        let keep = (-seconds / EASE).exp();
        let is_easing = own.is_some() && self.camera.is_some_and(|camera| camera.screen == screen);
        self.natural_scale = if is_easing { wanted + (self.natural_scale - wanted) * keep } else { wanted };
        // A replay's scene has a camera, and can be seen whole whoever is followed.
        let least = if sees_all || scene.camera.is_some() { fit.scale } else { (short / view).min(wanted) };
        self.zoom = self.zoom.min((MAX_SCALE / wanted).ln().max(0.0)).max((least / wanted).ln().min(0.0));
        self.least_scale = least;
        let scale = self.natural_scale * self.zoom.exp();

        let target = own.map(Rect::centre).or(scene.camera).filter(|_| !sees_all).map(|it| it.to_units());
        let centre = match target {
            Some(target) if manifest.walls.is_some() => {
                let shown_scale = Camera { centre: target, scale, screen }.snapped(manifest).scale;
                let half_screen = screen.map(|pixels| f64::from(pixels) / 2.0 / shown_scale);
                kept_on_map(self.follow(target, keep, view), half_screen, manifest.world.to_units(), view)
            }
            Some(target) => self.follow(target, keep, view),
            None => {
                let resting = self.followed.filter(|_| !sees_all).map(|(last, _)| last);
                let first = if sees_all { fit.centre } else { scene.area.centre().to_units() };
                let centre = self.placed.or(resting).unwrap_or(first);
                // It stops a little past the edge of the world, and stays in the middle of one that fits.
                [0, 1].map(|axis| {
                    let slack = (fit.centre[axis] - 0.48 * f64::from(screen[axis]) / scale).max(0.0);
                    centre[axis].clamp(fit.centre[axis] - slack, fit.centre[axis] + slack)
                })
            }
        };
        self.placed = (target.is_none() && (self.placed.is_some() || !sees_all)).then_some(centre);
        self.camera.insert(Camera { centre, scale, screen }).snapped(manifest)
    }

    /// Exactly, so that steering does not feel soft. Only a jump is eased, as when one of two pieces is eaten.
    fn follow(&mut self, target: [f64; 2], keep: f64, view: f64) -> [f64; 2] {
        let (last, lag) = self.followed.unwrap_or((target, [0.0; 2]));
        let step = [0, 1].map(|axis| last[axis] - target[axis]);
        let is_jump = (view / 50.0..view / 2.0).contains(&step[0].hypot(step[1]));
        let lag = [0, 1].map(|axis| (lag[axis] + if is_jump { step[axis] } else { 0.0 }) * keep);
        self.followed = Some((target, lag));
        [target[0] + lag[0], target[1] + lag[1]]
    }

    /// Drags the world by this many pixels.
    pub fn pan(&mut self, by: Point) {
        if let Some(camera) = &mut self.camera {
            camera.centre = [0, 1].map(|axis| camera.centre[axis] - f64::from(by[axis]) / camera.scale);
            self.placed = Some(camera.centre);
        }
    }

    /// What is under `at` stays there.
    pub fn zoom(&mut self, at: Point, factor: f64) {
        let Some(camera) = self.camera else { return };
        let factor = factor.clamp(0.1, 10.0).min((MAX_SCALE / camera.scale).max(1.0));
        let factor = factor.max((self.least_scale / camera.scale).min(1.0));
        self.pan([0, 1].map(|axis| (camera.screen[axis] / 2.0 - at[axis]) * (1.0 - 1.0 / factor as f32)));
        self.zoom += factor.ln();
        self.camera.iter_mut().for_each(|camera| camera.scale *= factor);
    }
}
