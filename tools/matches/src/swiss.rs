//! The pairings of one round of a Swiss tournament.

/// Pairs each bot with the next in the `order`, best first, that it has not met. Of an odd number, the lowest of those with the
/// fewest `byes` is left over. If the last few have all met, they exchange partners with an earlier pair. There is always such a pair
/// while nobody has met half of the others.
pub(crate) fn pair(
    order: &[usize],
    byes: &[usize],
    have_met: impl Fn(usize, usize) -> bool,
) -> (Vec<[usize; 2]>, Option<usize>) {
    let bye = order.iter().rev().copied().min_by_key(|bot| byes[*bot]).filter(|_| order.len() % 2 == 1);
    let mut waiting = Vec::from_iter(order.iter().copied().filter(|bot| Some(*bot) != bye));
    let mut pairs = Vec::<[usize; 2]>::new();
    while !waiting.is_empty() {
        let one = waiting.remove(0);
        let other = waiting.remove(waiting.iter().position(|other| !have_met(one, *other)).unwrap_or(0));
        let mut exchanges = pairs.iter().enumerate().rev().flat_map(|(at, &[a, b])| [(at, a, b), (at, b, a)]);
        let exchange = exchanges.find(|&(_, a, b)| have_met(one, other) && !have_met(a, one) && !have_met(b, other));
        match exchange {
            Some((at, a, b)) => {
                pairs[at] = [a, one];
                pairs.push([b, other]);
            }
            None => pairs.push([one, other]),
        }
    }
    (pairs, bye)
}
