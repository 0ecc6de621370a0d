class_name VivariumPainter
extends RefCounted
## Paints parts of a game's pictures for [VivariumBody] and [VivariumMap]. You have no need of it.

# The picture, the opacity, three corners, and the part of the picture.
const _NUMBERS_A_SPRITE := 12

var _session: VivariumSession
var _textures: Dictionary[int, ImageTexture] = {}


func _init(session: VivariumSession) -> void:
	_session = session


## Call it from [method CanvasItem._draw].
func paint(canvas: CanvasItem, numbers: PackedFloat32Array) -> void:
	for start in range(0, numbers.size(), _NUMBERS_A_SPRITE):
		var sprite := numbers.slice(start, start + _NUMBERS_A_SPRITE)
		var corner := Vector2(sprite[2], sprite[3])
		var across := Vector2(sprite[4], sprite[5]) - corner
		var down := Vector2(sprite[6], sprite[7]) - corner
		var part := Rect2(sprite[8], sprite[9], sprite[10], sprite[11])
		var texture := _texture(int(sprite[0]))
		if texture:
			canvas.draw_set_transform_matrix(Transform2D(across, down, corner))
			canvas.draw_texture_rect_region(texture, Rect2(0, 0, 1, 1), part, Color(1, 1, 1, sprite[1]))
	canvas.draw_set_transform_matrix(Transform2D.IDENTITY)


func _texture(number: int) -> ImageTexture:
	if not _textures.has(number):
		var width := _session.picture_width(number)
		if width == 0:
			return null
		var pixels := _session.picture_pixels(number)
		@warning_ignore("integer_division")
		var height := pixels.size() / (4 * width)
		var image := Image.create_from_data(width, height, false, Image.FORMAT_RGBA8, pixels)
		_textures[number] = ImageTexture.create_from_image(image)
	return _textures[number]
