//! What the text client prints: one line for each change, as text or as JSON. As text, a board is drawn instead.

use super::fields::{Report, ShownFields};
use crate::cli::render::{
    board_within, body_json, body_text, event_json, event_text, glyph, map_within, place_of_board, player_text, units,
};
use crate::cli::seat::queue_text;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Stdout, Write};
use vivarium_client::{Body, Change, Client, Event, Manifest, Mirror, News, Note, Notice, PlayerId, Score, Seat, Tick};
use vivarium_client::{Command, NoteKind, Reason};
use vivarium_sync::message::Printable;

pub struct Screen {
    out: BufWriter<Stdout>,
    json: bool,
    only_mine: bool,
    /// This is shown after the next join.
    pub invitation: Option<String>,
    /// The line of chat that was last sent, until it has come back or been refused.
    pub unanswered: Option<String>,
    /// What was last shown of the room.
    manifest: Option<Manifest>,
    me: Option<PlayerId>,
    tick: Tick,
    names: BTreeMap<PlayerId, String>,
    /// The players whom the server has not named again since a reconnection. They may have left, or be out of sight.
    unconfirmed: BTreeSet<PlayerId>,
    fields: ShownFields,
    scores: Vec<Score>,
    seat: Option<Seat>,
    notice_changes: Option<u64>,
    has_result: bool,
}

fn commands_json(manifest: &Manifest) -> Value {
    let command = |command: &Command| json!({"name": command.name, "usage": command.usage()});
    manifest.controls.commands.iter().map(command).collect()
}

impl Screen {
    pub fn new(json: bool, only_mine: bool) -> Self {
        Self {
            out: BufWriter::new(io::stdout()),
            json,
            only_mine,
            invitation: None,
            unanswered: None,
            manifest: None,
            me: None,
            tick: 0,
            names: BTreeMap::new(),
            unconfirmed: BTreeSet::new(),
            fields: ShownFields::default(),
            scores: Vec::new(),
            seat: None,
            notice_changes: None,
            has_result: false,
        }
    }

    pub fn line(&mut self, kind: &str, fields: Value, text: &str) -> io::Result<()> {
        if !self.json {
            return writeln!(self.out, "{}", Printable(text));
        }
        let mut object = serde_json::Map::from_iter([("type".into(), kind.into()), ("tick".into(), self.tick.into())]);
        object.extend(fields.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())));
        writeln!(self.out, "{}", Value::Object(object))
    }

    pub fn reason(&mut self, kind: &str, reason: &str) -> io::Result<()> {
        self.line(kind, json!({"reason": reason}), &format!("{}: {reason}", kind.replace('_', " ")))
    }

    pub fn refusal(&mut self, kind: &str, reason: &Reason) -> io::Result<()> {
        let fields = json!({"reason": reason.text, "code": reason.code});
        self.line(kind, fields, &format!("{}: {reason}", kind.replace('_', " ")))
    }

    pub fn queued(&mut self, place: u32) -> io::Result<()> {
        self.line("queued", json!({"place": place}), &queue_text(place)).and_then(|()| self.out.flush())
    }

    fn note(&mut self, note: &Note) -> io::Result<()> {
        self.unanswered.take_if(|sent| match note {
            Note::Chat { text, .. } => text.split_whitespace().eq(sent.split_whitespace()),
            other => matches!(other, Note::Personal { kind: NoteKind::Refusal | NoteKind::Unanswered, .. }),
        });
        let (kind, fields) = super::social::note_json(note);
        self.line(kind, fields, &note.to_string())
    }

    pub fn list(&mut self, mirror: &Mirror) -> io::Result<()> {
        if mirror.manifest().cell.is_some() && !self.json {
            self.board(mirror)?;
        } else {
            self.map(mirror)?;
            mirror.bodies().iter().try_for_each(|body| self.body("body", body))?;
        }
        self.fields = ShownFields::default();
        self.fields(mirror)?;
        if mirror.status().is_empty() {
            return Ok(());
        }
        let text: Vec<_> = mirror.status().iter().map(|(name, value)| format!("{name} {value}")).collect();
        let values: serde_json::Map<_, _> =
            mirror.status().iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        self.line("status", json!({"values": values}), &text.join(", "))
    }

    fn map(&mut self, mirror: &Mirror) -> io::Result<()> {
        let manifest = mirror.manifest();
        if manifest.walls.is_none() {
            return Ok(());
        }
        let rows = map_within(manifest, &mirror.bodies(), mirror.area(), mirror.player()).unwrap_or_default();
        let place = place_of_board(manifest, mirror.area());
        let json = json!({"place": place, "rows": rows});
        self.report(Report { kind: "map", json, lines: place.into_iter().chain(rows).collect() })
    }

    fn fields(&mut self, mirror: &Mirror) -> io::Result<()> {
        let reports = self.fields.catch_up(mirror, self.only_mine, &|player| self.names.get(&player).cloned());
        reports.into_iter().try_for_each(|report| self.report(report))
    }

    fn report(&mut self, report: Report) -> io::Result<()> {
        if self.json {
            return self.line(report.kind, report.json, "");
        }
        report.lines.iter().try_for_each(|text| self.line(report.kind, Value::Null, text))
    }

    fn body(&mut self, kind: &str, body: &Body) -> io::Result<()> {
        let Some(manifest) = &self.manifest else { return Ok(()) };
        let text = body_text(body, manifest, &|player| self.names.get(&player).cloned());
        self.line(kind, body_json(body, manifest), &format!("{kind} {text}"))
    }

    /// Prints all that has happened since the last call.
    pub fn show(&mut self, client: &mut Client) -> io::Result<()> {
        self.tick = client.mirror().map_or(self.tick, |mirror| mirror.tick());
        while let Some(news) = client.next_news() {
            self.news(news, client)?;
        }
        let has_notices = client.mirror().is_some_and(|mirror| Some(mirror.notice_changes()) != self.notice_changes);
        let gone = self.notices(client)?;
        let draws = !self.json && client.mirror().is_some_and(|mirror| mirror.manifest().cell.is_some());
        let mut written = Ok(());
        let mut has_changed = false;
        client.changes(|change| {
            has_changed = true;
            let (kind, body) = match change {
                Change::Enter(body) => ("enter", body),
                Change::Update { new, .. } => ("change", new),
                Change::Leave(body) => ("leave", body),
            };
            // After a change of room, the old room's bodies are not reported as gone.
            let is_shown = !draws && (self.seat.is_some() || kind != "leave");
            if written.is_ok() && is_shown && (!self.only_mine || body.owner == self.me) {
                written = self.body(kind, body);
            }
        });
        written?;
        if let Some(mirror) = client.mirror() {
            // Any other board changes too fast to read, so it is drawn when asked for.
            (draws && has_changed && mirror.manifest().controls.turns).then(|| self.board(mirror)).transpose()?;
            self.result(mirror)?;
        }
        for (player, name) in gone.into_iter().filter_map(|player| self.names.remove_entry(&player)).collect::<Vec<_>>()
        {
            self.line("player_left", json!({"player": player, "name": name}), &format!("{name} has left"))?;
        }
        self.seat(client)?;
        if let Some(mirror) = client.mirror().filter(|_| has_notices) {
            self.fields(mirror)?;
        }
        self.out.flush()
    }

    /// The board is drawn with a key beside it, which says whose each glyph is.
    fn board(&mut self, mirror: &Mirror) -> io::Result<()> {
        let bodies = mirror.bodies();
        let mut glyphs = BTreeMap::<_, BTreeSet<_>>::new();
        for (owner, body) in bodies.iter().filter_map(|body| Some((body.owner?, body))) {
            glyphs.entry(owner).or_default().insert(glyph(body, mirror.manifest()));
        }
        let mut key = glyphs.iter().map(|(&player, glyphs)| {
            let name = player_text(player, &|player| self.names.get(&player).cloned());
            let you = if player == mirror.player() { " (you)" } else { "" };
            format!("   {:2} {name}{you}", String::from_iter(glyphs))
        });
        writeln!(self.out, "{}", Printable(&place_of_board(mirror.manifest(), mirror.area()).unwrap_or_default()))?;
        for row in board_within(mirror.manifest(), &bodies, mirror.area()).unwrap_or_default() {
            writeln!(self.out, "{row}{}", key.next().unwrap_or_default())?;
        }
        Ok(())
    }

    fn result(&mut self, mirror: &Mirror) -> io::Result<()> {
        let Some(finish) = mirror.result().filter(|_| !self.has_result) else { return Ok(()) };
        self.has_result = true;
        let event = Event::Result(finish.clone());
        let name_of = |player| self.names.get(&player).cloned();
        let fields = event_json(&event, &name_of);
        let text = event_text(&event, &name_of);
        self.line("result", fields, &text)
    }

    fn news(&mut self, news: News, client: &Client) -> io::Result<()> {
        if matches!(news, News::Joined { .. } | News::Left | News::SeatLost { .. }) {
            (self.seat, self.names, self.scores, self.has_result) = Default::default();
            self.unconfirmed.clear();
            self.fields = ShownFields::default();
        }
        match news {
            News::Joined { room, player } => {
                let Some(manifest) = client.mirror().map(|mirror| mirror.manifest().clone()) else { return Ok(()) };
                let name = client.name();
                let [width, height] = [manifest.world.x, manifest.world.y].map(units);
                let commands = commands_json(&manifest);
                let fields = json!({
                    "room": room, "player": player, "name": name, "game": manifest.game, "world": [width, height],
                    "tick_rate": manifest.tick_rate, "actions": manifest.controls.actions, "commands": commands,
                });
                let text = format!(
                    "joined {room} as {name}: {width} by {height} units, {} ticks a second",
                    manifest.tick_rate
                );
                self.manifest = Some(manifest);
                self.me = Some(player);
                self.notice_changes = None;
                self.line("joined", fields, &text)?;
                let invitation = self.invitation.take();
                invitation
                    .iter()
                    .try_for_each(|text| self.line("invitation", json!({"room": room, "text": text}), text))
            }
            News::Left => self.line("left", json!({}), "left the room"),
            News::SeatLost { reason } => self.refusal("seat_lost", &reason),
            News::Refused { reason } => self.refusal("refused", &reason),
            News::Reconnecting { reason } => self.reason("reconnecting", &reason),
            News::Resumed => {
                if self.manifest.as_ref().is_some_and(|manifest| !manifest.shows_everything()) {
                    self.unconfirmed = self.names.keys().copied().collect();
                }
                self.notice_changes = None;
                self.line("resumed", json!({}), "back in the same seat")
            }
            News::Reloaded => {
                self.manifest = client.mirror().map(|mirror| mirror.manifest().clone());
                if self.manifest.as_ref().is_some_and(|manifest| !manifest.shows_everything()) {
                    self.unconfirmed = self.names.keys().copied().collect();
                }
                self.notice_changes = None;
                let commands = self.manifest.as_ref().map(commands_json);
                self.line("reloaded", json!({"commands": commands}), "the game has been reloaded")
            }
            News::Event { tick, event } => {
                let name_of = |player| self.names.get(&player).cloned();
                let mut fields = event_json(&event, &name_of);
                let text = event_text(&event, &name_of);
                fields["tick"] = tick.into();
                self.line("event", fields, &text)
            }
            News::Note(note) => self.note(&note),
            News::Queued { place } => self.queued(place),
            _ => Ok(()),
        }
    }

    /// Returns the players who have gone. Their names are still needed, for the bodies that go with them.
    fn notices(&mut self, client: &Client) -> io::Result<Vec<PlayerId>> {
        let Some(mirror) = client.mirror().filter(|mirror| Some(mirror.notice_changes()) != self.notice_changes) else {
            return Ok(Vec::new());
        };
        self.notice_changes = Some(mirror.notice_changes());
        for notice in mirror.notices() {
            if let Notice::Name { player, name } = notice
                && self.names.insert(*player, name.clone()).is_none()
                && *player != mirror.player()
            {
                self.line("player", json!({"player": player, "name": name}), &format!("{name} is here"))?;
            }
        }
        if self.scores != mirror.scores() {
            self.scores = mirror.scores().to_vec();
            let name_of = |player| self.names.get(&player).cloned();
            let row =
                |score: &Score| json!({"player": score.player, "name": name_of(score.player), "points": score.points});
            let rows: Vec<Value> = self.scores.iter().map(row).collect();
            let text: Vec<_> = self
                .scores
                .iter()
                .map(|score| format!("{} {}", player_text(score.player, &name_of), score.points))
                .collect();
            self.line("scores", json!({"scores": rows}), &format!("scores: {}", text.join(", ")))?;
        }
        self.unconfirmed.retain(|player| mirror.name_of(*player).is_none());
        // While the mirror is behind, a missing name may still be on its way.
        let has_gone = |player: &PlayerId| {
            mirror.name_of(*player).is_none() && !self.unconfirmed.contains(player) && !mirror.are_fields_behind()
        };
        Ok(self.names.keys().copied().filter(has_gone).collect())
    }

    fn seat(&mut self, client: &Client) -> io::Result<()> {
        let Some(mirror) = client.mirror().filter(|mirror| self.seat.as_ref() != Some(mirror.seat())) else {
            return Ok(());
        };
        let seat = mirror.seat();
        let manifest = mirror.manifest();
        let before = self.seat.replace(seat.clone());
        // In a game of turns a person needs a prompt, and a clock that counts down would bury it.
        if manifest.controls.turns && !self.json {
            let is_new = before.as_ref().is_none_or(|before| before.turn != seat.turn);
            let clock = manifest.seat_values.iter().zip(&seat.values).find(|(name, _)| *name == Manifest::CLOCK);
            let clock = clock.map(|(_, seconds)| format!(" ({seconds} s)")).unwrap_or_default();
            let prompt = match seat.turn {
                Some(step) if is_new => format!("step {step}: {}?{clock}", manifest.controls.actions.join(", ")),
                None if before.is_none() && seat.role.is_person_playing() && !self.has_result => {
                    "waiting for the other side".into()
                }
                _ => return Ok(()),
            };
            return self.line("seat", Value::Null, &prompt);
        }
        let mut fields = json!({"top_speed": units(seat.top_speed), "turn": seat.turn, "team": seat.team});
        let mut parts = Vec::from_iter(manifest.controls.steer.then(|| format!("top speed {}", units(seat.top_speed))));
        parts.extend(seat.team.map(|team| format!("team {}", team.0)));
        for (name, value) in manifest.seat_values.iter().zip(&seat.values) {
            fields["values"][name] = (*value).into();
            parts.push(format!("{name} {value}"));
        }
        if parts.is_empty() && !self.json {
            return Ok(());
        }
        self.line("seat", fields, &format!("you: {}", parts.join(", ")))
    }
}
