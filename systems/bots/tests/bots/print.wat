;; Logs without end: fuel.
(component
  (core module $heap
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (import "vivarium:bot/host@1.0.0" (instance $host (export "log" (func (param "line" string)))))
  (core func $log (canon lower (func $host "log") (memory $memory)))
  (core module $bot
    (import "heap" "memory" (memory 1))
    (import "host" "log" (func $log (param i32 i32)))
    (data (i32.const 0) "again and again")
    (func $next-move (export "next-move") (param $text i32) (param $length i32) (result i32)
      (loop $again (call $log (i32.const 0) (i32.const 15)) (br $again))
      (unreachable)))
  (core instance $bot (instantiate $bot (with "heap" (instance $heap))
    (with "host" (instance
      (export "log" (func $log))))))
  (func $next-move (param "input" string) (result s32)
    (canon lift (core func $bot "next-move") (memory $memory) (realloc $realloc)))
  (instance $player (export "next-move" (func $next-move)))
  (export "vivarium:bot/text-player@1.0.0" (instance $player)))
