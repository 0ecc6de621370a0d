extends SceneTree
## Plays the demo as a person would: it picks a class, walks, chats and opens the bag.

var main: Node


func _initialize() -> void:
	main = load("res://main.tscn").instantiate()
	root.add_child(main)
	var client: VivariumClient = main.get_node("Client")
	await client.panel_changed
	await _press(client.scene.panel.buttons[0].label)
	while not client.own_body() or client.scene.panel:
		await client.updated
	var start := client.own_body().place
	# A hero starts at a random spot. Going aslant, it slides along whatever is in its way.
	Input.action_press("ui_right")
	Input.action_press("ui_up")
	while client.own_body().place.distance_to(start) < 2:
		await client.updated
	Input.action_release("ui_right")
	Input.action_release("ui_up")
	main.get_node("%Chat").text_submitted.emit("Hello from Godot")
	await client.chat
	await _press("Bag")
	while not client.scene.panel or client.scene.panel.rows.is_empty() or not main.get_node("Ground")._tiles:
		await client.updated
	for frame in 3:
		await RenderingServer.frame_post_draw
	root.get_texture().get_image().save_png(OS.get_environment("PICTURE"))
	print("played")
	quit()


func _press(label: String) -> void:
	await process_frame
	for button: Button in main.find_children("*", "Button", true, false):
		if button.text == label:
			button.pressed.emit()
			return
	push_error("there is no button %s" % label)
	quit(1)
