;; Sleeps for a year through WASI, and answers 0. No real time passes, so this is no fault.
(component
  (core module $heap
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (import "wasi:io/poll@0.2.0" (instance $poll
    (export "pollable" (type $pollable (sub resource)))
    (export "[method]pollable.block" (func (param "self" (borrow $pollable))))))
  (alias export $poll "pollable" (type $pollable))
  (import "wasi:clocks/monotonic-clock@0.2.0" (instance $clock
    (export "pollable" (type $same (eq $pollable)))
    (export "subscribe-duration" (func (param "when" u64) (result (own $same))))))
  (core func $sleep (canon lower (func $clock "subscribe-duration")))
  (core func $block (canon lower (func $poll "[method]pollable.block")))
  (core module $bot
    (import "heap" "memory" (memory 1))
    (import "host" "sleep" (func $sleep (param i64) (result i32)))
    (import "host" "block" (func $block (param i32)))
    (func $next-move (export "next-move") (param $text i32) (param $length i32) (result i32)
      (call $block (call $sleep (i64.const 31_536_000_000_000_000)))
      (i32.const 0)))
  (core instance $bot (instantiate $bot (with "heap" (instance $heap))
    (with "host" (instance
      (export "sleep" (func $sleep))
      (export "block" (func $block))))))
  (func $next-move (param "input" string) (result s32)
    (canon lift (core func $bot "next-move") (memory $memory) (realloc $realloc)))
  (instance $player (export "next-move" (func $next-move)))
  (export "vivarium:bot/text-player@1.0.0" (instance $player)))
