//! Trade face to face. Offered goods stay in their bags until both players have confirmed the same revision.

use super::mail::check_parcel;
use super::{News, Persistent};
use serde::{Deserialize, Serialize};
use vivarium_sync::PlayerId;
use vivarium_world::{Denied, Goods, Lot};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TradeStage {
    /// This player has asked the partner.
    Proposed,
    /// The partner has asked this player.
    Invited,
    Open,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TradeEnding {
    Made,
    Cancelled,
}

/// One player's side of a trade.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trade {
    pub partner: PlayerId,
    pub stage: TradeStage,
    /// It rises with each change of either offer, and no other trade of the room ever has it.
    pub revision: u64,
    /// What this player gives.
    pub offer: Goods,
    pub has_confirmed: bool,
}

impl Persistent {
    pub fn trade(&self, player: PlayerId) -> Option<&Trade> {
        self.state.trades.get(&player)
    }

    fn open_trade(&self, player: PlayerId) -> Result<Trade, Denied> {
        self.trade(player).filter(|trade| trade.stage == TradeStage::Open).cloned().ok_or(Denied::NoTrade)
    }

    /// Asks another player to trade. The trade opens once each has asked the other. Until then, any other proposal of or to
    /// either of them takes its place, so nobody can keep a player from trading.
    pub fn propose(&mut self, player: PlayerId, to: PlayerId) -> Result<(), Denied> {
        self.check_partners(player, to)?;
        let stages = match self.trade(player).filter(|trade| trade.partner == to).map(|trade| trade.stage) {
            Some(TradeStage::Invited) => [TradeStage::Open; 2],
            Some(_) => return Ok(()),
            None if self.open_trade(player).is_ok() || self.open_trade(to).is_ok() => return Err(Denied::Trading),
            None => {
                self.pace(Some(player))?;
                self.cancel_trade(player);
                self.cancel_trade(to);
                [TradeStage::Proposed, TradeStage::Invited]
            }
        };
        let revision = self.next_number();
        for ((own, partner), stage) in [(player, to), (to, player)].into_iter().zip(stages) {
            let trade = Trade { partner, stage, revision, offer: Goods::default(), has_confirmed: false };
            self.state.trades.insert(own, trade);
            self.note_trade(own, None);
        }
        Ok(())
    }

    /// Replaces a player's offer. If that is a change, it undoes both confirmations.
    pub fn offer(&mut self, player: PlayerId, lots: &[Lot]) -> Result<(), Denied> {
        self.open_trade(player)?;
        let goods = self.find_tradable(player, lots)?;
        check_parcel(&goods)?;
        self.set_offer(player, goods);
        Ok(())
    }

    /// After a change to a bag: an offer has only what is still there and is not bound, and its items as they now are.
    pub(super) fn fit_offer(&mut self, player: PlayerId) {
        if let Some((trade, bag)) = self.trade(player).zip(self.bag(player)) {
            let mut offer = bag.part_of(&trade.offer);
            offer.items.retain(|item| !item.is_bound);
            self.set_offer(player, offer);
        }
    }

    fn set_offer(&mut self, player: PlayerId, offer: Goods) {
        let Some(own) = self.trade(player).filter(|own| own.offer != offer).cloned() else { return };
        let Some(partners) = self.trade(own.partner).cloned() else { return };
        let revision = self.next_number();
        for (side, trade) in [(own.partner, partners), (player, Trade { offer, ..own })] {
            self.state.trades.insert(side, Trade { revision, has_confirmed: false, ..trade });
            self.note_trade(side, None);
        }
    }

    /// Agrees to the trade as it was at `revision`, which the player's command must bring, so that it is the one that they saw.
    /// Returns true if the partner has too, and so the trade has been made.
    pub fn confirm(&mut self, player: PlayerId, revision: u64) -> Result<bool, Denied> {
        let own = self.open_trade(player)?;
        let partner = own.partner;
        let partners = self.open_trade(partner)?;
        if own.revision != revision {
            return Err(Denied::OfferChanged);
        }
        if !partners.has_confirmed {
            self.state.trades.insert(player, Trade { has_confirmed: true, ..own });
            self.note_trade(player, None);
            self.note_trade(partner, None);
            return Ok(false);
        }
        self.all_or_nothing(|this| {
            // A reload may have changed what can be traded.
            this.check_tradable(&own.offer)?;
            this.check_tradable(&partners.offer)?;
            this.end_trade(player, TradeEnding::Made);
            this.swap((player, &own.offer), (partner, &partners.offer), true).map(|()| true)
        })
    }

    /// Ends or declines a player's trade, if they have one.
    pub fn cancel_trade(&mut self, player: PlayerId) {
        self.end_trade(player, TradeEnding::Cancelled);
    }

    fn end_trade(&mut self, player: PlayerId, ending: TradeEnding) {
        let Some(partner) = self.trade(player).map(|trade| trade.partner) else { return };
        for side in [player, partner] {
            self.state.trades.remove(&side);
            self.note_trade(side, Some(ending));
        }
    }

    fn note_trade(&mut self, player: PlayerId, ending: Option<TradeEnding>) {
        let mut endings = self.state.trade_news.get(&player).cloned().unwrap_or_default();
        // Only the last change is told of, and only if the trade has not ended since.
        endings.retain(Option::is_some);
        endings.push(ending);
        endings.dedup();
        self.state.trade_news.insert(player, endings);
    }

    pub(super) fn tell_of_trades(&mut self) {
        for (&player, endings) in self.state.trade_news.iter() {
            self.news.extend(endings.iter().map(|&ending| News::Trade { player, ending }));
        }
        self.state.trade_news.remove_if(|_, _| true);
    }
}
