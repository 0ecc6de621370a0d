//! The trajectory file, which is all little-endian `i32`:
//!
//! ```text
//! players, pellets, ticks, warm_up, side
//! players × (x, y)
//! pellets × (x, y)
//! ticks × { n, n × (player, vx, vy), m, m × (slot, x, y) }
//! ```

use std::error::Error;

use bevy::math::IVec2;

/// One unit of the world, in the file's lengths.
pub const UNIT: i32 = 240;
pub const TICKS_PER_S: f64 = 30.0;

/// Beyond this a coordinate in eighths of a unit outgrows 16 bits.
const MAX_SIDE: i32 = 8000 * UNIT;

pub struct Trajectory {
    pub warm_up: usize,
    pub side: i32,
    pub balls: Vec<IVec2>,
    pub pellets: Vec<IVec2>,
    pub ticks: Vec<Moves>,
}

/// What happens in one tick.
pub struct Moves {
    /// New velocities, by player.
    pub turns: Vec<(usize, IVec2)>,
    /// Where new pellets appear, by the slot whose pellet goes.
    pub pellets: Vec<(usize, IVec2)>,
}

impl Trajectory {
    pub fn read(path: &str) -> Result<Self, Box<dyn Error>> {
        let bytes = std::fs::read(path)?;
        let mut words = Words(&bytes);
        let (players, pellets, ticks, warm_up) = (words.count()?, words.count()?, words.count()?, words.count()?);
        let side = words.word()?;
        if !(1..=1 << 16).contains(&players) || warm_up >= ticks || !(1..=MAX_SIDE).contains(&side) {
            return Err("it needs 1 to 65,536 players, a tick after the warm-up and a side of up to 8,000 units".into());
        }
        let trajectory = Self {
            warm_up,
            side,
            balls: (0..players).map(|_| words.pair()).collect::<Read<_>>()?,
            pellets: (0..pellets).map(|_| words.pair()).collect::<Read<_>>()?,
            ticks: (0..ticks)
                .map(|_| Ok(Moves { turns: words.changes(players)?, pellets: words.changes(pellets)? }))
                .collect::<Read<_>>()?,
        };
        if words.0.is_empty() { Ok(trajectory) } else { Err("it goes on after its last tick".into()) }
    }
}

type Read<T> = Result<T, &'static str>;

struct Words<'a>(&'a [u8]);

impl Words<'_> {
    fn word(&mut self) -> Read<i32> {
        let (word, rest) = self.0.split_first_chunk().ok_or("it ends early")?;
        self.0 = rest;
        Ok(i32::from_le_bytes(*word))
    }

    fn count(&mut self) -> Read<usize> {
        self.word()?.try_into().map_err(|_| "a count or an index is negative")
    }

    fn pair(&mut self) -> Read<IVec2> {
        Ok(IVec2::new(self.word()?, self.word()?))
    }

    fn changes(&mut self, bodies: usize) -> Read<Vec<(usize, IVec2)>> {
        (0..self.count()?)
            .map(|_| match self.count()? {
                index if index < bodies => Ok((index, self.pair()?)),
                _ => Err("a tick names a body that the header does not count"),
            })
            .collect()
    }
}
