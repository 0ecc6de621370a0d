//! Shop tokens, and what is bought for them.

use super::*;
use vivarium_base::error::ErrorKind::{Conflict, Invalid, NotFound};

pub async fn a_key_credits_once_and_is_refunded_once(store: Store) {
    let [mut ada, _] = heroes(&store).await;
    let credit = async |account, key, amount| {
        store.credit_tokens(UserId(account), key, amount, audit()).await.map_err(|refusal| refusal.kind)
    };
    let refund =
        async |account, key| store.refund_tokens(UserId(account), key, audit()).await.map_err(|refusal| refusal.kind);
    assert_eq!([credit(0, "a", 10).await, credit(0, "a", 10).await, credit(0, "b", 1).await], [Ok(10), Ok(10), Ok(11)]);
    assert_eq!(
        [credit(0, "a", 9).await, credit(1, "a", 10).await, credit(0, "c", MAX_AMOUNT).await],
        [Err(Conflict); 3]
    );
    assert_eq!([credit(0, "", 1).await, credit(0, "\0", 1).await, credit(0, "c", 0).await], [Err(Invalid); 3]);
    assert_eq!([credit(7, "c", 1).await, refund(1, "a").await, refund(0, "c").await], [Err(NotFound); 3]);

    let purchase = Action::Purchase { character: ada.id, product: "purse".into(), tokens: 8, goods: gold(5) };
    assert_eq!(ada.room.act_all(vec![purchase; 2]).await, [Answer::Done, Answer::Denied(Denied::NoTokens)]);
    assert_eq!([refund(0, "a").await, refund(0, "a").await, credit(0, "a", 10).await], [Ok(-7); 3]);
    let history = store.token_history(UserId(0), u64::MAX).await.unwrap();
    assert_eq!(Vec::from_iter(history.iter().map(|entry| entry.balance)), [-7, 3, 11, 10]);
    let tokens = balanced(&store).await.tokens;
    assert_eq!([tokens.credited, tokens.refunded, tokens.spent, tokens.held], [11, 10, 8, -7]);
}

pub async fn the_sweep_finishes_a_purchase_wherever_its_room_died(store: Store) {
    let [mut ada] = heroes(&store).await;
    store.credit_tokens(UserId(0), "first", 10, audit()).await.unwrap();
    let swords = [ada.new_sword(), ada.new_sword(), ada.new_sword()];
    let purchase = |goods: &Goods| Action::Purchase {
        character: ada.id,
        product: "sword".into(),
        tokens: 10,
        goods: goods.clone(),
    };
    let update = ada.room.cut(swords.iter().map(purchase).collect());
    store.commit_update(&update).await.unwrap();
    let first = update.cut.as_ref().unwrap().journal[0].number;
    assert_eq!(store.debit_purchase(0, first).await.unwrap(), Some(true));
    assert_eq!(store.debit_purchase(0, first + 1).await.unwrap(), Some(false));
    store.credit_tokens(UserId(0), "second", 25, audit()).await.unwrap();
    assert_eq!(balanced(&store).await.tokens.pending_purchases, 3);

    store.sweep().await.unwrap();
    assert_eq!(balanced(&store).await.tokens.pending_purchases, 0);
    let answers = ada.room.send(&update).await.answers.into_iter().map(|(_, answer)| answer);
    assert_eq!(Vec::from_iter(answers), [Answer::Done, Answer::Denied(Denied::NoTokens), Answer::Done]);
    assert_eq!(store.tokens(UserId(0)).await.unwrap(), 15);
    assert_eq!(ada.collect().await.items, [swords[0].items[0].clone(), swords[2].items[0].clone()]);
}
