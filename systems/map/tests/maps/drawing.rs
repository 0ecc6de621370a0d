use super::*;
use vivarium_sync::Scenery;

#[test]
fn tiles_are_flipped_diagonally_first() {
    let gids = [0x8000_0001_u32, 0x4000_0001, 0x2000_0001, 0xa000_0001, 0x6000_0001, 0xe000_0001];
    let map = read(&layer("", &gids.map(|gid| gid.to_string()).join(",")));
    assert_eq!(letters(&map), ["bacdac", "dcabbd", "cabddb", "dbacca"]);
}

#[test]
fn a_sheet_is_cut_by_its_margin_and_spacing_and_its_transparent_colour_is_clear() {
    let tileset = "<tileset firstgid='1' tilewidth='2' tileheight='2' margin='1' spacing='1'>
        <tileoffset x='1' y='0'/><image source='sheet.png' trans='7a0000'/></tileset>";
    let sheet = png(&["------", "-ab-ez", "-cd-gh"]);
    let map = try_read(tmx("", &(tileset.to_owned() + &layer("", "2,0,0,0,1,0"))), &[("sheet.png", &sheet)]).unwrap();
    assert_eq!(letters(&map), [".e....", ".gh...", "...ab.", "...cd."]);
}

#[test]
fn the_render_order_decides_which_of_two_large_tiles_is_on_top() {
    let content = "<tileset firstgid='1'><tile id='4'><image source='tiles.png'/></tile></tileset>".to_owned()
        + &layer("", "5,5,0,0,0,0");
    let first_row =
        |order| letters(&try_read(tmx(&format!("renderorder='{order}'"), &content), &[]).unwrap()).remove(0);
    assert_eq!([first_row("right-down"), first_row("left-down")], ["ababef", "abefef"]);
}

#[test]
fn tile_objects_are_stretched_turned_aligned_and_sorted() {
    let objects = |objects: &str| letters(&read(&format!("<objectgroup>{objects}</objectgroup>")));
    assert_eq!(objects("<object gid='1' x='0' y='2' width='4' height='2'/>")[..2], ["aabb..", "ccdd.."]);
    assert_eq!(objects("<object gid='1' x='1' y='0' rotation='90'/>")[..2], [".ca...", ".db..."]);
    assert_eq!(objects("<object gid='2' x='0' y='3'/><object gid='1' x='0' y='2'/>")[1], "ef....");
    assert_eq!(objects("<object gid='1' x='0' y='2' visible='0'/>")[0], "......");
    let centred = TILESET.replace("<tileset", "<tileset objectalignment='center'");
    let map = try_read(tmx("", &(centred + "<objectgroup><object gid='1' x='3' y='1'/></objectgroup>")), &[]).unwrap();
    assert_eq!(letters(&map)[..2], ["..ab..", "..cd.."]);
}

#[test]
fn the_art_has_the_scenery_with_its_animations_and_pictures() {
    let frames = "<animation><frame tileid='1' duration='100'/><frame tileid='0' duration='50'/></animation>";
    let tileset = TILESET.replace("</tileset>", &format!("<tile id='0'>{frames}</tile></tileset>"));
    let map = try_read(tmx("", &(tileset + &layer("", "1,0,0,0,0,0"))), &[]).unwrap();
    let scenery = Scenery::from_bytes(&map.art.get(map.map.scenery().unwrap()).unwrap()).unwrap();
    let tile = &scenery.tiles[scenery.layers[0].grid[0].index().unwrap()];
    let frames = Vec::from_iter(tile.frames.iter().map(|(frame, time)| (scenery.tiles[*frame as usize].source, *time)));
    assert_eq!(frames, [([2, 0, 2, 2], 100), ([0, 0, 2, 2], 50)]);
    assert_eq!(map.art.get(scenery.pictures[0]).unwrap(), png(&["abef", "cdgh"]));
    assert_eq!(letters(&map)[0], "ef....");
}
