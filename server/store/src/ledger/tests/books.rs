//! Transfers, the audit, histories, admins and deleted characters.

use super::*;
use vivarium_api::LedgerFaultKind;
use vivarium_base::error::ErrorKind;

pub async fn a_journal_counts_once_and_its_answers_last_while_it_is_repeated(store: Store) {
    let [mut ada] = heroes(&store).await;
    let sword = ada.new_sword();
    let first = ada.room.cut(vec![ada.minting(sword.clone()), ada.listing(sword, 5), ada.minting(gold(1))]);
    let answers = ada.room.send(&first).await.answers;
    assert!(matches!(answers[..], [(3, Answer::Listed(_))]));
    assert_eq!(ada.room.send(&first).await.answers, answers);

    let mut longer = ada.room.cut(vec![ada.minting(gold(10))]);
    longer.cut.as_mut().unwrap().journal.splice(0..0, first.cut.clone().unwrap().journal);
    assert_eq!(ada.room.send(&longer).await.answers, answers);
    ada.room.act_all(Vec::new()).await;
    assert_eq!(ada.room.send(&first).await.answers, []);
    let belongings = ada.belongings().await;
    assert_eq!(belongings.bag, gold(109));
    assert_eq!(belongings.item_ids, ada.item_ids);
    assert_eq!(balanced(&store).await.transfers, 5);
}

pub async fn a_cut_that_would_break_the_books_is_undone_and_its_room_is_fenced(store: Store) {
    let [mut ada, bob] = heroes(&store).await;
    let character = ada.id;
    let ended = ada.new_sword();
    let burn = |goods| Action::Burn { sink: "shop".into(), character, goods };
    ada.room.act_all(vec![ada.minting(ended.clone()), burn(ended.clone())]).await;
    ada.room.release(character).await;
    let guests = Item { id: FIRST_GUEST_ITEM, ..ended.items[0].clone() };
    let lies = [
        burn(gold(102)),
        burn(ended.clone()),
        ada.minting(ended.clone()),
        ada.minting(Goods { items: vec![guests], ..Goods::default() }),
        ada.minting(Goods { stacks: [("gold".into(), -1)].into(), items: Vec::new() }),
        ada.minting(Goods::stack("a\0", 1)),
        ada.listing(gold(100), 1),
        Action::Give { from: bob.id, to: character, goods: gold(1), is_trade: false },
        Action::Alter { character, item: ended.items[0].clone() },
        Action::Collect { character, letter: u64::MAX },
    ];
    for (instance, lie) in (10..).zip(lies) {
        let mut room = Room::new(&store, instance);
        assert_eq!(room.claim(character).await.unwrap().bag, gold(100));
        let update = room.cut(vec![ada.minting(gold(1)), lie, ada.minting(gold(50))]);
        assert!(room.send(&update).await.is_fenced, "{update:?}");
        let update = room.cut(Vec::new());
        assert!(room.send(&update).await.is_fenced);
    }
    assert_eq!(totals(&store, "gold").await.made, 200);
}

pub async fn the_audit_notices_a_row_that_is_doubled_lost_or_edited(store: Store) {
    use LedgerFaultKind::*;
    let [mut ada] = heroes(&store).await;
    let sword = ada.new_sword();
    ada.list(sword, 5).await;
    ada.list(Goods::stack("ore", 3), 5).await;
    ada.send("hero 0", gold(7)).await;
    store.credit_tokens(UserId(0), "key", 10, audit()).await.unwrap();
    let purchase = Action::Purchase { character: ada.id, product: "gold".into(), tokens: 4, goods: gold(1) };
    ada.room.act(purchase).await;
    let double = "INSERT INTO ledger SELECT number + 1000, line, at, game, instance, tick, reason, giver, taker, \
                  giver_owner, taker_owner, asset, item, amount FROM ledger WHERE reason = 'mint' AND asset =";
    let mishaps = [
        ("ledger", format!("{double} 'gold'"), Balance),
        ("ledger", format!("{double} 'sword'"), DoubledItem),
        ("ledger", "DELETE FROM ledger WHERE reason = 'send'".into(), Balance),
        ("ledger", "UPDATE ledger SET amount = 8 WHERE reason = 'send'".into(), Balance),
        ("ledger", "UPDATE ledger SET taker = 'sink:void' WHERE reason = 'send'".into(), Balance),
        ("ledger", "UPDATE ledger SET giver = taker, taker = giver, amount = -amount".into(), Amount),
        ("holdings", "UPDATE holdings SET amount = amount + 1048576 WHERE asset = 'gold'".into(), Balance),
        ("holdings", "DELETE FROM holdings WHERE asset = 'ore'".into(), Balance),
        ("items", format!("UPDATE items SET holder = 'character:{}'", ada.id), Balance),
        ("items", "DELETE FROM items".into(), Balance),
        ("letters", "DELETE FROM letters".into(), NoHolder),
        ("listings", "DELETE FROM listings".into(), NoHolder),
        ("listings", "UPDATE listings SET amount = 4 WHERE asset = 'ore'".into(), Listing),
        ("wallets", "UPDATE wallets SET tokens = 7".into(), Tokens),
        ("token_entries", "DELETE FROM token_entries WHERE kind = 'credit'".into(), Tokens),
        ("purchases", "DELETE FROM purchases".into(), Purchase),
        ("purchases", "UPDATE purchases SET tokens = 3".into(), Purchase),
    ];
    for (table, mishap, kind) in mishaps {
        execute(&store, &format!("CREATE TABLE kept AS SELECT * FROM {table}; {mishap}")).await;
        let ledger = store.audit_ledger().await.unwrap();
        assert!(!ledger.ok && ledger.faults.iter().any(|fault| fault.kind == kind), "{mishap}: {:?}", ledger.faults);
        execute(&store, &format!("DELETE FROM {table}; INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept")).await;
        balanced(&store).await;
    }
}

pub async fn histories_lead_to_the_tick_and_are_paged(store: Store) {
    let [mut ada, mut bob] = heroes(&store).await;
    let mut sword = ada.new_sword();
    let id = sword.items[0].id;
    ada.loot(sword.clone()).await;
    sword.items[0].properties = "[1]".into();
    ada.room.act(Action::Alter { character: ada.id, item: sword.items[0].clone() }).await;
    ada.send("hero 1", sword.clone()).await;
    let sent_at = ada.room.tick;
    assert_eq!(bob.collect().await.items, sword.items);

    let history = store.item_history(id, u64::MAX).await.unwrap();
    assert_eq!(history.holder, Some(format!("character:{}", bob.id)));
    let [collected, sent, made] = &history.transfers[..] else { panic!("{history:?}") };
    assert_eq!([&collected.reason, &sent.reason, &made.lines[0].from.holder], ["collect", "send", "source:loot"]);
    assert_eq!((sent.room.as_deref(), sent.tick), (Some("room 0"), Some(sent_at)));
    assert_eq!(collected.instance.as_deref(), Some("0000000000000001"));
    assert_eq!(sent.lines[0].to.name.as_deref(), Some("hero 1"));
    assert_eq!(store.item_history(id, sent.number).await.unwrap().transfers, std::slice::from_ref(made));
    assert_eq!(store.item_history(u64::MAX, u64::MAX).await.unwrap_err().kind, ErrorKind::NotFound);

    bob.room.act_all((1..=60).map(|amount| bob.minting(gold(amount))).collect()).await;
    let first = store.character_history(bob.id, u64::MAX).await.unwrap();
    let second = store.character_history(bob.id, first[49].number).await.unwrap();
    let amounts = Vec::from_iter(first.iter().chain(&second).map(|transfer| transfer.lines[0].amount));
    assert_eq!(amounts, Vec::from_iter((1..=60).rev().chain([1, 1, 100])));
}

pub async fn an_admin_grants_by_mail_and_takes_back_at_once_or_by_a_demand(store: Store) {
    let [mut ada] = heroes(&store).await;
    let mut gift = ada.new_sword();
    gift.add(&gold(50));
    let sword = store.grant_goods(GAME, ada.id, &gift, "sorry", audit()).await.unwrap().items[0].id;
    assert!(!ada.item_ids.contains(&sword));
    assert_eq!(store.belongings(ada.id).await.unwrap()[0].mail[0].kind, "award");
    assert_eq!(ada.collect().await.count("gold"), 150);

    let take =
        async |amount, items: &[u64]| store.take_back_goods(GAME, ada.id, &gold(amount).stacks, items, audit()).await;
    assert_eq!(take(1, &[sword + 1]).await.unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(take(0, &[]).await.unwrap_err().kind, ErrorKind::Invalid);
    assert!(take(30, &[sword]).await.unwrap().is_pending);
    let demand = ada.room.claim(ada.id).await.unwrap().mailbox.letters.remove(0);
    assert_eq!((demand.kind, demand.goods.lots()), (LetterKind::Demand, vec![Lot::of("gold", 30), Lot::Item(sword)]));
    ada.room.act(Action::Surrender { character: ada.id, letter: demand.id, goods: demand.goods }).await;
    ada.room.release(ada.id).await;
    let taken = take(1000, &[]).await.unwrap();
    assert_eq!((taken.is_pending, taken.taken.stacks), (false, gold(120).stacks));

    let totals = totals(&store, "gold").await;
    assert_eq!([totals.sources["admin:grant"], totals.sinks["admin:take-back"], totals.held], [50, 150, 0]);
    assert_eq!(store.audit(u64::MAX).await.unwrap().iter().filter(|entry| entry.action == "test").count(), 3);
}

pub async fn a_take_back_reaches_a_listed_item_and_the_letters_of_one_who_is_away(store: Store) {
    let [mut ada, mut bob] = heroes(&store).await;
    let swords = [ada.new_sword(), bob.new_sword()];
    ada.list(swords[0].clone(), 5).await;
    bob.list(swords[1].clone(), 5).await;
    let ids = swords.map(|sword| sword.items[0].id);
    let taken = store.take_back_goods(GAME, ada.id, &Default::default(), &ids[..1], audit()).await.unwrap();
    assert_eq!((taken.is_pending, taken.taken.items.len()), (false, 1));

    for amount in [20, 30] {
        store.grant_goods(GAME, ada.id, &gold(amount), "", audit()).await.unwrap();
    }
    ada.room.release(ada.id).await;
    let taken = store.take_back_goods(GAME, ada.id, &gold(98 + 35).stacks, &ids[1..], audit()).await.unwrap().taken;
    assert_eq!((taken.stacks, taken.items), (gold(98 + 35).stacks, Vec::new()));
    assert_eq!(ada.mail().await, [(LetterKind::Award, gold(15))]);
    assert_eq!(store.search(GAME, None, &Search::default()).await.unwrap().listings.len(), 1);
    balanced(&store).await;
}

pub async fn a_deleted_character_trades_until_its_room_hears_and_then_its_goods_end(store: Store) {
    let [mut ada, mut bob, mut cy] = heroes(&store).await;
    let sword = ada.new_sword();
    let listing = ada.list(sword, 5).await;
    let stranger = store.create_character(UserId(0), name("stranger")).await.unwrap().id;
    cy.send("hero 0", gold(7)).await;
    cy.send("stranger", gold(3)).await;
    store.credit_tokens(UserId(0), "key", 10, audit()).await.unwrap();
    bob.room.release(bob.id).await;
    ada.room.claim(bob.id).await.unwrap();

    store.delete_account(UserId(0), None).await.unwrap();
    assert_eq!(cy.buy(listing, 5).await, denied(Denied::ListingGone));
    assert_eq!(cy.send("hero 0", Goods::default()).await, denied(Denied::NoRecipient));
    store.sweep().await.unwrap();
    assert_eq!(store.character_history(stranger, u64::MAX).await.unwrap()[0].reason, "delete");
    ada.room.act(Action::Give { from: ada.id, to: bob.id, goods: gold(40), is_trade: true }).await;
    assert_eq!(ada.room.act(ada.listing(gold(1), 1)).await, denied(Denied::NoSeat));
    ada.room.release(ada.id).await;
    store.sweep().await.unwrap();

    assert_eq!(ada.room.claim(bob.id).await.unwrap().bag, gold(140));
    assert_eq!(totals(&store, "gold").await.sinks["character:deleted"], 3 + 7 + 58);
    assert_eq!(totals(&store, "sword").await.ended, 1);
    let tokens = balanced(&store).await.tokens;
    assert_eq!([tokens.closed, tokens.held], [10, 0]);
}
