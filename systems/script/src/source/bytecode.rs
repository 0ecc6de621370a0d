//! Finds where each function assigns to a global, or to a local of a function round it. Luau has no hook for the second, so
//! such state can be found only here. The bytes are those of the pinned compiler, in its version 14.

use std::collections::BTreeMap;

const VERSION: u8 = 14;
const TYPES_VERSION: u8 = 3;
const SET_GLOBAL: u8 = 8;
const SET_UPVALUE: u8 = 10;
const NEW_CLOSURE: u8 = 19;
const CAPTURE: u8 = 70;
const CAPTURES_UPVALUE: u8 = 2;
/// The operations that are followed by a second word.
const LONG: [u8; 33] = [
    7, 8, 12, 15, 16, 20, 27, 28, 29, 30, 31, 32, 53, 55, 58, 60, 66, 74, 75, 77, 78, 79, 80, 83, 84, 85, 86, 87, 88,
    90, 91, 93, 94,
];

/// What a function, or one that it makes, assigns to. Each has the line of an assignment.
#[derive(Debug, Clone, Default)]
pub struct Writes {
    /// By the upvalue's index.
    pub upvalues: BTreeMap<u8, i64>,
    pub global: Option<(String, i64)>,
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn number(&mut self) -> Option<usize> {
        let length = 1 + self.0.iter().position(|byte| *byte < 0x80)?;
        Some(self.bytes(length)?.iter().rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f)))
    }

    fn sized(&mut self, item_bytes: usize) -> Option<&'a [u8]> {
        let count = self.number()?;
        self.bytes(count * item_bytes)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    /// The number of a constant's string, from 1, or 0 if it is no string.
    fn constant(&mut self) -> Option<usize> {
        match self.byte()? {
            0 => {}
            1 => _ = self.byte()?,
            2 => _ = self.bytes(8)?,
            3 => return self.number(),
            4 => _ = self.bytes(4)?,
            5 => _ = self.list(Self::number)?,
            6 => _ = self.number()?,
            7 => _ = self.bytes(16)?,
            8 => _ = self.list(|table| table.number().and_then(|_| table.bytes(4)))?,
            11 => _ = self.bytes(32)?,
            _ => return None,
        }
        Some(0)
    }

    /// The line of each word of code.
    fn lines(&mut self, words: usize) -> Option<Vec<i64>> {
        self.byte().filter(|has_lines| *has_lines == 1)?;
        let gap = self.byte()?;
        let offsets = self.bytes(words)?;
        let steps = self.bytes(4 * (((words - 1) >> gap) + 1))?.as_chunks().0;
        let bases = Vec::from_iter(steps.iter().scan(0, |base, step| {
            *base += i64::from(i32::from_le_bytes(*step));
            Some(*base)
        }));
        let lines = offsets.iter().enumerate().scan(0_u8, |offset, (word, step)| {
            *offset = offset.wrapping_add(*step);
            Some(bases[word >> gap] + i64::from(*offset))
        });
        Some(lines.collect())
    }
}

/// One for each function, by its number in the module. It is `None` if the bytes have what this does not know.
pub fn writes(bytecode: &[u8]) -> Option<Vec<Writes>> {
    let mut reader = Reader(bytecode.strip_prefix(&[VERSION, TYPES_VERSION])?);
    let strings = reader.list(|reader| reader.sized(1))?;
    while reader.byte()? != 0 {
        reader.number()?;
    }
    let mut all = Vec::new();
    for _ in 0..reader.number()? {
        // A function comes after those that it makes.
        let writes = writes_of(Reader(reader.sized(1)?), &strings, &all)?;
        all.push(writes);
    }
    Some(all)
}

fn writes_of(mut function: Reader, strings: &[&[u8]], earlier: &[Writes]) -> Option<Writes> {
    // Five bytes of counts and flags, and then the types.
    function.bytes(5)?;
    function.sized(1)?;
    let code = function.sized(4)?.as_chunks::<4>().0;
    let constants = function.list(Reader::constant)?;
    let children = function.list(|function| earlier.get(function.number()?))?;
    // Its first line and its name.
    function.number()?;
    function.number()?;
    let lines = function.lines(code.len())?;

    let mut writes = Writes { global: children.iter().find_map(|child| child.global.clone()), ..Writes::default() };
    let mut at = 0;
    while let Some(&[operation, _, b, c]) = code.get(at) {
        match operation {
            SET_UPVALUE => _ = writes.upvalues.entry(b).or_insert(lines[at]),
            SET_GLOBAL => {
                let string = constants.get(u32::from_le_bytes(*code.get(at + 1)?) as usize)?.checked_sub(1)?;
                writes.global = Some((String::from_utf8_lossy(strings.get(string)?).into(), lines[at]));
            }
            NEW_CLOSURE => {
                for (upvalue, line) in &children.get(usize::from(u16::from_le_bytes([b, c])))?.upvalues {
                    if let [CAPTURE, CAPTURES_UPVALUE, own, _] = *code.get(at + 1 + usize::from(*upvalue))? {
                        writes.upvalues.entry(own).or_insert(*line);
                    }
                }
            }
            _ => {}
        }
        at += if LONG.contains(&operation) { 2 } else { 1 };
    }
    Some(writes)
}
