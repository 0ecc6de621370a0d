extends SceneTree
## Goes through the behaviours that tests/clients.rs lists.

var client := VivariumClient.new()
var frames := 0


func _initialize() -> void:
	var marker := Marker2D.new()
	var comet_scene := PackedScene.new()
	comet_scene.pack(marker)
	marker.free()
	client.scenes[LabGame.KIND_COMET] = comet_scene
	client.url = OS.get_cmdline_user_args()[0]
	root.add_child(client)
	await _enter()
	await _play()
	await _last()
	client.close()
	quit()


func _ok(behaviour: String, holds: bool) -> void:
	print("%s %s" % ["ok" if holds else "not ok", behaviour])
	if not holds:
		quit(1)


func _until(is_done: Callable) -> void:
	while not is_done.call():
		await client.updated


func _enter() -> void:
	var answer := await client.request("POST", "accounts", {"name": "ada", "password": "correct horse"})
	_ok("service", answer.ok and answer.body.token is String)
	answer = await client.request("GET", "me")
	_ok("denial", not answer.ok and answer.code == "unauthenticated")
	client.connect_to_server("ada", "correct horse")
	_ok("queue", await client.queued == 1)
	await client.connected
	answer = await client.request("GET", "me")
	_ok("login", client.user_name == "ada" and answer.body.id is int)
	client.join("nowhere")
	_ok("refusal", (await client.refused)[0] == "no_such_room")
	client.join("lab")
	await _until(func() -> bool: return client.bodies.size() == 2)
	var has_scene := client.bodies.values().any(
		func(body: VivariumBody) -> bool: return body.kind == "comet" and body.get_child(0) is Marker2D
	)
	_ok("room", client.own_body().kind == LabGame.KIND_HERO and has_scene)
	await _until(func() -> bool: return not client._session.tiles(Rect2(0, 0, 64, 64), 4, false).is_empty())
	await _until(func() -> bool: return not client.own_body()._sprite.is_empty())
	_ok("map", client.is_wall(Vector2(1, 1)) and not client.is_wall(client.own_body().place))


func _play() -> void:
	var hero := client.own_body()
	await _until(func() -> bool: return LabGame.my_gold(client) == 5 and LabGame.my_secret(client) == 42)
	_ok("fields", LabGame.body_health_now(hero) == 7 and LabGame.room_weather(client) == "rain")
	LabGame.command_mark(client, Vector2(1.5, 2))
	var change: Array = await hero.field_changed
	LabGame.command_plan(client, [{"at": Vector2(3, 4.5), "note": null}], true)
	await _until(func() -> bool: return LabGame.body_mark(hero) == Vector2(3, 4.5))
	var is_refused: bool = not LabGame.command_buy(client, "apple", 99) and "amount" in client.error.text
	_ok("commands", change == ["mark", Vector2(1.5, 2)] and is_refused and LabGame.command_rest(client))
	var panels := []
	client.panel_changed.connect(panels.append)
	LabGame.command_buy(client, "apple", 2)
	var event: Array = await client.game_event
	client.command_line("buy apple 9")
	_ok("events", event == ["bought", "apple"] and await client.input_refused == "too dear")
	await _until(func() -> bool: return panels and client.scene.players[0].points == 2)
	client.command_line(panels[0].buttons[0].command)
	await _until(func() -> bool: return LabGame.my_gold(client) == 2)
	_ok("notices", LabGame.my_bag_length(client) == 1 and LabGame.my_bag_item(client, 0) == "pear")


func _last() -> void:
	var hero := client.own_body()
	while hero.place.x == 66:
		frames += 1
		client.steer(Vector2(19 + frames % 2, 0))
		await client.updated
	_ok("prediction", hero.position == hero.place * client.pixels_per_unit)
	var comet: VivariumBody = client.bodies[client.bodies.keys().min()]
	await _until(func() -> bool: return fmod(comet.place.x, 1) != 0)
	_ok("smoothing", comet.kind == "comet")
	client.say("héllo", "world")
	_ok("chat", await client.chat == ["world", "ada", "héllo"])
	await client.reconnecting
	await client.resumed
	LabGame.command_buy(client, "pear", 1)
	await _until(func() -> bool: return LabGame.my_gold(client) == 1)
	_ok("reconnection", client.own_body() == hero)
