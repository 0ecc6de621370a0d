//! The baseline: find each view in a grid, and put all of it through bincode, every tick.

use crate::meter::{Figures, Meter, Sent};
use crate::trajectory::{REACH, Trajectory};
use crate::truth::{Truth, check_all, checked_clients};
use anyhow::Context;
use vivarium_sync::codec::{self, SMALL};
use vivarium_sync::{Rect, SectorGrid, UNIT, Vec2};

/// A body's number, which also tells its kind, and its position in sixteenths of a unit.
type Entry = (u32, u16, u16);

const SIXTEENTH: i32 = UNIT / 16;
const SECTOR: i32 = 32 * UNIT;

struct Server {
    truth: Truth,
    players: usize,
    grid: SectorGrid,
    /// Balls and pellets, by sector. Balls are sorted afresh each tick.
    sectors: [Vec<Vec<Entry>>; 2],
}

fn entry((number, at): (usize, Vec2)) -> Entry {
    (number as u32, (at.x / SIXTEENTH) as u16, (at.y / SIXTEENTH) as u16)
}

impl Server {
    fn sector(&mut self, body: usize) -> &mut Vec<Entry> {
        let under = self.grid.under(Rect::around(self.truth.bodies[body].1, 0));
        &mut self.sectors[usize::from(body >= self.players)][self.grid.index((under.left, under.top))]
    }

    fn list(&mut self, body: usize) {
        let entry = entry(self.truth.bodies[body]);
        self.sector(body).push(entry);
    }

    fn find_view(&self, client: usize, view: &mut Vec<Entry>) {
        let wanted = Rect::around(self.truth.bodies[client].1, REACH + 1);
        let [columns, rows] = [(wanted.min.x, wanted.max.x), (wanted.min.y, wanted.max.y)]
            .map(|(least, most)| (least / SIXTEENTH).max(0) as u16..=(most / SIXTEENTH) as u16);
        view.clear();
        for place in self.grid.under(wanted).sectors() {
            let bodies = self.sectors.iter().flat_map(|sectors| &sectors[self.grid.index(place)]);
            bodies.filter(|(_, x, y)| columns.contains(x) & rows.contains(y)).for_each(|entry| view.push(*entry));
        }
    }
}

pub fn run(trajectory: &Trajectory) -> anyhow::Result<Figures> {
    let (players, mut meter) = (trajectory.balls.len(), Meter::new(trajectory));
    let grid = SectorGrid::covering(Vec2::splat(trajectory.side), SECTOR, 256).context("the world is too large")?;
    let sectors = [(); 2].map(|()| vec![Vec::new(); grid.count()]);
    let mut server = Server { truth: Truth::new(trajectory), players, grid, sectors };
    (players..server.truth.bodies.len()).for_each(|pellet| server.list(pellet));
    let (checked, mut kept) = (checked_clients(players), Vec::new());
    let (mut view, mut packet) = (Vec::new(), Vec::new());
    for (tick, moves) in trajectory.ticks.iter().enumerate() {
        meter.tick(tick, || {
            for pellet in moves.pellets.iter().map(|(slot, _)| players + slot) {
                let gone = entry(server.truth.bodies[pellet]);
                server.sector(pellet).retain(|other| *other != gone);
            }
            server.truth.advance(moves);
            server.sectors[0].iter_mut().for_each(Vec::clear);
            (0..players).chain(moves.pellets.iter().map(|(slot, _)| players + slot)).for_each(|it| server.list(it));
            let mut bytes = 0;
            for client in 0..players {
                server.find_view(client, &mut view);
                packet.clear();
                codec::encode_into(&view, &mut packet);
                bytes += packet.len();
                kept.extend(checked.contains(&client).then(|| packet.clone()));
            }
            Ok(Sent { payload: bytes, framed: bytes })
        })?;
    }
    let decode = |tick, nth| {
        let packet: &Vec<u8> = &kept[tick * checked.len() + nth];
        let seen = |(number, x, y): Entry| (number as usize, Vec2::new(x.into(), y.into()).scaled(SIXTEENTH.into(), 1));
        Ok(codec::decode::<Vec<Entry>, SMALL>(packet)?.into_iter().map(seen).collect())
    };
    // Most of what it has grown by is the packets that were kept.
    Ok(Figures { memory_mb: None, ..meter.finish(|| check_all(trajectory, decode))? })
}
