//! Reads what a game declares of its persistent world: assets, sources and sinks, the market, and leaderboards.

use super::Spec;
use vivarium_world::{Asset, Form, Keep, Leaderboard, MAX_AMOUNT, MAX_BAG_SLOTS, Market, Season, WorldSchema};

fn count(spec: Spec) -> Result<u32, String> {
    spec.whole(1..=u32::MAX.into()).map(|count| count as u32)
}

pub fn asset(name: &str, spec: Spec) -> Result<Asset, String> {
    spec.with_keys(&["label", "icon", "currency", "stack", "tradable"])?;
    let form = match (spec.get("currency").or(false, Spec::flag)?, spec.get("stack").optional(count)?) {
        (true, Some(_)) => return Err("a currency takes no slot, so it has no `stack`".into()),
        (true, None) => Form::Currency,
        (false, Some(size)) => Form::Stack(size),
        (false, None) => Form::Single,
    };
    Ok(Asset {
        name: name.into(),
        label: spec.get("label").or(name, Spec::text)?.into(),
        icon: spec.get("icon").optional(Spec::small)?,
        form,
        is_tradable: spec.get("tradable").or(true, Spec::flag)?,
    })
}

fn market(spec: Spec) -> Result<Market, String> {
    spec.with_keys(&["currency", "listing_fee", "sale_percent", "seconds", "max_listings"])?;
    let usual = Market::new(spec.get("currency").text()?);
    Ok(Market {
        listing_fee: spec.get("listing_fee").or(usual.listing_fee, |fee| fee.whole(0..=MAX_AMOUNT))?,
        sale_percent: spec.get("sale_percent").or(usual.sale_percent, |percent| Ok(percent.whole(0..=100)? as u8))?,
        seconds: spec.get("seconds").or(usual.seconds, count)?,
        max_listings: spec.get("max_listings").or(usual.max_listings, count)?,
        ..usual
    })
}

/// A later call adds to the sources and the sinks.
pub fn economy(world: &mut WorldSchema, spec: Spec) -> Result<(), String> {
    spec.with_keys(&["sources", "sinks", "slots", "market"])?;
    for (key, names) in [("sources", &mut world.sources), ("sinks", &mut world.sinks)] {
        for name in spec.get(key).items()? {
            names.insert(name.string()?);
        }
    }
    world.bag_slots =
        spec.get("slots").or(world.bag_slots, |slots| Ok(slots.whole(0..=MAX_BAG_SLOTS.into())? as u32))?;
    world.market = spec.get("market").optional(market)?.or(world.market.take());
    world.check()
}

pub fn leaderboard(name: &str, spec: Spec) -> Result<Leaderboard, String> {
    spec.with_keys(&["label", "keep", "lowest_best", "season", "progress"])?;
    let keeps = [("best", Keep::Best), ("sum", Keep::Sum), ("latest", Keep::Latest)];
    let seasons = [("day", Season::Day), ("week", Season::Week), ("month", Season::Month)];
    Ok(Leaderboard {
        name: name.into(),
        label: spec.get("label").or(name, Spec::text)?.into(),
        keep: spec.get("keep").or(Keep::Best, |keep| keep.one_of(&keeps))?,
        is_lowest_best: spec.get("lowest_best").or(false, Spec::flag)?,
        season: spec.get("season").or(Season::Open, |season| season.one_of(&seasons))?,
        progress: spec.get("progress").optional(Spec::string)?,
    })
}
