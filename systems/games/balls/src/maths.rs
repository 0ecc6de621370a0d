//! Whole-number arithmetic that gives the same bits on every platform.

use vivarium_sim::vocabulary::{Rect, Vec2};

/// A factor, in millionths.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ratio(pub i64);

impl Ratio {
    pub const ONE: i64 = 1_000_000;

    /// Rounded to the nearest. `value` is not negative.
    pub fn of(self, value: i64) -> i64 {
        (value * self.0 + Self::ONE / 2) / Self::ONE
    }
}

/// `value` times `small / large` to the power `exponent`, which is from 0 to 1. Never more than `value`.
pub(crate) fn shrink(value: i32, small: i32, large: i32, exponent: Ratio) -> i32 {
    const POINT: u32 = 31;
    const EXPONENT_BITS: u32 = 16;
    if large <= small {
        return value;
    }
    let bits = exponent.of(1 << EXPONENT_BITS);
    let mut root = ((small as u64) << POINT) / large as u64;
    let mut power = 1 << POINT;
    // Each binary digit of the exponent stands for one more square root of the base.
    for bit in (0..=EXPONENT_BITS).rev() {
        if (bits >> bit) & 1 == 1 {
            power = (power * root) >> POINT;
        }
        root = (root << POINT).isqrt();
    }
    ((value as u64 * power + (1 << (POINT - 1))) >> POINT) as i32
}

/// A disc that moves in a straight line during one tick.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    pub from: Vec2,
    pub step: Vec2,
    pub radius: i32,
}

impl Sweep {
    /// The move that has just ended at `to`.
    pub fn ending_at(to: Vec2, step: Vec2, radius: i32) -> Self {
        Self { from: to - step, step, radius }
    }

    pub fn bounds(self) -> Rect {
        let to = self.from + self.step;
        Rect { min: self.from.min(to), max: self.from.max(to) }.grown(self.radius)
    }

    /// Whether `point` is, at any moment, less than the radius from the centre.
    pub fn passes_over(self, point: Vec2) -> bool {
        let offset = point - self.from;
        let (along, step_squared) = (offset.dot(self.step), self.step.length_squared());
        let radius_squared = u64::from(self.radius.unsigned_abs()).pow(2);
        if along <= 0 {
            offset.length_squared() < radius_squared
        } else if along.unsigned_abs() >= step_squared {
            (offset - self.step).length_squared() < radius_squared
        } else {
            let across = offset.dot(Vec2::new(-self.step.y, self.step.x));
            u128::from(across.unsigned_abs()).pow(2) < u128::from(radius_squared) * u128::from(step_squared)
        }
    }
}

/// `direction`, or to the right if it is zero.
pub(crate) fn or_right(direction: Vec2) -> Vec2 {
    if direction == Vec2::ZERO { Vec2::new(1, 0) } else { direction }
}
