/* The emulator loads every section in place. FLASH_START comes from the command line. */
ENTRY(_start)
PHDRS { flash PT_LOAD; ram PT_LOAD; tls PT_TLS; }
SECTIONS {
  . = FLASH_START;
  .vectors : { KEEP(*(.vectors)) } :flash
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.*) }
  .eh_frame : { __eh_frame_start = .; KEEP(*(.eh_frame)) }
  .eh_frame_end : { LONG(0) }
  .gcc_except_table : { *(.gcc_except_table*) }
  .ARM.extab : { *(.ARM.extab*) }
  .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; }
  .init_array : {
    __init_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array))
    __init_array_end = .;
  }
  .fini_array : {
    __fini_array_start = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array))
    __fini_array_end = .;
  }

  . = 0x21000000;
  .data : { *(.data .data.* .got .got.*) __global_pointer$ = . + 0x800; *(.sdata .sdata.*) } :ram
  .tdata : ALIGN(8) { __tls_base = .; *(.tdata .tdata.*) } :ram :tls
  .tbss : { *(.tbss .tbss.*) } :ram :tls
  __arm32_tls_tcb_offset = 8;
  /* The one thread uses .tbss in place, but a linker gives it no room. */
  .bss : { . += SIZEOF(.tbss) + 8; *(.sbss .sbss.* .bss .bss.* COMMON) } :ram
  .heap (NOLOAD) : ALIGN(16) { __heap_start = .; . += 0xc00000; __heap_end = .; } :ram
  .stack (NOLOAD) : { __stack_limit = .; . += 0x100000; __stack = .; } :ram
}
