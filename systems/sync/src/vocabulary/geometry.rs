//! Fixed-point lengths, vectors and boxes.

use serde::{Deserialize, Serialize};
use std::ops::{Add, Neg, Sub};

/// Lengths are whole numbers of 1/240 unit. 240 divides by 16 and by the usual tick rates, so that a whole speed
/// in units a second is exact in a tick.
pub const UNIT: i32 = 240;

/// A length in units, as people write it, rounded to fixed point. Out-of-range values saturate, and NaN is 0.
pub fn from_units(units: f64) -> i32 {
    (units * f64::from(UNIT)).round() as i32
}

/// A fixed-point length in units, for display.
pub fn to_units(length: i32) -> f64 {
    f64::from(length) / f64::from(UNIT)
}

fn saturate(value: i128) -> i32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

/// A point or a vector, in 1/[`UNIT`] units. `y` grows downwards. Arithmetic saturates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vec2 {
    pub x: i32,
    pub y: i32,
}

impl Vec2 {
    pub const ZERO: Self = Self { x: 0, y: 0 };

    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    pub const fn splat(both: i32) -> Self {
        Self { x: both, y: both }
    }

    /// See [`from_units`].
    pub fn from_units(x: f64, y: f64) -> Self {
        Self::new(from_units(x), from_units(y))
    }

    pub fn to_units(self) -> [f64; 2] {
        [to_units(self.x), to_units(self.y)]
    }

    #[inline]
    pub fn length_squared(self) -> u64 {
        u64::from(self.x.unsigned_abs()).pow(2) + u64::from(self.y.unsigned_abs()).pow(2)
    }

    /// Whether `other` is nearer than `distance`.
    #[inline]
    pub fn is_within(self, distance: i32, other: Self) -> bool {
        (self - other).length_squared() < u64::from(distance.max(0).unsigned_abs()).pow(2)
    }

    /// The length, rounded down.
    pub fn length(self) -> i64 {
        self.length_squared().isqrt() as i64
    }

    #[inline]
    pub fn dot(self, other: Self) -> i64 {
        (i64::from(self.x) * i64::from(other.x)).saturating_add(i64::from(self.y) * i64::from(other.y))
    }

    /// This vector times `numerator / denominator`, rounded to the nearest. Zero if `denominator` is.
    pub fn scaled(self, numerator: i64, denominator: i64) -> Self {
        if denominator == 0 {
            return Self::ZERO;
        }
        let scale = |value: i32| {
            let (product, divisor) = (i128::from(value) * i128::from(numerator), i128::from(denominator));
            saturate((product + product.signum() * (divisor.abs() / 2)) / divisor)
        };
        Self::new(scale(self.x), scale(self.y))
    }

    /// The same direction at another length. Zero stays zero.
    pub fn with_length(self, length: i32) -> Self {
        // Eight more bits of the root keep short vectors, such as (1, 1), from coming out too long.
        let fine_length = (u128::from(self.length_squared()) << 16).isqrt() as i64;
        self.scaled(i64::from(length) << 8, fine_length)
    }

    /// This vector, shortened to `limit` if it is longer.
    pub fn capped(self, limit: i32) -> Self {
        if self.length_squared() > u64::from(limit.unsigned_abs()).pow(2) { self.with_length(limit) } else { self }
    }

    /// Where this point is after `ticks` steps of `velocity`.
    #[inline]
    pub fn advanced(self, velocity: Self, ticks: u64) -> Self {
        // Past 2^32 steps any speed has saturated, and up to there the sum fits 64 bits.
        let ticks = ticks.min(u32::MAX.into()) as i64;
        let along = |at: i32, speed: i32| saturate((i64::from(at) + i64::from(speed) * ticks).into());
        Self::new(along(self.x, velocity.x), along(self.y, velocity.y))
    }

    #[inline]
    pub fn min(self, other: Self) -> Self {
        Self::new(self.x.min(other.x), self.y.min(other.y))
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y))
    }
}

impl Add for Vec2 {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x.saturating_add(other.x), self.y.saturating_add(other.y))
    }
}

impl Sub for Vec2 {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x.saturating_sub(other.x), self.y.saturating_sub(other.y))
    }
}

impl Neg for Vec2 {
    type Output = Self;
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

/// A box of points. Both corners are inside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    /// The points from `centre - half` up to, but not including, `centre + half`, so that squares laid side by side
    /// do not overlap. With no size, the centre alone.
    #[inline]
    pub fn around(centre: Vec2, half: i32) -> Self {
        Self { min: centre - Vec2::splat(half.max(0)), max: centre + Vec2::splat(half.max(1) - 1) }
    }

    #[inline]
    pub fn grown(self, margin: i32) -> Self {
        Self { min: self.min - Vec2::splat(margin), max: self.max + Vec2::splat(margin) }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn centre(self) -> Vec2 {
        Vec2::new(self.min.x.midpoint(self.max.x), self.min.y.midpoint(self.max.y))
    }

    #[inline]
    pub fn contains(self, point: Vec2) -> bool {
        self.nearest(point) == point
    }

    /// The point of this box that is nearest to `point`.
    #[inline]
    pub fn nearest(self, point: Vec2) -> Vec2 {
        point.max(self.min).min(self.max)
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.min.x <= other.max.x && other.min.x <= self.max.x && self.min.y <= other.max.y && other.min.y <= self.max.y
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_and_shortest_vectors_scale_without_overflow() {
        assert_eq!(Vec2::splat(i32::MIN).capped(100), Vec2::splat(-71));
        assert_eq!(Vec2::splat(1).with_length(100), Vec2::splat(71));
        assert_eq!(Vec2::ZERO.with_length(100), Vec2::ZERO);
        assert_eq!(Vec2::new(3, -4).capped(5), Vec2::new(3, -4));
    }

    #[test]
    fn advancing_for_ever_stops_at_the_end_of_the_range() {
        let far = Vec2::new(i32::MAX, i32::MIN);
        assert_eq!(far.advanced(far, u64::MAX), far);
        assert_eq!(Vec2::new(5, 5).advanced(Vec2::new(-2, 1), 10), Vec2::new(-15, 15));
    }

    #[test]
    fn squares_side_by_side_do_not_overlap() {
        let square = |x| Rect::around(Vec2::new(x, 0), 10);
        assert!(!square(0).overlaps(square(20)));
        assert!(square(0).overlaps(square(19)));
    }
}
