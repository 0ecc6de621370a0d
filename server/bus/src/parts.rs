//! Messages that are over NATS's payload limit. Each part has the header `Vivarium-Part: ID INDEX COUNT`, and a
//! message that fits has none. NATS keeps one sender's order, so a part out of turn means that one was lost.

use async_nats::{HeaderMap, Message};
use bytes::Bytes;
use std::collections::VecDeque;
use vivarium_base::random;

const HEADER: &str = "Vivarium-Part";
/// Of the messages that one subscription has part of. Past either, the oldest is given up.
const MAX_UNFINISHED: usize = 64;
const MAX_BYTES: usize = 256 << 20;

pub fn split(bytes: &Bytes, most: usize) -> impl Iterator<Item = (HeaderMap, Bytes)> {
    let count = bytes.len().div_ceil(most).max(1);
    let id = if count > 1 { random::number() } else { 0 };
    (0..count).map(move |index| {
        let mut headers = HeaderMap::new();
        if count > 1 {
            headers.insert(HEADER, format!("{id} {index} {count}"));
        }
        (headers, bytes.slice(index * most..bytes.len().min((index + 1) * most)))
    })
}

/// For each unfinished message: its id, the next part, and its bytes so far.
#[derive(Default)]
pub struct Reassembler(VecDeque<(u64, u64, Vec<u8>)>);

impl Reassembler {
    /// The whole message, if this completes one.
    pub fn take(&mut self, message: &Message) -> Option<Bytes> {
        self.take_part(message.headers.as_ref(), &message.payload)
    }

    fn take_part(&mut self, headers: Option<&HeaderMap>, bytes: &Bytes) -> Option<Bytes> {
        let Some(header) = headers.and_then(|headers| headers.get(HEADER)) else { return Some(bytes.clone()) };
        let mut numbers = header.as_str().split(' ').map(|number| number.parse::<u64>().ok());
        let id = numbers.next()??;
        let index = numbers.next()??;
        let count = numbers.next()??;
        let known = self.0.iter().position(|(other, ..)| *other == id).and_then(|at| self.0.remove(at));
        let (_, next, mut whole) = known.unwrap_or_default();
        if index != next {
            return None;
        }
        whole.extend_from_slice(bytes);
        if next + 1 == count {
            return Some(whole.into());
        }
        self.0.push_back((id, next + 1, whole));
        while self.0.len() > MAX_UNFINISHED || self.0.iter().map(|(.., bytes)| bytes.len()).sum::<usize>() > MAX_BYTES {
            self.0.pop_front();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_messages_are_joined_and_one_that_lacks_a_part_is_dropped() {
        let texts = [&b"the first one"[..], b"and the second", b"one that is cut"].map(Bytes::from_static);
        let [first, second, mut cut] = texts.each_ref().map(|text| Vec::from_iter(split(text, 4)));
        cut.remove(1);
        let mut reassembler = Reassembler::default();
        let parts = (0..4).flat_map(|at| [cut.get(at), first.get(at), second.get(at)]).flatten();
        let joined = Vec::from_iter(parts.filter_map(|(headers, bytes)| reassembler.take_part(Some(headers), bytes)));
        assert_eq!((&joined[..], reassembler.0.len()), (&texts[..2], 0));
    }

    #[test]
    fn only_so_many_messages_are_kept_in_part() {
        for (part_bytes, kept) in [(1, 64), (8 << 20, 32)] {
            let mut reassembler = Reassembler::default();
            let message = Bytes::from(vec![0; part_bytes + 1]);
            for (headers, part) in (0..70).flat_map(|_| split(&message, part_bytes).next()) {
                assert_eq!(reassembler.take_part(Some(&headers), &part), None);
            }
            assert_eq!(reassembler.0.len(), kept);
        }
    }
}
