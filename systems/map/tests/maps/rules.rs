use super::*;
use vivarium_map::{MapObject, TILE, files};
use vivarium_sim::Files;
use vivarium_sync::{Rect, Vec2};

const FILES: Files = files!["./" => "walls.tmx"];

#[test]
fn a_map_comes_back_from_toml_with_its_walls_objects_and_scenery() {
    let map = read(&(layer("", "2,1,1,1,1,2") + "<objectgroup><object name='a' x='1'/></objectgroup>")).map;
    let text = toml::to_string(&map).unwrap();
    let again: Map = toml::from_str(&text).unwrap();
    assert_eq!((&again, again.manifest("game", 30)), (&map, map.manifest("game", 30)));
    assert!(map.scenery().is_some() && text.len() < 200, "{text}");
    let error = toml::from_str::<Map>("layout = 'AAAA'\nscenery = ''").unwrap_err();
    assert!(error.message().contains("`layout` cannot be read"), "{error}");
}

#[test]
fn a_map_is_made_in_code() {
    let map = Map::from_rows(&["###", "#s."], &[('s', "spawn")]);
    assert_eq!(walls(&map), ["###", "#.."]);
    assert_eq!(map.objects_of("spawn").next().unwrap().position, Vec2::splat(TILE * 3 / 2));
    let door = MapObject::new("door", Rect::around(Vec2::splat(TILE), 5)).named("east").with("toll", 3);
    let map = Map::new(map.walls().clone(), vec![door]);
    assert_eq!(map.object("east").unwrap().properties.int("toll"), Some(3));
    assert_eq!(map.manifest("game", 30).world, Vec2::new(3 * TILE, 2 * TILE));
}

#[test]
fn a_games_map_is_read_once() {
    let [first, second] = [(); 2].map(|()| Map::from_files(FILES, "walls.tmx"));
    assert_eq!(walls(&first), ["#.#"]);
    assert!(std::ptr::eq(first.walls(), second.walls()));
}

#[test]
#[should_panic = "it is not among the game's `FILES`: add \"art/t.tsx\" to them"]
fn a_file_that_a_game_has_left_out_is_named() {
    Map::from_files(&[("art/m.tmx", b"<map orientation='orthogonal'><tileset source='t.tsx'/></map>")], "art/m.tmx");
}
