//! From names and passwords to tokens, and from tokens to users.

use super::User;
use super::passwords::{Passwords, check_password};
use super::signed::Seal;
use crate::clock::{Clock, wall_time};
use crate::names::{Name, fold};
use crate::random;
use crate::refused::{Answer, Ground, require};
use crate::sheet::Applicant;
use crate::store::{Deed, Login, NewSession, Newcomer, Store};
use anyhow::Context;
use ring::digest::{SHA256, digest};
use std::net::IpAddr;
use std::time::Duration;
use vivarium_client::service::{Enrolment, Sanction};
use vivarium_sync::UserId;

const GUEST_LIFE: Duration = Duration::from_secs(7 * 86_400);
const TOKEN_BYTES: usize = 32;
const MAX_AGENT_CHARS: usize = 160;
const MAX_BACKEND_ID_BYTES: usize = 256;

pub struct Accounts {
    store: Store,
    clock: Clock,
    guests: Seal,
    passwords: Passwords,
}

fn digest_of(token: &[u8]) -> String {
    hex::encode(digest(&SHA256, token))
}

/// With its token.
fn new_session(agent: &str) -> (NewSession, String) {
    let token = random::bytes::<TOKEN_BYTES>();
    let agent = agent.chars().take(MAX_AGENT_CHARS).collect();
    (NewSession { id: random::number(), digest: digest_of(&token), agent }, hex::encode(token))
}

impl Accounts {
    /// The key of guests' tokens is in the store, so that a restart logs nobody out.
    pub async fn open(store: Store, clock: Clock) -> anyhow::Result<Self> {
        let key = store.setting_or("guest key", &hex::encode(random::bytes::<32>())).await?;
        let key = hex::decode(key).ok().and_then(|key| key.try_into().ok()).context("the guests' key is damaged")?;
        Ok(Self { store, clock, guests: Seal::new(&key), passwords: Passwords::start()? })
    }

    /// A time by which any guest's token of today will have expired.
    fn guests_end(&self) -> u64 {
        (wall_time() + GUEST_LIFE).as_secs() + 1
    }

    pub async fn admit_guest(&self, name: Option<&str>) -> Answer<String> {
        let (id, name) = (UserId(random::number()), name.map(Name::new).transpose()?);
        if let Some(Name { shown, .. }) = &name {
            require!(
                self.store.holder(shown).await?.is_none(),
                Conflict,
                "the name {shown} is an account's: log in, or choose another"
            );
        }
        let name = name.map_or_else(|| format!("guest-{:04}", id.0 % 10_000), |name| name.shown);
        Ok(hex::encode(self.guests.sign(wall_time() + GUEST_LIFE, &(id, name))))
    }

    /// Refuses one who is banned.
    pub async fn user(&self, token: Option<&str>) -> Answer<User> {
        let token = token.and_then(|token| hex::decode(token).ok()).unwrap_or_default();
        let user = if token.len() == TOKEN_BYTES {
            self.store.login(&digest_of(&token)).await?.map(|login| {
                let Login { id, name, session, is_master, character, character_name } = login;
                User {
                    is_master,
                    session: Some(session),
                    character: character.zip(character_name),
                    ..User::guest(id, name)
                }
            })
        } else {
            match self.guests.open::<(UserId, String)>(wall_time(), &token) {
                Ok((_, (id, name))) if !self.store.has_guest_ended(id).await? => Some(User::guest(id, name)),
                _ => None,
            }
        };
        let user =
            user.ok_or_else(|| Ground::Stranger.because("the login token is missing, wrong or expired: log in again"))?;
        self.require_no_ban(user.id).await?;
        Ok(user)
    }

    async fn require_no_ban(&self, user: UserId) -> Answer<()> {
        let ban = self.store.restraint(user, Sanction::Ban).await?;
        ban.map_or(Ok(()), |ban| Err(Ground::Forbidden.because(ban.sentence("banned"))))
    }

    /// Refuses what can be refused without the cost of a hash.
    pub async fn check_sign_up(&self, (name, password): (&str, &str), code: Option<&str>) -> Answer<()> {
        let name = Name::lasting(name)?;
        check_password(password)?;
        self.store.check_newcomer(&name, code).await
    }

    /// Returns the token. The account of a `guest` has the guest's id.
    pub async fn sign_up(
        &self,
        guest: Option<UserId>,
        (name, password): (&str, &str),
        code: Option<&str>,
        agent: &str,
    ) -> Answer<String> {
        let (name, (session, token)) = (Name::lasting(name)?, new_session(agent));
        let hash = self.passwords.hash(password).await?;
        let newcomer = Newcomer { id: guest.unwrap_or(UserId(random::number())), name, hash };
        self.store.create_account(&newcomer, code, guest.map(|_| self.guests_end()), &session).await?;
        Ok(token)
    }

    /// The id and the password's hash, if the password is right.
    async fn check(&self, name: &str, password: &str, from: Option<IpAddr>) -> Answer<Option<(UserId, String)>> {
        let folded = fold(name);
        let Some((id, hash)) = self.store.credentials(&folded).await? else { return Ok(None) };
        Ok(self.passwords.verify(self.clock.now(), from, password, &hash).await?.then_some((id, hash)))
    }

    /// Returns the token. Wrong guesses count against the address that they come `from`.
    pub async fn log_in(&self, (name, password): (&str, &str), from: Option<IpAddr>, agent: &str) -> Answer<String> {
        let found = self.check(name, password, from).await?;
        let (id, hash) = found.ok_or_else(|| Ground::Stranger.because("the name or the password is wrong"))?;
        self.require_no_ban(id).await?;
        let (session, token) = new_session(agent);
        self.store.open_session(id, &hash, &session).await.map(|()| token)
    }

    /// Returns a token of the account that a studio's backend knows as `user`. It is made at the first call, with this
    /// name and no password.
    pub async fn vouch_for(&self, user: &str, name: &str) -> Answer<String> {
        require!(
            (1..=MAX_BACKEND_ID_BYTES).contains(&user.len()) && !user.contains(char::is_control),
            Invalid,
            "`user` has from 1 to {MAX_BACKEND_ID_BYTES} bytes, and no control characters"
        );
        let newcomer = Newcomer { id: UserId(random::number()), name: Name::lasting(name)?, hash: String::new() };
        let (session, token) = new_session("the backend");
        self.store.open_backend_session(user, &newcomer, &session).await.map(|()| token)
    }

    pub async fn log_out(&self, user: &User) -> Answer<()> {
        match user.session {
            Some(session) => self.store.end_session(user.id, session).await,
            None => self.store.end_guest(user.id, self.guests_end()).await,
        }
    }

    /// For what a stolen token alone must not be enough for.
    pub async fn confirm(&self, user: &User, password: &str, from: Option<IpAddr>) -> Answer<()> {
        require!(self.check(&user.name, password, from).await?.is_some(), Forbidden, "the password is wrong");
        Ok(())
    }

    /// Ends every session but `kept`, and returns their ids.
    pub async fn set_password(
        &self,
        id: UserId,
        password: &str,
        kept: Option<u64>,
        deed: Option<Deed<'_>>,
    ) -> Answer<Vec<u64>> {
        self.store.set_password(id, &self.passwords.hash(password).await?, kept.unwrap_or_default(), deed).await
    }

    /// Hashes one password at a time, so that logins go on meanwhile.
    pub async fn enrol(&self, applicants: Vec<Applicant>) -> Answer<Vec<Enrolment>> {
        let (mut rows, mut newcomers) = (Vec::new(), Vec::new());
        for Applicant { name, password } in applicants {
            let is_free = self.store.holder(&name.shown).await?.is_none();
            let password = is_free.then(|| password.unwrap_or_else(random::code));
            rows.push(Enrolment { name: name.shown.clone(), password: password.clone() });
            if let Some(password) = password {
                newcomers.push(Newcomer {
                    id: UserId(random::number()),
                    name,
                    hash: self.passwords.hash(&password).await?,
                });
            }
        }
        let made = self.store.enrol(&newcomers, None).await?;
        let tried = rows.iter_mut().filter(|row| row.password.is_some());
        tried.zip(made).filter(|(_, is_made)| !is_made).for_each(|(row, _)| row.password = None);
        Ok(rows)
    }
}
