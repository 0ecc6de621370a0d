extends Node2D
## Plays Vale. Give another server as in `godot --path . -- https://play.example.org`.

var _lines := PackedStringArray()
var _velocity := Vector2.ZERO
var _buttons := HBoxContainer.new()

@onready var client: VivariumClient = $Client


func _ready() -> void:
	for address in OS.get_cmdline_user_args():
		client.url = address
	client.news.connect(func(report: Dictionary) -> void: _note(report.sentence))
	client.joined.connect(_show_commands)
	client.panel_changed.connect(_show_panel)
	client.updated.connect(_walk)
	%Bar.add_child(_buttons)
	%Chat.text_submitted.connect(_say)
	if not (client.connect_to_server("Wanderer") and client.join("town")):
		_note(client.error.text)


func _unhandled_input(event: InputEvent) -> void:
	if not (event is InputEventMouseButton and event.pressed):
		return
	%Chat.release_focus()
	var at := client.get_local_mouse_position() / client.pixels_per_unit
	var near := client.bodies.values().filter(func(body: VivariumBody) -> bool: return body.place.distance_to(at) < 3)
	for command: Dictionary in client.game.get("commands", []):
		if command.aim == "body" and near and not command.is_for_panels:
			client.command(command.name, near.back().id)
			return


func _walk() -> void:
	var hero := client.own_body()
	if not hero:
		return
	$Camera.position = hero.position
	var way := Vector2.ZERO if %Chat.has_focus() else Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	if way * client.scene.top_speed != _velocity:
		_velocity = way * client.scene.top_speed
		client.steer(_velocity)


func _say(text: String) -> void:
	if text and not client.say(text):
		_note(client.error.text)
		return
	%Chat.clear()
	%Chat.release_focus()


func _note(line: String) -> void:
	_lines.append(line)
	_lines = _lines.slice(-4)
	%Log.text = "\n".join(_lines)


func _show_commands(_room: String) -> void:
	_velocity = Vector2.ZERO
	for old in _buttons.get_children():
		old.queue_free()
	for command: Dictionary in client.game.commands:
		if command.usage == command.name and not command.is_for_panels:
			_add_button(_buttons, {"label": command.name.capitalize(), "command": command.name})


func _show_panel(panel: Dictionary) -> void:
	%Card.visible = not panel.is_empty()
	for old in %Rows.get_children():
		old.queue_free()
	if panel:
		_add_row("%s\n%s" % [panel.title, panel.text], [])
		for row: Dictionary in panel.rows:
			_add_row(row.label if row.number == null else "%s: %d" % [row.label, row.number], row.buttons)
		_add_row("", panel.buttons)


func _add_row(text: String, buttons: Array) -> void:
	var row := HBoxContainer.new()
	var label := Label.new()
	label.text = text
	label.autowrap_mode = TextServer.AUTOWRAP_WORD
	label.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	row.add_child(label)
	buttons.map(func(button: Dictionary) -> void: _add_button(row, button))
	%Rows.add_child(row)


func _add_button(parent: Node, shown: Dictionary) -> void:
	var button := Button.new()
	button.text = shown.label
	button.disabled = shown.command == null
	button.focus_mode = Control.FOCUS_NONE
	button.pressed.connect(func() -> void: client.command_line(shown.command))
	parent.add_child(button)
