class_name VivariumBody
extends Node2D
## A thing in a room's world, which a [VivariumClient] spawns, moves and frees.
##
## Extend it as the root of a scene in [member VivariumClient.scenes]. Its members are set before
## [method Node._ready] is called.

## A field has a new value, or with null has gone.
signal field_changed(field_name: String, value: Variant)

## Whether it draws the game's own sprite for it, or else its plain shape.
@export var draws_itself := true

## The client that it belongs to.
var client: VivariumClient
## No other body of the room has this number.
var id := 0
## Its kind's name.
var kind := ""
## The number of the player who owns it, or 0.
var player := 0
## Whether this client's player owns it.
var is_mine := false
## Its centre, in units.
var place := Vector2.ZERO
## In units a second.
var velocity := Vector2.ZERO
## A disc's radius, or half a square's side, in units.
var size := 0.0
## The id of another body, such as a snake's next segment, or 0.
var link := 0
## Its fields by name. One that is secret from this player is absent.
var fields := {}
## The game's own bytes.
var data := PackedByteArray()
## For a bitmap: the column, the row and the colour number of each lit cell.
var cells := []

var _sprite := PackedFloat32Array()


## The part of a value at a path such as "bag.0.count".
static func follow(value: Variant, path: String, absent: Variant = null) -> Variant:
	for step in path.split("."):
		if value is Dictionary:
			value = value.get(step)
		elif value is Array and step.is_valid_int() and int(step) >= 0 and int(step) < value.size():
			value = value[int(step)]
		else:
			return absent
	return absent if value == null else value


## One of its fields, by a path such as "health.now".
func field(path: String, absent: Variant = null) -> Variant:
	return follow(fields, path, absent)


func _take(state: Dictionary) -> void:
	var lit: Array = state.cells if state.cells else []
	if state.sprite != _sprite or state.size != size or lit != cells:
		queue_redraw()
	id = state.id
	kind = state.kind
	player = state.owner if state.owner else 0
	is_mine = player != 0 and player == client.me
	place = Vector2(state.x, state.y)
	position = place * client.pixels_per_unit
	velocity = Vector2(state.vx, state.vy)
	size = state.size
	link = state.link if state.link else 0
	data = PackedByteArray(state.data)
	cells = lit
	_sprite = state.sprite
	var before := fields
	fields = state.fields
	if before != fields:
		for key: String in before.merged(fields):
			if [before.get(key)] != [fields.get(key)]:
				field_changed.emit(key, fields.get(key))


func _draw() -> void:
	if not draws_itself or not client:
		return
	if _sprite:
		client._painter.paint(self, _sprite)
		return
	for style: Dictionary in client.game.get("kinds", []):
		if style.name == kind:
			_draw_shape(style.shape, Color.from_rgba8(style.colour[0], style.colour[1], style.colour[2]))


func _draw_shape(shape: String, colour: Color) -> void:
	var half := size * client.pixels_per_unit
	if shape == "disc":
		draw_circle(Vector2.ZERO, half, colour)
	elif shape == "square":
		draw_rect(Rect2(-half, -half, 2 * half, 2 * half), colour)
	for cell: Array in cells:
		var side: float = client.game.cell * client.pixels_per_unit
		draw_rect(Rect2(Vector2(cell[0], cell[1]) * side - position, Vector2(side, side)), colour)
