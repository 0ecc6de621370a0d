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
