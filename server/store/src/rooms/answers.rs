//! What a room is told once its update has been committed.

use super::{RoomAnswer, RoomUpdate};
use crate::{Store, game_records};
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_world::{Action, Answer, Denied, Query};

impl Store {
    pub(super) async fn complete_answer(&self, update: &RoomUpdate, answer: &mut RoomAnswer) -> ServerResult<()> {
        for entry in update.cut.iter().flat_map(|cut| &cut.journal) {
            if matches!(entry.action, Action::Purchase { .. }) {
                let outcome = self.finish_purchase_of(update.instance, entry.number).await?;
                answer.answers.extend(outcome.map(|outcome| (entry.number, outcome)));
            }
        }
        for (number, query) in &update.queries {
            let outcome = match self.answer_query(&update.game, query).await {
                Err(refusal) if refusal.kind == ErrorKind::Invalid => Answer::Denied(Denied::Invalid(refusal.why)),
                outcome => outcome?,
            };
            answer.answers.push((*number, outcome));
        }
        answer.answers.sort_by_key(|(number, _)| *number);
        answer.mailboxes = self.changed_mailboxes(&update.game, &update.watched).await?;
        Ok(())
    }

    async fn answer_query(&self, game: &str, query: &Query) -> ServerResult<Answer> {
        match query {
            Query::Market { character, search } => self.search(game, *character, search).await.map(Answer::Listings),
            Query::Ranking { character, board, around, count, seasons_ago } => {
                self.ranking(game, board, *character, *around, *count, *seasons_ago).await.map(Answer::Ranking)
            }
            Query::Read { name, key } => game_records::read(&mut *self.read().await?, game, name, key).await,
        }
    }
}
