//! Chooses who plays whom, among those who wait for one game.

use std::time::Duration;

/// The gap in rating that each second of the shorter wait allows.
const GAP_A_SECOND: f64 = 10.0;

/// A party, or someone alone.
#[derive(Debug, Clone, Copy)]
pub struct Group {
    pub size: usize,
    /// The mean of its members' ratings.
    pub rating: f64,
    pub waited: Duration,
}

/// The seats to fill. A game with no teams counts as one team of all its seats.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub teams: usize,
    pub team_size: usize,
}

/// The groups of each team, by their index.
pub type Lineup = Vec<Vec<usize>>;

/// Takes the groups with the longest wait first. Each gets those nearest in rating that the rule allows, and that fill the seats.
pub fn choose(groups: &[Group], shape: Shape) -> Vec<Lineup> {
    let mut is_taken = vec![false; groups.len()];
    let mut lineups = Vec::new();
    for (first, own) in groups.iter().enumerate().filter(|(_, own)| own.size <= shape.team_size) {
        if is_taken[first] {
            continue;
        }
        // For each size of group, the nearest that one game could have of that size, nearest first.
        let mut nearest = vec![Vec::<(f64, usize)>::new(); shape.team_size + 1];
        for (other, group) in groups.iter().enumerate().skip(first + 1).filter(|(other, _)| !is_taken[*other]) {
            let gap = (group.rating - own.rating).abs();
            if let Some(list) =
                nearest.get_mut(group.size).filter(|_| gap <= GAP_A_SECOND * group.waited.as_secs() as f64)
            {
                list.insert(list.partition_point(|(other_gap, _)| *other_gap <= gap), (gap, other));
                list.truncate(shape.teams * shape.team_size / group.size);
            }
        }
        let mut chosen = vec![first];
        if fill(&nearest, &mut vec![0; nearest.len()], own.size, shape, &mut chosen) {
            chosen.iter().for_each(|group| is_taken[*group] = true);
            lineups.push(balanced(groups, &chosen, shape));
        }
    }
    lineups
}

/// Adds groups to `chosen`, team by team, until the seats are full. `used` counts those of each size that it has.
fn fill(
    nearest: &[Vec<(f64, usize)>],
    used: &mut [usize],
    seated: usize,
    shape: Shape,
    chosen: &mut Vec<usize>,
) -> bool {
    if seated == shape.teams * shape.team_size {
        return true;
    }
    let sizes = 1..=shape.team_size - seated % shape.team_size;
    let mut options = Vec::from_iter(sizes.filter_map(|size| Some((*nearest[size].get(used[size])?, size))));
    options.sort_by(|((gap, _), _), ((other_gap, _), _)| gap.total_cmp(other_gap));
    for ((_, group), size) in options {
        chosen.push(group);
        used[size] += 1;
        if fill(nearest, used, seated + size, shape, chosen) {
            return true;
        }
        chosen.pop();
        used[size] -= 1;
    }
    false
}

/// Deals the `chosen` groups into the teams whose ratings are closest.
fn balanced(groups: &[Group], chosen: &[usize], shape: Shape) -> Lineup {
    let mut lineups = vec![vec![Vec::new(); shape.teams]];
    for &group in chosen {
        let mut longer = Vec::new();
        for lineup in lineups {
            // Empty teams are all alike, so only the first of them is tried.
            let tried = lineup.iter().position(Vec::is_empty).map_or(shape.teams, |empty| empty + 1);
            for team in 0..tried {
                if lineup[team].iter().chain([&group]).map(|at| groups[*at].size).sum::<usize>() <= shape.team_size {
                    let mut next = lineup.clone();
                    next[team].push(group);
                    longer.push(next);
                }
            }
        }
        lineups = longer;
    }
    // The ratings add up to the same in any lineup, so the sum of their squares is least where they are closest.
    let strength = |team: &Vec<usize>| team.iter().map(|at| groups[*at].rating * groups[*at].size as f64).sum::<f64>();
    let spread = |lineup: &Lineup| lineup.iter().map(|team| strength(team).powi(2)).sum::<f64>();
    lineups
        .into_iter()
        .min_by(|one, other| spread(one).total_cmp(&spread(other)))
        .expect("they were chosen as they fit")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lineups(teams: usize, team_size: usize, waiting: &[(usize, f64, u64)]) -> Vec<Lineup> {
        let group = |&(size, rating, seconds): &_| Group { size, rating, waited: Duration::from_secs(seconds) };
        choose(&Vec::from_iter(waiting.iter().map(group)), Shape { teams, team_size })
    }

    #[test]
    fn two_pair_once_the_shorter_wait_covers_their_gap() {
        assert!(lineups(1, 2, &[(1, 1500.0, 1000)]).is_empty());
        assert!(lineups(1, 2, &[(1, 1500.0, 1000), (1, 1600.0, 9)]).is_empty());
        assert_eq!(lineups(1, 2, &[(1, 1500.0, 1000), (1, 1600.0, 10)]), [[[0, 1]]]);
        let five = [(1, 1500.0, 60), (1, 1900.0, 50), (1, 1490.0, 40), (1, 1495.0, 0), (1, 1800.0, 10)];
        assert_eq!(lineups(1, 2, &five), [[[0, 2]], [[1, 4]]]);
    }

    #[test]
    fn teams_are_as_even_as_they_can_be_and_no_party_is_split() {
        let alone = [(1, 1400.0, 99), (1, 1410.0, 99), (1, 1600.0, 99), (1, 1620.0, 99)];
        assert_eq!(lineups(2, 2, &alone), [[[0, 3], [1, 2]]]);
        let with_party = [(1, 1400.0, 99), (2, 1700.0, 99), (1, 1410.0, 99)];
        assert_eq!(lineups(2, 2, &with_party), [[vec![0, 2], vec![1]]]);
        assert!(lineups(2, 3, &[(2, 1500.0, 99); 3]).is_empty());
        assert!(lineups(2, 2, &[(3, 1500.0, 99), (1, 1500.0, 99)]).is_empty());
    }

    #[test]
    fn a_nearer_player_is_passed_over_if_only_parties_can_fill_the_game() {
        let waiting = [(1, 1500.0, 99), (1, 1501.0, 99), (3, 1600.0, 99), (2, 1700.0, 99)];
        assert_eq!(lineups(2, 3, &waiting), [[vec![0, 3], vec![2]]]);
    }

    #[test]
    fn ten_seats_in_five_teams_are_filled_from_the_most_who_can_wait() {
        let waiting = Vec::from_iter((0..4096).map(|at| (1 + at % 2, 1000.0 + (at * 7919 % 1000) as f64, 200)));
        let all = lineups(5, 2, &waiting);
        let teams = Vec::from_iter(all.iter().flatten());
        assert!(teams.iter().all(|team| team.iter().map(|at| waiting[*at].0).sum::<usize>() == 2));
        let seated = std::collections::BTreeSet::from_iter(teams.iter().copied().flatten());
        assert_eq!((all.len(), seated.len()), (614, teams.iter().map(|team| team.len()).sum()));
    }
}
