//! A test's commands, fields and panels.

use super::{RoomEvent, TestRoom};
use serde::Serialize;
use vivarium_sync::{BodyId, Button, Fields, Input, Manifest, Panel, PlayerId, Scene};

impl TestRoom {
    /// The game's manifest, with the fields and commands that it declares.
    pub fn manifest(&self) -> &Manifest {
        self.room.manifest()
    }

    /// Queues the command of this name. `arguments` are a value of the type that the game declared it with.
    #[track_caller]
    pub fn command(&mut self, player: PlayerId, name: &str, arguments: impl Serialize) {
        self.send_command(player, self.manifest().command(name, arguments));
    }

    /// Queues a command as a player types it, such as `buy apple 2`. Its points are in units.
    #[track_caller]
    pub fn command_from_text(&mut self, player: PlayerId, line: &str) {
        self.send_command(player, self.manifest().command_from_text(line));
    }

    #[track_caller]
    fn send_command(&mut self, player: PlayerId, input: Result<Input, String>) {
        match input {
            Ok(input) => self.send(player, input),
            Err(why) => panic!("no client could send this command: {why}"),
        }
    }

    /// Queues the command of the first button with this label on the player's panel. It must not be greyed out.
    #[track_caller]
    pub fn press(&mut self, player: PlayerId, label: &str) {
        let panel = self.open_panel(player);
        self.press_among(player, panel.all_buttons().collect(), label);
    }

    /// The same among the buttons of the row whose label is `row`.
    #[track_caller]
    pub fn press_in_row(&mut self, player: PlayerId, row: &str, label: &str) {
        let panel = self.open_panel(player);
        let Some(found) = panel.rows.iter().find(|other| other.label == row) else {
            panic!("the panel has no row {row:?}; it has {:?}", Vec::from_iter(panel.rows.iter().map(|row| &row.label)))
        };
        self.press_among(player, found.buttons.iter().collect(), label);
    }

    #[track_caller]
    fn open_panel(&self, player: PlayerId) -> Panel {
        let Some(panel) = self.panel(player) else { panic!("player {player} is shown no panel") };
        panel
    }

    #[track_caller]
    fn press_among(&mut self, player: PlayerId, buttons: Vec<&Button>, label: &str) {
        let Some(button) = buttons.iter().find(|button| button.label == label) else {
            let labels = Vec::from_iter(buttons.iter().map(|button| &button.label));
            panic!("there is no button {label:?}; there are {labels:?}")
        };
        let Some(line) = &button.command else { panic!("the button {label:?} is greyed out") };
        self.command_from_text(player, line);
    }

    /// The panel that this player is shown, if any.
    #[track_caller]
    pub fn panel(&self, player: PlayerId) -> Option<Panel> {
        self.scene_of(player).panel()
    }

    /// The reason for each refusal that this player has had, oldest first.
    pub fn refusals(&self, player: PlayerId) -> Vec<&str> {
        let mut reasons = Vec::new();
        for event in self.told(player) {
            if let RoomEvent::Refused { reason } = event {
                reasons.push(reason.as_str());
            }
        }
        reasons
    }

    /// All the fields of a body, secret or not, as of the last tick. Each is JSON: `fields["health"]["now"] == 3`.
    #[track_caller]
    pub fn body_fields(&self, body: BodyId) -> Fields {
        let Some(found) = self.room.bodies().into_iter().find(|other| other.id == body) else {
            panic!("there is no body {body}")
        };
        found.fields(self.manifest())
    }

    /// The same for a player's seat.
    #[track_caller]
    pub fn seat_fields(&self, player: PlayerId) -> Fields {
        self.scene_of(player).seat_fields(player)
    }

    /// The same for the room.
    pub fn room_fields(&self) -> Fields {
        self.manifest().read_fields(None, &self.room.fields())
    }

    /// The fields of a body that this player is sent. It is `None` if the body is hidden from them, or out of their view.
    #[track_caller]
    pub fn fields_seen_by(&self, player: PlayerId, body: BodyId) -> Option<Fields> {
        let scene = self.scene_of(player);
        Some(scene.bodies.iter().find(|other| other.id == body)?.fields(self.manifest()))
    }

    /// What this player sees, without the secrets that are kept from them: `bodies`, `seat_fields(other)` and so on.
    #[track_caller]
    pub fn scene_of(&self, player: PlayerId) -> Scene {
        assert!(self.room.viewer(player).is_some(), "player {player} has no seat");
        self.room.scene(Some(player), true)
    }
}
