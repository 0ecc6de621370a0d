//! A panel as C reads it.

use std::ffi::c_char;
use std::ptr;
use vivarium_client::{Button, Panel};

#[repr(C)]
pub struct VivariumButton {
    pub label: *const c_char,
    /// Give this to `vivarium_command` to press the button. It is NULL if the button is greyed out.
    pub command: *const c_char,
}

#[repr(C)]
pub struct VivariumRow {
    /// A frame of the game's sheet of icons, or -1.
    pub icon: i32,
    pub label: *const c_char,
    pub has_number: bool,
    /// A count or a price.
    pub number: i64,
    pub buttons: *const VivariumButton,
    pub button_count: usize,
}

/// A dialogue, a bag or a shop, which the game shows this player.
#[repr(C)]
pub struct VivariumPanel {
    pub title: *const c_char,
    /// It may have line breaks.
    pub text: *const c_char,
    pub rows: *const VivariumRow,
    pub row_count: usize,
    pub buttons: *const VivariumButton,
    pub button_count: usize,
}

/// Owns all that a `VivariumPanel` points to, but for its texts.
#[derive(Default)]
pub(crate) struct PanelParts {
    shown: Option<Box<VivariumPanel>>,
    rows: Vec<VivariumRow>,
    buttons: Vec<VivariumButton>,
}

impl PanelParts {
    /// `text` keeps a text for as long as the panel is shown.
    pub(crate) fn show(&mut self, panel: &Panel, mut text: impl FnMut(&str) -> *const c_char) -> *const VivariumPanel {
        let button = |button: &Button| VivariumButton {
            label: text(&button.label),
            command: button.command.as_deref().map_or(ptr::null(), &mut text),
        };
        self.buttons = panel.all_buttons().map(button).collect();
        self.rows.clear();
        let mut buttons = &self.buttons[..];
        for row in &panel.rows {
            self.rows.push(VivariumRow {
                icon: row.icon.map_or(-1, i32::from),
                label: text(&row.label),
                has_number: row.number.is_some(),
                number: row.number.unwrap_or(0),
                buttons: buttons.as_ptr(),
                button_count: row.buttons.len(),
            });
            buttons = &buttons[row.buttons.len()..];
        }
        let shown = VivariumPanel {
            title: text(&panel.title),
            text: text(&panel.text),
            rows: self.rows.as_ptr(),
            row_count: self.rows.len(),
            buttons: buttons.as_ptr(),
            button_count: buttons.len(),
        };
        &**self.shown.insert(Box::new(shown))
    }
}
