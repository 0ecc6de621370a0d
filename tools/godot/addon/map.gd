class_name VivariumMap
extends Node2D
## Draws the layers of the map of a [VivariumClient]'s room, with the server's own art.
##
## Put one before the client in the tree, and one with [member is_over] after it. It draws only the
## tiles that the camera can see.

# Animated tiles change no faster than this, and tiles are drawn this far past the screen's edge.
const _REDRAW_SECONDS := 0.1
const _MARGIN := 64.0

## The client whose room it shows.
@export var client: VivariumClient
## Whether it draws the layers that are over the bodies, such as roofs, and not those under them.
@export var is_over := false

var _area := Rect2()
var _age := 0.0
var _tiles := PackedFloat32Array()


func _process(delta: float) -> void:
	var seen := get_global_transform_with_canvas().affine_inverse() * get_viewport_rect()
	_age += delta
	if not client or _age < _REDRAW_SECONDS and _area.encloses(seen):
		return
	_age = 0.0
	if not _area.encloses(seen) or _area.get_area() > 2 * seen.grow(_MARGIN).get_area():
		var wide := seen.grow(_MARGIN)
		_area = Rect2(wide.position.floor(), wide.size.ceil())
	var tiles := client._session.tiles(_area, client.pixels_per_unit, is_over)
	if tiles != _tiles:
		_tiles = tiles
		queue_redraw()


func _draw() -> void:
	if client:
		client._painter.paint(self, _tiles)
