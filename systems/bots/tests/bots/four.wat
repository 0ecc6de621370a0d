;; Answers 4: bad_move.
(component
  (core module $heap
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (core module $bot
    (import "heap" "memory" (memory 1))
    (func $next-move (export "next-move") (param $text i32) (param $length i32) (result i32)
      (i32.const 4)))
  (core instance $bot (instantiate $bot (with "heap" (instance $heap))))
  (func $next-move (param "input" string) (result s32)
    (canon lift (core func $bot "next-move") (memory $memory) (realloc $realloc)))
  (instance $player (export "next-move" (func $next-move)))
  (export "vivarium:bot/text-player@1.0.0" (instance $player)))
