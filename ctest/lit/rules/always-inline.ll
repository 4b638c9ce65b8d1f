; Clang's pipeline has inlined these calls before it asks an advisor, but the named pass has not.
; RUN: %{never} %{opt} %{opt-remarks} -passes=auspex-inline -disable-output %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-DAG: 'forced' inlined into 'caller': stock decision kept (always_inline)
define i32 @forced(i32 %x) minsize alwaysinline {
  ret i32 %x
}

; CHECK-DAG: 'control' not inlined into 'caller': chosen by model
define i32 @control(i32 %x) minsize {
  ret i32 %x
}

define i32 @caller(i32 %x) minsize {
  %a = call i32 @forced(i32 %x)
  %b = call i32 @control(i32 %a)
  ret i32 %b
}
