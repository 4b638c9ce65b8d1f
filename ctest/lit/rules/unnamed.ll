; Logs and replay know a function by its name.
; RUN: %{never} %{opt} %{opt-remarks} -passes=auspex-inline -disable-output %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-DAG: '' not inlined into 'caller'
define internal void @0(...) minsize {
  %list = alloca [32 x i8]
  call void @llvm.va_start(ptr %list)
  ret void
}

; It is not mistaken for the unnamed function above, which cannot be inlined.
; CHECK-DAG: '' inlined into 'caller': stock decision kept (unnamed function)
define internal i32 @1(i32 %x) minsize {
  ret i32 %x
}

; CHECK-DAG: 'control' not inlined into 'caller': chosen by model
define i32 @control(i32 %x) minsize {
  ret i32 %x
}

define i32 @caller(i32 %x) minsize {
  call void (...) @0()
  %a = call i32 @1(i32 %x)
  %b = call i32 @control(i32 %a)
  ret i32 %b
}
