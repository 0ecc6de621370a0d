//! How a game moves ratings. Between two it is Glicko-2. With more, or with teams, it is Weng and Lin's method, on the same scale.

use skillratings::glicko2::{Glicko2Config, Glicko2Rating, glicko2};
use skillratings::weng_lin::{WengLinConfig, WengLinRating, weng_lin_multi_team};
use skillratings::{MultiTeamOutcome, Outcomes};
use std::cmp::Ordering;

/// How much one game's performance differs from a rating. The method's authors take half of a newcomer's deviation.
const PERFORMANCE_DEVIATION: f64 = 175.0;
/// This is added to a deviation before each game, so that a rating can always follow a player who improves.
const DRIFT: f64 = 10.0;

/// One of those whom a game rates.
#[derive(Debug, Clone, Copy)]
pub struct Rated {
    pub rating: Glicko2Rating,
    /// Teammates have the same number.
    pub side: usize,
    /// A lower place is better. Whoever deserts a team can have a worse one than their teammates.
    pub place: usize,
}

/// The rating of each after the game.
pub fn after_game(all: &[Rated]) -> Vec<Glicko2Rating> {
    match all {
        [one, other] if one.side != other.side => {
            let outcome = match one.place.cmp(&other.place) {
                Ordering::Less => Outcomes::WIN,
                Ordering::Equal => Outcomes::DRAW,
                Ordering::Greater => Outcomes::LOSS,
            };
            <[_; 2]>::from(glicko2(&one.rating, &other.rating, &outcome, &Glicko2Config::new())).into()
        }
        _ => (0..all.len()).map(|at| among_many(all, at)).collect(),
    }
}

/// A deserter is rated as if their whole team had come last, and everyone else by the best place of each team.
fn among_many(all: &[Rated], at: usize) -> Glicko2Rating {
    let own = all[at];
    let mut sides = Vec::from_iter(all.iter().map(|rated| rated.side));
    sides.sort_unstable();
    sides.dedup();
    let members = |side: usize| all.iter().filter(move |rated| rated.side == side);
    let before =
        |rated: &Rated| WengLinRating { rating: rated.rating.rating, uncertainty: rated.rating.deviation.hypot(DRIFT) };
    let teams = Vec::from_iter(sides.iter().map(|side| Vec::from_iter(members(*side).map(before))));
    let rank = |side: usize| match members(side).map(|rated| rated.place).min().unwrap_or_default() {
        best if side == own.side && own.place > best => all.len(),
        best => best,
    };
    let ranked =
        Vec::from_iter(teams.iter().zip(&sides).map(|(team, side)| (&team[..], MultiTeamOutcome::new(rank(*side)))));
    let after = weng_lin_multi_team(&ranked, &WengLinConfig { beta: PERFORMANCE_DEVIATION, ..WengLinConfig::new() });
    let team = sides.iter().filter(|side| **side < own.side).count();
    let member = all[..at].iter().filter(|rated| rated.side == own.side).count();
    let WengLinRating { rating, uncertainty } = after[team][member];
    Glicko2Rating { rating, deviation: uncertainty, ..own.rating }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gains(game: &[(f64, usize, usize)]) -> Vec<f64> {
        let rated = |&(rating, side, place): &_| Rated {
            rating: Glicko2Rating { rating, ..Glicko2Rating::new() },
            side,
            place,
        };
        let after = after_game(&Vec::from_iter(game.iter().map(rated)));
        after.iter().zip(game).map(|(after, before)| after.rating - before.0).collect()
    }

    #[test]
    fn a_better_place_gains_more_and_an_upset_counts_for_more() {
        let even = gains(&[(1500.0, 0, 2), (1500.0, 1, 0), (1500.0, 2, 3), (1500.0, 3, 1)]);
        assert!(even[1] > even[3] && even[3] > 0.0 && 0.0 > even[0] && even[0] > even[2], "{even:?}");
        assert!(even.iter().sum::<f64>().abs() < 1e-6);
        let upset = gains(&[(1900.0, 0, 2), (1500.0, 1, 0), (1900.0, 2, 3), (1900.0, 3, 1)]);
        assert!(upset[1] > even[1]);
        assert_eq!(gains(&[(1500.0, 0, 0), (1500.0, 1, 0), (1500.0, 2, 0)]), [0.0; 3]);
    }

    #[test]
    fn a_team_gains_together_but_its_deserter_loses() {
        let loyal = gains(&[(1500.0, 0, 0), (1500.0, 1, 1), (1500.0, 0, 0), (1500.0, 1, 1)]);
        assert!(loyal[0] > 0.0 && loyal[0] == loyal[2] && loyal[1] < 0.0 && loyal[1] == loyal[3], "{loyal:?}");
        let deserted = gains(&[(1500.0, 0, 0), (1500.0, 1, 1), (1500.0, 0, 1), (1500.0, 1, 1)]);
        assert_eq!(deserted, [loyal[0], loyal[1], loyal[1], loyal[3]]);
    }
}
