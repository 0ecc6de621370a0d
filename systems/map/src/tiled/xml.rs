//! Reads XML into a tree of bounded size. No entity is expanded but XML's own five, and no other file is opened.

use anyhow::{Context, bail, ensure};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// The most elements of an XML file, or objects of a JSON file. The tiles of a layer do not count.
pub const MAX_ELEMENTS: usize = 500_000;
const MAX_DEPTH: usize = 64;
const MAX_ATTRIBUTES: usize = 64;

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    fn open(tag: &BytesStart) -> anyhow::Result<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute?;
            ensure!(attributes.len() < MAX_ATTRIBUTES, "an element has over {MAX_ATTRIBUTES} attributes");
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            attributes.push((str::from_utf8(attribute.key.as_ref())?.into(), value.into()));
        }
        Ok(Self { name: str::from_utf8(tag.name().as_ref())?.into(), attributes, ..Self::default() })
    }
}

/// The root element. An error names its line.
pub fn parse(text: &str) -> anyhow::Result<Element> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    read_root(&mut reader).with_context(|| {
        let before = text.bytes().take(reader.buffer_position() as usize);
        format!("its XML cannot be read at line {}", before.filter(|byte| *byte == b'\n').count() + 1)
    })
}

fn read_root(reader: &mut Reader<&[u8]>) -> anyhow::Result<Element> {
    let mut open = Vec::<Element>::new();
    let mut count = 0;
    loop {
        let text = match reader.read_event()? {
            Event::Start(tag) => {
                ensure!(open.len() < MAX_DEPTH, "elements are nested over {MAX_DEPTH} deep");
                open.push(Element::open(&tag)?);
                continue;
            }
            Event::End(_) => {
                let element = open.pop().context("an element ends that never began")?;
                let Some(parent) = open.last_mut() else { return Ok(element) };
                if element.name == "tile" && matches!(parent.name.as_str(), "data" | "chunk") {
                    // A layer can have a million of these, so they are kept as the CSV that they stand for.
                    parent.text.push_str(element.attribute("gid").unwrap_or("0"));
                    parent.text.push(',');
                } else {
                    count += 1;
                    ensure!(count <= MAX_ELEMENTS, "it has over {MAX_ELEMENTS} elements");
                    parent.children.push(element);
                }
                continue;
            }
            Event::Text(text) => text.xml10_content()?,
            Event::CData(text) => text.xml10_content()?,
            Event::GeneralRef(entity) => match entity.resolve_char_ref()? {
                Some(character) => character.to_string().into(),
                None => resolve_xml_entity(&entity.decode()?).context("custom entities are not supported")?.into(),
            },
            Event::Eof => bail!("the file is cut short"),
            _ => continue,
        };
        if let Some(element) = open.last_mut() {
            element.text.push_str(&text);
        }
    }
}
