// Under `auspex sweep`, hands the regions to the sweep's own recorder, and gives up the bitcode of
// their sources for training.

#include <dlfcn.h>
#include <stdlib.h>

// Older C libraries keep these in a library that the link may lack.
#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlerror

static void load_sweep(void) {
  const char *path = secure_getenv("AUSPEX_SWEEP_RECORDER");
  if (!path || !*path)
    return;
  void *library = dlopen ? dlopen(path, RTLD_NOW) : NULL;
  if (!library) {
    const char *cause = dlopen ? dlerror() : "link the program with -ldl";
    dprintf(STDERR_FILENO, "auspex: cannot load the sweep's recorder: %s\n", cause);
    _exit(1);
  }
  process.sweep = (Sweep){
      dlsym(library, "__auspex_region_begin"),
      dlsym(library, "__auspex_region_end"),
      dlsym(library, "__wrap___kmpc_dispatch_init_8"),
      dlsym(library, "__wrap___kmpc_dispatch_next_8"),
  };
}

// `name` tells one content from another, so a file that is there already is the same.
static void give_bitcode(const char *name, const char *bitcode, uint64_t bytes) {
  const char *folder = secure_getenv("AUSPEX_SWEEP_IR");
  if (!folder || !*folder || !bytes)
    return;
  char path[PATH_BYTES];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  if (!access(path, F_OK))
    return;
  Output out;
  open_output(&out, path);
  write_all(&out, bitcode, bytes);
  close_output(&out, path);
}
