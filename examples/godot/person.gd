extends VivariumBody
## A hero or one of the townsfolk: the game's own sprite, with a name over it.


func _process(_delta: float) -> void:
	$Name.text = client.name_of(player) if player else field("title", "")
