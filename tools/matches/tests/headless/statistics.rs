//! The interval and the test keep their promises, on simulated pairs.

use vivarium_matches::{Elo, MAX_ELO, Pairs, Sprt};
use vivarium_sim::Dice;

/// The half points of a pair, for a bot that leads by `elo`, on a map that favours one side by 20 points in 100.
fn pair(elo: f64, dice: &mut Dice) -> usize {
    let score = 1.0 / (1.0 + 10_f64.powf(-elo / 400.0));
    [score + 0.2, score - 0.2].into_iter().filter(|chance| dice.chance((chance * 1e6) as u64, 1_000_000)).count() * 2
}

#[test]
fn the_interval_holds_the_true_lead_95_times_in_100() {
    let mut dice = Dice::new(1);
    for (lead, count) in [(0.0, 10), (0.0, 100), (150.0, 25), (150.0, 400)] {
        let mut holds = || {
            let mut pairs = Pairs::default();
            (0..count).for_each(|_| pairs.0[pair(lead, &mut dice)] += 1);
            (Elo::of(pairs).low..=Elo::of(pairs).high).contains(&lead)
        };
        let held = (0..2000).filter(|_| holds()).count();
        assert!((1880..1995).contains(&held), "{held} of 2000, for {lead} Elo and {count} pairs");
    }
}

#[test]
fn three_points_in_four_are_191_elo_and_a_sweep_is_finite() {
    assert_eq!(Elo::of(Pairs([0, 0, 0, 50, 0])).estimate.round(), 191.0);
    let (won, lost) = (Elo::of(Pairs([0, 0, 0, 0, 100])), Elo::of(Pairs([100, 0, 0, 0, 0])));
    assert!(400.0 < won.low && won.low < won.estimate && won.estimate < won.high && won.high == MAX_ELO, "{won:?}");
    assert!((won.low + lost.high).abs() < 1e-6 && (won.estimate + lost.estimate).abs() < 1e-6);
    assert!(Elo::of(Pairs([0, 0, 0, 0, 2])).low < 0.0, "four games prove nothing");
}

#[test]
fn the_test_errs_about_as_often_as_it_says() {
    let (sprt, mut dice) = (Sprt { elo0: 0.0, elo1: 30.0, alpha: 0.05, beta: 0.1 }, Dice::new(2));
    let mut passes = |lead| {
        let mut pairs = Pairs::default();
        loop {
            pairs.0[pair(lead, &mut dice)] += 1;
            if let Some(passed) = sprt.passed(pairs) {
                return passed;
            }
        }
    };
    let [equal, better] = [0.0, 30.0].map(|lead| (0..1000).filter(|_| passes(lead)).count());
    assert!((25..=65).contains(&equal) && (880..=940).contains(&better), "{equal} and {better} of 1000");
    assert_eq!(sprt.passed(Pairs([0, 0, 200, 0, 0])), Some(false), "a bot against itself ends the test");
}
