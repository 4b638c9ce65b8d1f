// A plugin for qemu that counts executed instructions, and writes the count to ./instructions.
// Debian has no qemu-plugin.h, so this declares the little that it needs of version 1 (qemu 6 to 8).

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct block;
struct instruction;
enum operation { ADD };

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct block *));
size_t qemu_plugin_tb_n_insns(const struct block *);
struct instruction *qemu_plugin_tb_get_insn(const struct block *, size_t index);
void qemu_plugin_register_vcpu_insn_exec_inline(struct instruction *, enum operation,
                                                void *counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *data);

int qemu_plugin_version = 1;
static uint64_t executed;

// Each instruction adds for itself, as qemu may leave a block early.
static void instrument(uint64_t id, struct block *block) {
    for (size_t index = 0; index < qemu_plugin_tb_n_insns(block); index++) {
        struct instruction *it = qemu_plugin_tb_get_insn(block, index);
        qemu_plugin_register_vcpu_insn_exec_inline(it, ADD, &executed, 1);
    }
}

static void report(uint64_t id, void *data) {
    FILE *file = fopen("instructions", "w");
    if (file) {
        fprintf(file, "%llu\n", (unsigned long long)executed);
        fclose(file);
    }
}

int qemu_plugin_install(uint64_t id, const void *info, int count, char **arguments) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
