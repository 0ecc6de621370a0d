//! Reads the extras of an update: changes to the layers of secrets, and to single bytes of fields.

use super::{MAX_MIRROR_BYTES, Mirror};
use crate::sector::Site;
use crate::{FieldKey, Malformed, Notice, NoticeKey, PlayerId, TeamId, update, varint};

const ASTRAY: Malformed = Malformed("an update changes a secret or a field that the mirror lacks");

impl Mirror {
    #[inline]
    pub(super) fn read_extras(&mut self, mut bytes: &[u8]) -> Result<(), Malformed> {
        self.are_fields_behind = false;
        while !bytes.is_empty() {
            match varint::take(&mut bytes)? {
                update::BEHIND => self.are_fields_behind = true,
                code if code % 2 == 0 => self.read_secret(code / 2 - 1, &mut bytes)?,
                code => self.read_poke(code / 2, &mut bytes)?,
            }
        }
        Ok(())
    }

    fn read_secret(&mut self, code: u64, bytes: &mut &[u8]) -> Result<(), Malformed> {
        let at = usize::try_from(code / 2).map_err(|_| ASTRAY)?;
        let slot =
            self.slots.get_mut(at).filter(|slot| slot.stamp == self.tick && slot.sector.is_some()).ok_or(ASTRAY)?;
        let old_bytes = slot.weight_bytes();
        let site = Site::new(&self.grid, self.view.place_of(at));
        slot.secrets.get_or_insert_default()[(code % 2) as usize].apply(site, self.tick, bytes)?;
        self.body_bytes = self.body_bytes - old_bytes + slot.weight_bytes();
        if self.body_bytes > MAX_MIRROR_BYTES { Err(Malformed("the view is too large")) } else { Ok(()) }
    }

    fn read_poke(&mut self, code: u64, bytes: &mut &[u8]) -> Result<(), Malformed> {
        let field = u16::try_from(code / 4).map_err(|_| ASTRAY)?;
        let player = match code % 4 {
            update::OF_ROOM => None,
            update::OF_OWN_SEAT => Some(self.player()),
            _ => Some(PlayerId(varint::take(bytes)?.try_into().map_err(|_| ASTRAY)?)),
        };
        let place = match code % 4 {
            update::OF_OTHER_SEAT_AT_START => 0,
            _ => usize::try_from(varint::take(bytes)?).map_err(|_| ASTRAY)?,
        };
        let byte = *bytes.split_off_first().ok_or(ASTRAY)?;
        let for_team = |team| NoticeKey::Field(FieldKey { player, field, team });
        // The fields of a player who has just come into sight may still be on their way.
        let mut held = self.notices.range_mut(for_team(None)..=for_team(Some(TeamId(u16::MAX))));
        if let Some((_, (Notice::Field { value, .. }, _))) = held.next() {
            *value.get_mut(place).ok_or(ASTRAY)? = byte;
            self.notice_changes += 1;
        }
        Ok(())
    }
}
