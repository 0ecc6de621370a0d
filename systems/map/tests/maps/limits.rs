use super::reading::packed;
use super::*;

fn with_layer(side: u32, gids: &[u32]) -> String {
    let data = format!("<data encoding='base64' compression='zlib'>{}</data>", packed(gids, "zlib"));
    let size = format!("width='{side}' height='{side}'");
    format!(
        "<map orientation='orthogonal' {size} tilewidth='2' tileheight='2'>{TILESET}<layer {size}>{data}</layer></map>"
    )
}

#[test]
fn maps_past_a_limit_are_refused() {
    let refused = |content: &str, words| assert_refused(tmx("", &format!("{TILESET}{content}")), &[], words);
    let objects = |objects: String| format!("<objectgroup>{objects}</objectgroup>");
    assert_refused(with_layer(1025, &[]), &[], "must be from 1 to 1024");
    assert_refused(with_layer(2, &vec![0; 1 << 20]), &[], "more tiles than the 4");
    assert_refused(tmx("", "").replace("tilewidth=\"2\"", "tilewidth='0'"), &[], "its tiles are 0 by 2 pixels");
    refused("<layer width='4000000000' height='4000000000'><data/></layer>", "over 16777216 cells");
    refused(&"<objectgroup/>".repeat(257), "over 256 layers");
    refused(&("<group>".repeat(17) + &"</group>".repeat(17)), "nested over 16 deep");
    refused(&"<a>".repeat(100_000), "nested over 64 deep");
    refused(&"<a/>".repeat(500_000), "over 500000 elements");
    refused(&objects("<object/>".repeat(20_001)), "over 20000 objects");
    refused(&objects("<object x='1e30'/>".into()), "over the limit of 2000000 pixels");
    refused(&objects(format!("<object><polygon points='{}'/></object>", "0,0 ".repeat(4097))), "over 4096 points");
    refused(&format!("<properties>{}</properties>", "<property name='a'/>".repeat(257)), "over 256 properties");
    refused(&objects(format!("<object name='{}'/>", "n".repeat(1 << 20)).repeat(5)), "limit of 4 MiB");

    let far_apart =
        "<chunk x='-2000000000' y='0' width='1' height='1'>1</chunk><chunk x='0' y='0' width='1' height='1'>1</chunk>";
    let content = format!("{TILESET}<layer><data encoding='csv'>{far_apart}</data></layer>");
    assert_refused(tmx("infinite='1'", &content), &[], "it is 2000000016 by 16 tiles");
    let wide = png(&[&"a".repeat(4097)]);
    assert_refused(with_layer(1, &[1]), &[("tiles.png", &wide)], "the limit is 4096 a side");
    assert_refused("{\"layers\": [".repeat(1000), &[], "its JSON cannot be read");
}

#[test]
fn a_doctype_is_passed_over_and_its_entities_are_not_expanded() {
    let doctype = "<?xml version='1.0'?><!DOCTYPE map [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;'>]>";
    assert!(try_read(doctype.to_owned() + &tmx("", ""), &[]).is_ok());
    assert_refused(doctype.to_owned() + &tmx("", "&b;"), &[], "custom entities are not supported");
    assert_refused(doctype.to_owned() + &tmx("class='&b;'", ""), &[], "its XML cannot be read");
}

#[test]
fn walls_that_no_client_could_be_sent_are_refused() {
    let stripes = Vec::from_iter((0..1 << 20).map(|cell| 1 + cell % 2));
    assert_refused(with_layer(1024, &stripes), &[], "the limit is 200 KiB");
}

#[test]
fn art_past_a_limit_is_refused() {
    let tinted = |red: u32| format!("<imagelayer tintcolor='#{red:02x}0000'><image source='tiles.png'/></imagelayer>");
    let pair = "<tileset firstgid='1'><tile id='0'><image source='a'/></tile><tile id='1'><image source='b'/></tile></tileset>";
    let content = String::from_iter((0..255).map(tinted)) + pair + &layer("", "1,2,0,0,0,0");
    let dot = png(&["a"]);
    assert_refused(tmx("", &content), &[("a", &dot), ("b", &dot)], "over 256 pictures");

    let frames = "<frame tileid='0' duration='1'/>".repeat(257);
    let animated = format!("<tile id='0'><animation>{frames}</animation></tile></tileset>");
    assert_refused(with_layer(1, &[1]).replace("</tileset>", &animated), &[], "over 256 frames");

    let sheet = png(&["a".repeat(600).as_str(); 600]);
    assert_refused(
        with_layer(257, &Vec::from_iter(1..=257 * 257)),
        &[("tiles.png", &sheet)],
        "over 65536 different tiles",
    );

    let overlapping = with_layer(317, &[1; 317 * 317]).replace("<image", "<tileoffset x='1'/><image");
    assert_refused(overlapping.replace("<map", "<map renderorder='left-up'"), &[], "over 100000 tiles may overlap");

    let far = read(&layer("offsetx='99999' offsety='99999'", "1,0,0,0,0,0"));
    assert!(far.picture().map(drop).unwrap_err().to_string().contains("the limit is 268435456 pixels"));
}

#[test]
fn files_past_a_limit_are_refused() {
    let names = Vec::from_iter((0..1024).map(|number| number.to_string()));
    let listing = |count: usize| {
        tmx("", &String::from_iter(names[..count].iter().map(|name| format!("<tileset source='{name}'/>"))))
    };
    let files = Vec::from_iter(names.iter().map(|name| (name.as_str(), &b"<tileset/>"[..])));
    assert_refused(listing(1024), &files, "over 1024 files");

    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((32 << 20) + 1).unwrap();
    assert!(format!("{:#}", TiledMap::open(file.path()).map(drop).unwrap_err()).contains("limit of 32 MiB"));
}
