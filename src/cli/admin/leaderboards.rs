//! Leaderboards: their scores and seasons.

use super::output::{Output, marks, table, time};
use anyhow::Context;
use serde_json::json;
use vivarium_client::service::{BoardQuery, Service};
use vivarium_sync::message::Printable;

#[derive(clap::Args)]
pub struct BoardArgument {
    game: String,
    /// A name from `vivarium admin leaderboards`
    board: String,
}

impl BoardArgument {
    fn season_or_current(&self, service: &Service, season: Option<String>) -> anyhow::Result<String> {
        if let Some(season) = season {
            return Ok(season);
        }
        let seasons = service.seasons(&self.game, &self.board)?;
        Ok(seasons.into_iter().find(|season| season.is_current).context("no season is under way")?.name)
    }
}

pub fn list(service: &Service) -> anyhow::Result<Output> {
    let mut rows = Vec::new();
    let mut boards = Vec::new();
    for game in service.worlds()?.into_iter().map(|world| world.game) {
        for board in service.world(&game)?.leaderboards {
            let now =
                service.leaderboard(&game, &board.name, &BoardQuery { count: Some(1), ..BoardQuery::default() })?;
            boards.push(json!({"game": game, "board": board, "season": now.season, "total": now.total}));
            rows.push([game.clone(), board.name, now.season, now.total.to_string(), board.label]);
        }
    }
    Ok(Output { text: table(["game", "board", "season", "scores", "label"], rows), json: json!(boards) })
}

pub fn scores(service: &Service, board: &BoardArgument, season: Option<String>, count: u32) -> anyhow::Result<Output> {
    let query = BoardQuery { season, count: Some(count), ..BoardQuery::default() };
    let scores = service.leaderboard(&board.game, &board.board, &query)?;
    let rows = scores.ranks.iter().map(|rank| [rank.rank.to_string(), rank.score.to_string(), rank.name.clone()]);
    let ranks = table(["rank", "score", "character"], rows);
    let text = format!("{ranks}\nscores in season {}: {}\n", Printable(&scores.season), scores.total);
    Ok(Output { text, json: json!(scores) })
}

pub fn seasons(service: &Service, board: &BoardArgument) -> anyhow::Result<Output> {
    let seasons = service.seasons(&board.game, &board.board)?;
    let rows = seasons.iter().map(|season| {
        [season.name.clone(), season.began_at.map(time).unwrap_or_default(), marks([(season.is_current, "under way")])]
    });
    Ok(Output { text: table(["season", "first score", "state"], rows), json: json!(seasons) })
}

pub fn end_season(service: &Service, board: &BoardArgument, season: Option<String>) -> anyhow::Result<Output> {
    let season = board.season_or_current(service, season)?;
    let next = service.end_season(&board.game, &board.board, &season)?;
    Ok(Output::line(&format!("season {season} has ended, and {} has begun", next.name), json!(next)))
}

pub fn remove_score(
    service: &Service,
    board: &BoardArgument,
    character: &str,
    season: Option<String>,
) -> anyhow::Result<Output> {
    let season = board.season_or_current(service, season)?;
    let character = service.find_character(character)?;
    service.remove_score(&board.game, &board.board, &season, character.id)?;
    Ok(Output::done(&format!("removed the score of {} from season {season}", character.name)))
}
