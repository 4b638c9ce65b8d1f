; RUN: %{never} %{opt} %{opt-remarks} -passes=auspex-inline -S %s -o %t.ll 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=fast_caller --implicit-check-not=cold_caller
; RUN: FileCheck %s --check-prefix=IR --input-file %t.ll

target triple = "x86_64-unknown-linux-gnu"

; CHECK-DAG: 'fast' inlined into 'caller': stock decision kept (the callee is not optimised for size)
define i32 @fast(i32 %x) {
  ret i32 %x
}

; CHECK-DAG: 'cold' inlined into 'caller': stock decision kept (the callee is not optimised for size)
define i32 @cold(i32 %x) optsize cold {
  ret i32 %x
}

; CHECK-DAG: 'control' not inlined into 'caller': chosen by model
define i32 @control(i32 %x) optsize {
  ret i32 %x
}

define i32 @caller(i32 %x) minsize {
  %a = call i32 @fast(i32 %x)
  %b = call i32 @cold(i32 %a)
  %c = call i32 @control(i32 %b)
  ret i32 %c
}

; Callers that are not optimised for size are left to LLVM's own advisor.
; IR-LABEL: define i32 @fast_caller
; IR-NEXT: ret i32 %x
define i32 @fast_caller(i32 %x) {
  %a = call i32 @control(i32 %x)
  ret i32 %a
}

; IR-LABEL: define i32 @cold_caller
; IR-NEXT: ret i32 %x
define i32 @cold_caller(i32 %x) optsize cold {
  %a = call i32 @control(i32 %x)
  ret i32 %a
}
