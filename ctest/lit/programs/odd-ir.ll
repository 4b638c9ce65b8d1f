; Valid IR that clang does not write, but other front ends and passes may.
; RUN: for model in always never random; do \
; RUN:   AUSPEX_MODELS=%{models}/$model %{opt} %{opt-remarks} -passes=auspex-inline -verify-each \
; RUN:     -disable-output %s 2>&1 | FileCheck %s || exit; done

target triple = "x86_64-unknown-linux-gnu"

@table = global [2 x ptr] [ptr @table, ptr blockaddress(@addressed, %target)]
@other_name = alias void (ptr), ptr @unreachable_cycles

; CHECK-DAG: 'unreachable_cycles' {{.*}} 'caller': chosen by model
define void @unreachable_cycles(ptr %p) minsize {
  ret void
dead:
  %offset = getelementptr i8, ptr %offset, i64 1
  %sum = add i32 %sum, 1
  store i32 %sum, ptr %offset
  call void @unreachable_sink(ptr %offset)
  br label %dead
}

define void @unreachable_sink(ptr %p) minsize {
  unreachable
}

define void @demand_in_cycle() minsize {
  ret void
dead:
  %offset = getelementptr i8, ptr %offset, i64 1
  %value = load i32, ptr %offset
  call void asm sideeffect "", "i,i"(i32 %value, ptr @table)
  br label %dead
}

define void @addressed() minsize {
  br label %target
target:
  ret void
}

; CHECK-DAG: 'exotic' {{.*}} 'caller': {{chosen by model|.*could add a branch}}
define i256 @exotic(i256 %wide, <2 x ptr> %pointers, {} %empty) minsize {
  %scalable = alloca <vscale x 4 x i32>
  %nothing = alloca [0 x i8]
  %quotient = udiv i256 1, %wide
  %offsets = getelementptr i8, <2 x ptr> %pointers, i64 1
  switch i256 %quotient, label %done [i256 -1, label %done]
done:
  ret i256 %quotient
}

define void @huge_frame() minsize {
  %a = alloca [9000000000000000000 x i8]
  %b = alloca [9000000000000000000 x i8]
  %c = alloca [9000000000000000000 x i8]
  ret void
}

; CHECK-DAG: '{{.*}}not utf-8' {{.*}} 'caller': {{chosen by model|.*could add a branch}}
define void @"\FF not utf-8"(i1 %flag) minsize {
  br i1 %flag, label %done, label %done
done:
  ret void
}

define void @caller() minsize {
  call void @unreachable_cycles(ptr null)
  call void @unreachable_cycles()
  call i32 @unreachable_cycles(i32 1, i32 2)
  call void @other_name(ptr @caller)
  call void @addressed()
  call i256 @exotic(i256 0, <2 x ptr> poison, {} zeroinitializer)
  call void @huge_frame()
  call void @"\FF not utf-8"(i1 undef) ["deopt"(i32 1)]
  call void @"\FF not utf-8"(i1 poison)
  ret void
}
