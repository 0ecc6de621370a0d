;; Answers with a random number from each source: ours and WASI's.
(component
  (core module $heap
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (import "vivarium:bot/host@1.0.0" (instance $host (export "random" (func (param "below" u32) (result u32)))))
  (import "wasi:random/random@0.2.0" (instance $wasi
    (export "get-random-u64" (func (result u64)))
    (export "get-random-bytes" (func (param "len" u64) (result (list u8))))))
  (core func $random (canon lower (func $host "random")))
  (core func $wasi (canon lower (func $wasi "get-random-u64")))
  (core func $bytes (canon lower (func $wasi "get-random-bytes") (memory $memory) (realloc $realloc)))
  (core module $bot
    (import "heap" "memory" (memory 1))
    (import "host" "random" (func $random (param i32) (result i32)))
    (import "host" "wasi" (func $wasi (result i64)))
    (import "host" "bytes" (func $bytes (param i64 i32)))
    (func $next-move (export "next-move") (param $text i32) (param $length i32) (result i32)
      (call $bytes (i64.const 1) (i32.const 0))
      (i32.xor (call $random (i32.const 4)) (i32.wrap_i64 (call $wasi)))
      (i32.xor (i32.load8_u (i32.load (i32.const 0))))
      (i32.and (i32.const 3))))
  (core instance $bot (instantiate $bot (with "heap" (instance $heap))
    (with "host" (instance
      (export "random" (func $random))
      (export "wasi" (func $wasi))
      (export "bytes" (func $bytes))))))
  (func $next-move (param "input" string) (result s32)
    (canon lift (core func $bot "next-move") (memory $memory) (realloc $realloc)))
  (instance $player (export "next-move" (func $next-move)))
  (export "vivarium:bot/text-player@1.0.0" (instance $player)))
