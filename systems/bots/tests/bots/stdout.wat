;; Writes a line to standard output through WASI, and answers 0.
(component
  (core module $heap
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (import "wasi:io/error@0.2.0" (instance $errors (export "error" (type (sub resource)))))
  (alias export $errors "error" (type $error))
  (import "wasi:io/streams@0.2.0" (instance $streams
    (export "error" (type $same (eq $error)))
    (type $variant (variant (case "last-operation-failed" (own $same)) (case "closed")))
    (export "stream-error" (type $failure (eq $variant)))
    (export "output-stream" (type $stream (sub resource)))
    (export "[method]output-stream.blocking-write-and-flush"
      (func (param "self" (borrow $stream)) (param "contents" (list u8)) (result (result (error $failure)))))))
  (alias export $streams "output-stream" (type $stream))
  (import "wasi:cli/stdout@0.2.0" (instance $stdout
    (export "output-stream" (type $same (eq $stream)))
    (export "get-stdout" (func (result (own $same))))))
  (core func $stdout (canon lower (func $stdout "get-stdout")))
  (core func $write (canon lower (func $streams "[method]output-stream.blocking-write-and-flush") (memory $memory)))
  (core module $bot
    (import "heap" "memory" (memory 1))
    (import "host" "stdout" (func $stdout (result i32)))
    (import "host" "write" (func $write (param i32 i32 i32 i32)))
    (data (i32.const 0) "hello\n")
    (func $next-move (export "next-move") (param $text i32) (param $length i32) (result i32)
      (call $write (call $stdout) (i32.const 0) (i32.const 6) (i32.const 16))
      (i32.const 0)))
  (core instance $bot (instantiate $bot (with "heap" (instance $heap))
    (with "host" (instance
      (export "stdout" (func $stdout))
      (export "write" (func $write))))))
  (func $next-move (param "input" string) (result s32)
    (canon lift (core func $bot "next-move") (memory $memory) (realloc $realloc)))
  (instance $player (export "next-move" (func $next-move)))
  (export "vivarium:bot/text-player@1.0.0" (instance $player)))
