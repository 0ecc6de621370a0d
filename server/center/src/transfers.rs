//! Answers a room that sends a player on, and tells the player's gate the same.

use crate::directory::Sending;
use crate::presence::Connection;
use crate::{CenterService, SeatRequest};
use std::sync::Arc;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_base::lock;
use vivarium_base::user::User;
use vivarium_bus::center::{RoomRoute, ToGate};
use vivarium_scene::resolve_instance_rules;
use vivarium_sync::message::Printable;
use vivarium_sync::{Role, UserId};
use vivarium_world::Placement;

/// A player is told this much of what is wrong with an instance's rules.
const MAX_ERROR_CHARS: usize = 200;

impl CenterService {
    pub(super) async fn route_transfer(
        &self,
        from: &Arc<str>,
        to: &str,
        user: UserId,
        role: Role,
        placement: &Placement,
    ) -> ServerResult<(RoomRoute, Role)> {
        let request = self.presence.seat_request(user, role);
        let members = lock(&self.presence.state).parties.companions(user);
        let route = self.place(&Sending { from, to, placement, members }, request).await;
        let told = route.clone().map_err(Into::into);
        self.directory.note_sent(self.clock.now(), from, user, &told);
        let state = &mut *lock(&self.presence.state);
        let known = state.users.get(&user);
        if let Some(Connection { gate, number }) = known.and_then(|known| known.connection) {
            state.gates.send(gate, ToGate::Sent { connection: number, from: from.clone(), route: told });
        }
        let route = route?;
        let role = route.role_of(known.map_or(&User::guest(user, String::new()), |known| &known.user), role);
        Ok((route, role))
    }

    async fn place(&self, sending: &Sending<'_>, request: SeatRequest) -> ServerResult<RoomRoute> {
        if let Placement::Instance(rules) = sending.placement {
            self.open_instance(sending, request, rules).await?;
        }
        let now = self.clock.now();
        let route = self.directory.send_on(now, sending, request)?;
        Ok(self.presence.make_way(now, &self.directory, route, request))
    }

    /// It does nothing if the party has its instance already.
    async fn open_instance(
        &self,
        Sending { from, to, .. }: &Sending<'_>,
        request: SeatRequest,
        rules: &str,
    ) -> ServerResult<()> {
        let Some(spec) = self.directory.spec_for_new_instance(to, request)? else { return Ok(()) };
        let catalog = self.catalog.get();
        let own = rules.to_owned();
        let resolved = self.platform.blocking(move || resolve_instance_rules(&catalog.games, &spec, &own)).await;
        match resolved.unwrap_or_else(|| Err(anyhow::anyhow!("the game panicked as it read them"))) {
            Ok(resolved) => self.directory.open_instance(from, to, request, rules, resolved),
            Err(error) => {
                let why: String =
                    Printable(error.to_string().trim_end()).to_string().chars().take(MAX_ERROR_CHARS).collect();
                tracing::warn!("{from} asked for an instance of {} with bad rules: {why}", Printable(to));
                Err(ErrorKind::Invalid.because(format!("the game asked for bad rules: {why}")))
            }
        }
    }
}
