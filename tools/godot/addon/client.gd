class_name VivariumClient
extends Node2D
## One user's connection to a Vivarium server.
##
## It receives, sends and reconnects by itself, and has a [VivariumBody] as a child for each body in
## view. Others move smoothly, and the player's own bodies answer at once.[br][br]
## Lengths are in the game's units, but that a node's position is in pixels. A call that fails
## returns false, and [member error] says why.

## The server has welcomed the client, at first or after a lost connection.
signal connected
## The server is full, and the client has this place in its queue.
signal queued(place: int)
## The client has a seat. [member game] is that of the new room.
signal joined(room: String)
## The client no longer has its seat. The code is empty if it has left by choice.
signal left(code: String, text: String)
## A join was turned down.
signal refused(code: String, text: String)
## The connection is lost, and is being made again.
signal reconnecting(text: String)
## Play goes on in the same seat.
signal resumed
## The game has been reloaded, and [member game] has changed.
signal reloaded
## The client has stopped for good.
signal closed(code: String, text: String)
## The game has told this player of something.
signal game_event(event_name: String, text: String)
## The game has refused a command or an action.
signal input_refused(text: String)
## A line of chat, which may be the player's own.
signal chat(channel: String, from: String, text: String)
## All news, with a [code]type[/code] and a [code]sentence[/code], also that which has a signal above.
signal news(report: Dictionary)
## A body has come into view.
signal body_entered(body: VivariumBody)
## A body has gone out of view, or is gone. It is freed after this.
signal body_exited(body: VivariumBody)
## The game's dialogue, bag or shop has changed. It is empty once it has closed.
signal panel_changed(panel: Dictionary)
## [member scene] and the bodies have been brought up to date for this frame.
signal updated

## The server's address. Changing it ends the connection, and forgets the login.
@export var url := "http://127.0.0.1:7700":
	set(address):
		_is_open = _is_open and address == url
		url = address
## The room to join, as a guest, when the node is ready. With none, call [method connect_to_server].
@export var first_room := ""
## The scene to spawn for each kind of body, by the kind's name. A kind with none is drawn as the
## game describes it. Make a scene's root a [VivariumBody], or it becomes the child of one.
@export var scenes: Dictionary[String, PackedScene] = {}
## A tile of 4 units has 16 pixels unless you change this.
@export_range(0.1, 256.0) var pixels_per_unit := 4.0
## How packets travel.
@export_enum("udp", "quic", "ws") var transport := "udp"
## How long to keep trying after a connection is lost.
@export_range(0.0, 3600.0, 1.0, "suffix:s") var reconnect_seconds := 60.0
## Your program's version, for a server with a [code]min_client_version[/code].
@export var version := ""

## The login token. Set it before [method connect_to_server] to connect as its holder.
var token: String:
	get:
		return _session.token()
	set(given):
		if _open():
			_session.set_token(given)
## Why the last call that failed did, as [code]code[/code] and [code]text[/code].
var error: Dictionary:
	get:
		return _session.error()
## The name that the server knows this user by.
var user_name := ""
## This player's number in the room, or 0.
var me := 0
## The room's kinds, commands and walls. It is empty without a seat.
var game := {}
## The room's players, scores, fields and result in this frame. It is empty without a seat.
var scene := {}
## The bodies in view, by their ids.
var bodies: Dictionary[int, VivariumBody] = {}

var _session := VivariumSession.new()
var _is_open := false
var _painter := VivariumPainter.new(_session)
var _calls: Dictionary[int, PendingCall] = {}
var _panel := {}


class PendingCall:
	signal answered(answer: Dictionary)


func _init() -> void:
	y_sort_enabled = true
	# A paused game must still answer the server.
	process_mode = Node.PROCESS_MODE_ALWAYS


func _ready() -> void:
	if first_room and not (connect_to_server() and join(first_room)):
		push_error(error.text)


func _process(_delta: float) -> void:
	for report: Dictionary in _session.poll():
		_tell(report)
	scene = _session.frame(pixels_per_unit)
	me = scene.get("me", 0)
	_show_bodies(scene.get("bodies", []))
	var panel: Dictionary = scene.panel if scene.get("panel") else {}
	if panel != _panel:
		_panel = panel
		panel_changed.emit(panel)
	updated.emit()


## Begins to log in and connect: to an account if there is a [param password], and otherwise as a
## guest. With no name, it is as the holder of [member token].
func connect_to_server(login := "", password := "") -> bool:
	return _open() and _session.start(login, password, version, transport, reconnect_seconds)


## Gives up the seat and the connection. It blocks for up to a second.
func close() -> void:
	_session.close()
	game = {}


## Asks for a seat, even before the client has connected. [signal joined] or [signal refused] follows.
func join(room: String, watch := false) -> bool:
	return _session.join(room, watch)


## Gives up the seat, and stays connected.
func leave() -> bool:
	return _session.leave()


## Asks for this velocity, in units a second.
func steer(velocity: Vector2) -> bool:
	return _session.send("steer", "", velocity)


## Moves a free camera.
func look(at: Vector2) -> bool:
	return _session.send("look", "", at)


## Takes an action. In a game of turns, it is for the turn that is open.
func act(action: String) -> bool:
	return _session.send("act", action, null)


## Sends one of the game's commands. Named arguments are a dictionary, and a point is a [Vector2].
func command(command_name: String, arguments: Variant = null) -> bool:
	return _session.send("command", command_name, arguments)


## Sends a command as it is typed, such as "buy apple 2", or as a panel's button holds it.
func command_line(line: String) -> bool:
	return _session.send("line", line, null)


## Sets or clears cells of a board.
func paint(cells: Array[Vector2i], alive := true) -> bool:
	return _session.send("paint" if alive else "erase", "", cells)


## For a host: gives one of the game's settings this value.
func change_setting(setting: String, value: int) -> bool:
	return _session.send("set", setting, value)


## Sends bytes whose meaning is the game's, in a game that declares no commands.
func send_bytes(bytes: PackedByteArray) -> bool:
	return _session.send("bytes", "", bytes)


## Sends a line of chat on "room", "world", "party" or "guild", or on "private" [param to] an account.
func say(text: String, channel := "room", to := "") -> bool:
	return _session.say(text, channel, to)


## Calls a route under /api/v1/, as in [code]await client.request("GET", "friends")[/code]. The
## answer has [code]ok[/code], and then the JSON as [code]body[/code] and as [code]bytes[/code], or
## else a [code]code[/code] and a [code]text[/code].
func request(method: String, path: String, body: Variant = null) -> Dictionary:
	var id := _session.request(method, path, body) if _open() else 0
	if id == 0:
		return error.merged({"ok": false})
	_calls[id] = PendingCall.new()
	return await _calls[id].answered


## A field of a player's seat, by a path such as "bag.0.count".
func seat_field(player: int, path: String, absent: Variant = null) -> Variant:
	return VivariumBody.follow(_player(player).get("fields"), path, absent)


## A field of the room.
func room_field(path: String, absent: Variant = null) -> Variant:
	return VivariumBody.follow(scene.get("fields"), path, absent)


## The name of a player who owns a body in view or is in the scores, or else "".
func name_of(player: int) -> String:
	return _player(player).get("name", "")


## The oldest body that this player owns, or null.
func own_body() -> VivariumBody:
	for body: VivariumBody in bodies.values():
		if body.is_mine:
			return body
	return null


## Whether a point is in a solid tile of the map, or outside it.
func is_wall(at: Vector2) -> bool:
	if not game.get("walls"):
		return false
	var tile := Vector2i((at / Vector2(game.walls.tile_width, game.walls.tile_height)).floor())
	var rows: Array = game.walls.rows
	return not Rect2i(0, 0, rows[0].length(), rows.size()).has_point(tile) or rows[tile.y][tile.x] == "#"


## The [code]round_trip[/code] and the [code]delay[/code] in seconds, and the [code]loss[/code].
func health() -> Dictionary:
	return _session.health()


func _player(id: int) -> Dictionary:
	for player: Dictionary in scene.get("players", []):
		if player.id == id:
			return player
	return {}


func _open() -> bool:
	if not _is_open:
		_is_open = _session.open(url)
		_painter = VivariumPainter.new(_session)
		for id: int in _calls.keys():
			_answer({"id": id, "ok": false, "code": "", "text": "the server's address has changed"})
	return _is_open


func _answer(answer: Dictionary) -> void:
	var pending := _calls[answer.id]
	_calls.erase(answer.id)
	pending.answered.emit(answer)


func _tell(report: Dictionary) -> void:
	if report.type in ["joined", "reloaded", "left", "seat_lost"]:
		# Each room has ids of its own, and a reload can change what a kind looks like.
		_show_bodies([])
		game = _session.game()
	match report.type:
		"answer":
			_answer(report)
			return
		"first_use":
			push_warning(report.sentence)
		"connected":
			user_name = report.name
			connected.emit()
		"queued":
			queued.emit(report.place)
		"joined":
			me = report.player
			joined.emit(report.room)
		"left", "seat_lost":
			left.emit(report.get("code", ""), report.get("text", ""))
		"refused":
			refused.emit(report.code, report.text)
		"reconnecting":
			reconnecting.emit(report.text)
		"resumed":
			resumed.emit()
		"reloaded":
			reloaded.emit()
		"closed":
			closed.emit(report.code, report.text)
		"event":
			game_event.emit(report.name, report.text)
		"input_refused":
			input_refused.emit(report.text)
		"chat":
			chat.emit(report.channel, report.name, report.text)
	news.emit(report)


func _show_bodies(states: Array) -> void:
	var gone := bodies.duplicate()
	for state: Dictionary in states:
		if gone.erase(state.id) and is_instance_valid(bodies[state.id]):
			bodies[state.id]._take(state)
		else:
			_spawn(state)
	for id: int in gone:
		bodies.erase(id)
		if is_instance_valid(gone[id]):
			body_exited.emit(gone[id])
			gone[id].queue_free()


func _spawn(state: Dictionary) -> void:
	var made: Node = scenes[state.kind].instantiate() if scenes.get(state.kind) else VivariumBody.new()
	var body := made as VivariumBody
	if not body:
		body = VivariumBody.new()
		body.draws_itself = false
		body.add_child(made)
	body.client = self
	body._take(state)
	bodies[state.id] = body
	add_child(body)
	body_entered.emit(body)
