use super::*;
use vivarium_base::platform::Platform;
use vivarium_config::Config;
use vivarium_scene::RoomCatalog;

fn matchmaker() -> (Matchmaker, Ladders) {
    let games = vivarium_sim::Games::new().with::<vivarium_snake::Snake>();
    let config = Config::parse("", "", &games).unwrap();
    let host = vivarium_bots::Host::in_process(config.bots.limits()).unwrap();
    let catalog = RoomCatalog::new(&games, &config, &host).unwrap();
    let directory = Directory::new(catalog.plans, Vec::new(), &config.scene, Platform::OS, |_, _| Default::default());
    (Matchmaker::new(directory.into(), Presence::new(Duration::ZERO, &config).into()), catalog.ladders)
}

fn seeker(id: u64) -> MatchRequest {
    let name = "ada".into();
    MatchRequest {
        user: UserId(id),
        name,
        game: "snake".into(),
        rating: 1500.0,
        is_alone: false,
        bot: None,
        version: None,
    }
}

#[test]
fn an_account_has_five_challenges_open_and_each_lapses_after_two_minutes() {
    let (matchmaker, ladders) = matchmaker();
    let second = Duration::from_secs;
    let challenge = |to| matchmaker.challenge(second(to), &ladders, seeker(0), (UserId(to), to.to_string())).is_ok();
    assert_eq!([1, 2, 3, 4, 5, 6, 5].map(challenge), [true, true, true, true, true, false, true]);
    matchmaker.lineups(second(122), &ladders);
    assert_eq!([0, 2, 3].map(|user| matchmaker.challenges(UserId(user)).len()), [3, 0, 1]);
}

#[test]
fn only_so_many_wait_for_a_game_or_have_challenges_open() {
    let (matchmaker, ladders) = matchmaker();
    let now = Duration::ZERO;
    for id in 0..=4096 {
        matchmaker.expect(UserId(id));
        assert_eq!(matchmaker.seek(now, &ladders, seeker(id)).is_ok(), id < 4096);
        assert_eq!(matchmaker.challenge(now, &ladders, seeker(id), (UserId(9999), "bob".into())).is_ok(), id < 4096);
    }
}
