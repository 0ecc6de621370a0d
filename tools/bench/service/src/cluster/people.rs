//! What people do together, when they are on different gates and their rooms on different hosts.

use super::clients::*;
use super::fixture::{Role, check};
use super::small_config;
use super::soak::players;
use crate::logs::SeenTicks;
use crate::users::patiently;
use crate::wait::{wait_for, wait_until};
use crate::{COMPONENT, Findings};
use anyhow::ensure;
use std::path::Path;
use vivarium_client::service::{Bond, Sanction};
use vivarium_client::{Channel, Client, Error, News};

fn two_accounts(url: &str) -> anyhow::Result<[Account; 2]> {
    Ok([Account::sign_up(url, "ada")?, Account::sign_up(url, "bob")?])
}

/// Requires that the next line of chat, or announcement, that a client gets is this one.
fn hear(client: &mut Client, line: &str) -> anyhow::Result<()> {
    let heard = await_news(client, &format!("{line:?} is heard"), |news| match news {
        News::Note(note) => Some(note.to_string()),
        _ => None,
    })?;
    ensure!(heard == line, "{} heard {heard:?}, and not {line:?}", client.name());
    Ok(())
}

/// Each channel reaches its own people, once.
pub fn chat(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        let ([ada, bob], cy) = (two_accounts(&cluster.url)?, Account::sign_up(&cluster.url, "cy")?);
        let [mut a, mut b] = connect_apart(cluster, [ada.options(), bob.options()])?;
        [&mut a, &mut b].into_iter().try_for_each(|client| join(client, "hall"))?;
        a.say(Channel::Room, "hello")?;
        [&mut a, &mut b].into_iter().try_for_each(|client| hear(client, "[room] ada: hello"))?;

        join(&mut b, room_elsewhere(cluster)?)?;
        a.say(Channel::Room, "alone")?;
        hear(&mut a, "[room] ada: alone")?;
        for (channel, line) in
            [(Channel::World, "[world] ada: hi"), (Channel::Private("bob".into()), "[to bob] ada: hi")]
        {
            a.say(channel, "hi")?;
            [&mut a, &mut b].into_iter().try_for_each(|client| hear(client, line))?;
        }
        cluster.admin()?.announce("noon")?;
        [&mut a, &mut b].into_iter().try_for_each(|client| hear(client, "announcement: noon"))?;

        // Someone with no connection is on the login node alone.
        cy.service.inbox(None).and_then(|_| cy.service.say(Channel::Private("bob".into()), "there?"))?;
        hear(&mut b, "[to bob] cy: there?")?;
        b.say(Channel::Private("cy".into()), "here")?;
        until(&mut [&mut b], "the answer is in the inbox", |_| {
            Ok(cy.service.inbox(None)?.notes.iter().any(|note| note.to_string() == "[to cy] bob: here"))
        })
    })
}

/// A friend sees someone come, move between hosts and go, and can follow.
pub fn presence(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        let ([ada, bob], elsewhere) = (two_accounts(&cluster.url)?, room_elsewhere(cluster)?);
        let sees_bob = |is_online, room: Option<&str>| {
            wait_until(&format!("a friend is seen as online: {is_online}, in {room:?}"), || {
                let friends = ada.service.friends()?;
                let seen = friends.iter().map(|it| (it.id, it.bond, it.is_online, it.room.as_deref()));
                Ok(seen.eq([(bob.id, Bond::Friend, is_online, room)]))
            })
        };
        ada.service.befriend("bob").and_then(|()| bob.service.befriend("ada"))?;
        sees_bob(false, None)?;
        let [mut a, mut b] = connect_apart(cluster, [ada.options(), bob.options()])?;
        sees_bob(true, None)?;
        for room in ["hall", elsewhere] {
            join(&mut b, room)?;
            sees_bob(true, Some(room))?;
        }
        a.follow("bob")?;
        ensure!(mirror(&a)?.run() == mirror(&b)?.run(), "following a friend led to {}", mirror(&a)?.room());
        b.close();
        sees_bob(false, None)
    })
}

/// A rated game by hand, and one by an uploaded bot: each is recorded and rated once, and can be watched.
pub fn matching(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, findings| {
        for (names, by_bot) in [(["ada", "bob"], false), (["cy", "di"], true)] {
            let [a, b] = [Account::sign_up(&cluster.url, names[0])?, Account::sign_up(&cluster.url, names[1])?];
            let bot = by_bot.then(|| b.push(COMPONENT)).transpose()?;
            let mut clients = connect_apart(cluster, [a.options(), b.options()])?;
            let record = play_match([&a, &b], &mut clients, bot)?;
            for (account, side) in [&a, &b].into_iter().zip(&record.sides) {
                let ratings = a.service.rating(account.id)?.ratings;
                ensure!(ratings.iter().eq(&side.rating_after) && ratings.len() == 1, "{record:?} led to {ratings:?}");
            }
            outline(&cluster.url, &record.id)?;
            clients.into_iter().for_each(Client::close);
            wait_until("both have left", || Ok(cluster.clients()? == [0, 0]))?;
        }
        cluster.audit_logs(&["duel"], &SeenTicks::new(), findings)
    })
}

/// A second login, on the other gate, ends the first and takes over its seat.
pub fn second_login(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        let mut first = connect(&cluster.url, Account::sign_up(&cluster.url, "ada")?.options())?;
        join(&mut first, "hall")?;
        let the_one_gate = || wait_for("one is connected", || Ok(Some(cluster.clients()?).filter(|[a, b]| a + b == 1)));
        let (seat, gate) = (mirror(&first)?.player(), the_one_gate()?);
        wait_until("a second login leads to the other gate", || {
            let mut second = connect(&cluster.url, Account::log_in(&cluster.url, "ada")?.options())?;
            await_end(&mut first, "from somewhere else")?;
            join(&mut second, "hall").and_then(|()| steer(&mut second))?;
            ensure!(mirror(&second)?.player() == seat, "the second login has a seat of its own");
            first = second;
            Ok(the_one_gate()? != gate)
        })?;
        wait_until("one player is counted", || {
            Ok(players(&cluster.url, "hall") == Some(1) && cluster.admin()?.overview()?.online == 1)
        })
    })
}

/// A ban ends a connection on either gate, frees the seat, and keeps the account out.
pub fn ban(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        let accounts = two_accounts(&cluster.url)?;
        let mut clients = connect_apart(cluster, accounts.each_ref().map(Account::options))?;
        clients.iter_mut().try_for_each(|client| join(client, "hall"))?;
        for ((account, client), left) in accounts.iter().zip(&mut clients).zip([1, 0]) {
            steer(client)?;
            cluster.admin()?.impose(Sanction::Ban, account.id, None, "cheating")?;
            await_end(client, "you are banned: cheating")?;
            wait_until("the seat is free", || Ok(players(&cluster.url, "hall") == Some(left)))?;
            let again = Client::connect(&cluster.url, account.options()).map(drop);
            ensure!(matches!(again, Err(Error::Denied { status: 403, .. })), "a banned account got {again:?}");
        }
        Ok(())
    })
}

/// A character takes its progress from one host to the other, and the next center has it too.
pub fn progress(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        let (ada, elsewhere) = (Account::sign_up(&cluster.url, "ada")?, room_elsewhere(cluster)?);
        ada.service.create_character("Aria")?;
        let visits = || {
            let characters = patiently("characters are listed", || ada.service.characters())?;
            anyhow::Ok(characters.first().and_then(|it| it.progress.get("balls")?.get("visits").copied()))
        };
        let visit = |client: &mut Client, room, count| {
            join(client, room)?;
            until(&mut [client], &format!("visit {count} is counted"), |_| Ok(visits()? == Some(count)))
        };
        let mut client = connect(&cluster.url, ada.options())?;
        visit(&mut client, "hall", 1)?;
        visit(&mut client, elsewhere, 2)?;
        client.close();
        wait_until("the character has left", || Ok(players(&cluster.url, elsewhere) == Some(0)))?;

        let leader = cluster.leader()?;
        cluster.node(Role::Center, leader).stop()?;
        cluster.leader()?;
        ensure!(visits()? == Some(2), "under the next center, the character has {:?} visits of 2", visits()?);
        visit(&mut connect(&cluster.url, ada.options())?, "hall", 3)
    })
}
