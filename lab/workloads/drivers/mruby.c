// mruby ROOT SCRIPT
#include "common.h"
#include <mruby.h>
#include <mruby/compile.h>

// mruby's own build compiles its Ruby library ahead of time. `main` loads the source instead.
void mrb_init_mrblib(mrb_state *mrb) {}
void mrb_init_mrbgems(mrb_state *mrb) {}

static mrb_value show(mrb_state *mrb, mrb_value self) {
    const char *text;
    mrb_get_args(mrb, "z", &text);
    puts(text);
    return mrb_nil_value();
}

static void load(mrb_state *mrb, const char *path) {
    mrb_load_string(mrb, read_file(path, NULL));
    if (mrb->exc) mrb_print_error(mrb), exit(1);
}

int main(int argc, char **argv) {
    const char *library[] = {"10error", "array",   "compar", "enum",   "hash",
                             "kernel",  "numeric", "range",  "string", "symbol"};
    mrb_state *mrb = mrb_open();
    mrb_define_method(mrb, mrb->kernel_module, "show", show, MRB_ARGS_REQ(1));
    for (size_t i = 0; i < COUNT(library); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/mrblib/%s.rb", argv[1], library[i]);
        load(mrb, path);
    }
    load(mrb, argv[2]);
    mrb_close(mrb);
}
