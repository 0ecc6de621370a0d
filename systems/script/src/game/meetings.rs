//! Finds the bodies that touch or are near each other, and calls their handlers.

use crate::api::{Context, Handle, MAX_SIZE, Place, Session};
use crate::declare::{Blueprint, Meeting};
use crate::vm::Share;
use vivarium_sim::dynamic::Failure;
use vivarium_sim::{Grid, Id, Kind};
use vivarium_sync::{Rect, Shape};

/// The most pairs that one handler's search looks at in a tick. A heap of bodies has the square of its number.
const MAX_CANDIDATES: usize = 200_000;

/// True if a circle overlaps a body of this shape.
pub fn circle_touches(circle: Place, body: Place, shape: Shape) -> bool {
    match shape {
        Shape::Disc => circle.position.is_within(circle.size.saturating_add(body.size), body.position),
        _ => Rect::around(body.position, body.size).nearest(circle.position).is_within(circle.size, circle.position),
    }
}

fn meet(blueprint: &Blueprint, meeting: &Meeting, one: Place, other: Place) -> bool {
    match (meeting.range, meeting.kinds.map(|kind| blueprint.kinds[usize::from(kind)].style.shape)) {
        (Some(range), _) => one.position.is_within(range, other.position),
        (_, [Shape::Disc, shape]) => circle_touches(one, other, shape),
        (_, [shape, Shape::Disc]) => circle_touches(other, one, shape),
        _ => Rect::around(one.position, one.size).overlaps(Rect::around(other.position, other.size)),
    }
}

/// In order of id. It is `None` if there are too many to look at.
fn pairs(context: &Context, meeting: &Meeting) -> Option<Vec<[Id; 2]>> {
    let [first, second] = meeting.kinds;
    // The search goes round the bodies of the rarer kind, so a world full of the other costs nothing.
    let is_swapped = context.index.count(second) < context.index.count(first);
    let (rarer, commoner) = if is_swapped { (second, first) } else { (first, second) };
    let mut pairs = Vec::new();
    let mut found = Vec::new();
    let mut candidates = 0;
    for place in context.index.of_kind(rarer).filter_map(|(id, entity)| context.stored_place(id, entity)) {
        let reach = meeting.range.unwrap_or(place.size.min(vivarium_sync::from_units(MAX_SIZE)));
        context.world.resource::<Grid>().near(Rect::around(place.position, reach), &[Kind(commoner)], &mut found);
        candidates += found.len();
        if candidates > MAX_CANDIDATES {
            return None;
        }
        for other in found
            .iter()
            .filter(|near| first != second || near.id > place.id)
            .filter_map(|near| context.stored_place(near.id, near.entity))
        {
            let [one, other] = if is_swapped { [other, place] } else { [place, other] };
            pairs.extend(meet(&context.blueprint, meeting, one, other).then_some([one.id, other.id]));
        }
    }
    pairs.sort_unstable();
    Some(pairs)
}

pub fn run(session: &mut Session, blueprint: &Blueprint, meeting: &Meeting) {
    let Some(pairs) = pairs(&session.context(), meeting) else {
        let message = format!(
            "{}: more than {MAX_CANDIDATES} pairs of these bodies are close together, so the handler was not called",
            meeting.handler.place
        );
        return session.calls.report(&meeting.handler.name, Failure { message, stack: String::new() });
    };
    for ids in pairs {
        // An earlier call may have moved or despawned either.
        let places = ids.map(|id| session.context().place(id));
        if let [Some(one), Some(other)] = places
            && meet(blueprint, meeting, one, other)
            && session
                .call(&meeting.handler, Share::Routine, |_| {
                    Ok((Handle::Room, Handle::Body(one.id), Handle::Body(other.id)))
                })
                .is_overrun()
        {
            break;
        }
    }
}
