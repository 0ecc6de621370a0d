//! A dialogue, a bag or a shop, which every client can show with no game code.

use crate::fields::Fields;
use serde::{Deserialize, Serialize};

/// What one player is shown over the game. It is a field of the seat, so it lasts until the game changes or removes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Panel {
    pub title: String,
    /// It is shown whole, and keeps its line breaks.
    pub text: String,
    pub rows: Vec<Row>,
    pub buttons: Vec<Button>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// A frame of the manifest's `icons`.
    pub icon: Option<u16>,
    pub label: String,
    /// A count or a price, shown at the end of the row.
    pub number: Option<i64>,
    pub buttons: Vec<Button>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Button {
    pub label: String,
    /// The command that it sends, as a player would type it: `buy apple 2`. A button with none is shown greyed out.
    pub command: Option<String>,
}

impl Panel {
    /// The name of the seat's field.
    pub const FIELD: &str = "panel";

    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { title: title.into(), text: text.into(), ..Self::default() }
    }

    #[must_use]
    pub fn with_row(mut self, row: Row) -> Self {
        self.rows.push(row);
        self
    }

    #[must_use]
    pub fn with_button(mut self, button: Button) -> Self {
        self.buttons.push(button);
        self
    }

    /// The panel among a seat's fields, if it has one.
    pub fn of(seat_fields: &Fields) -> Option<Self> {
        Self::deserialize(seat_fields.get(Self::FIELD)?).ok()
    }

    /// The rows' buttons in order, and then the panel's own.
    pub fn all_buttons(&self) -> impl Iterator<Item = &Button> {
        self.rows.iter().flat_map(|row| &row.buttons).chain(&self.buttons)
    }
}

impl Row {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    #[must_use]
    pub fn with_icon(self, icon: u16) -> Self {
        Self { icon: Some(icon), ..self }
    }

    #[must_use]
    pub fn with_number(self, number: impl Into<i64>) -> Self {
        Self { number: Some(number.into()), ..self }
    }

    #[must_use]
    pub fn with_button(mut self, button: Button) -> Self {
        self.buttons.push(button);
        self
    }
}

impl Button {
    pub fn new(label: impl Into<String>, command: impl Into<String>) -> Self {
        Self { label: label.into(), command: Some(command.into()) }
    }

    /// Greys the button out, unless `is_enabled`.
    #[must_use]
    pub fn enabled_if(self, is_enabled: bool) -> Self {
        Self { command: self.command.filter(|_| is_enabled), ..self }
    }
}
