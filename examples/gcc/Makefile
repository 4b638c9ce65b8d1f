# The firmware of ../firmware as a GCC project, with newlib. Nothing here knows of Auspex.
#
#   make run
#   PATH="$(auspex toolchain arm-none-eabi-gcc):$PATH" make clean run

CROSS_COMPILE ?= arm-none-eabi-
BUILD ?= build
CC := $(CROSS_COMPILE)gcc
AR := $(CROSS_COMPILE)ar
VPATH := ../firmware

TARGET := -mcpu=cortex-m4 -mthumb --specs=nano.specs
CFLAGS := $(TARGET) -Os -g -Wall -Werror -ffunction-sections -fdata-sections -fno-tree-loop-distribute-patterns
LDFLAGS := $(TARGET) -nostartfiles -T ../firmware/mps2.ld -Wl,--gc-sections,-Map=$(BUILD)/firmware.map

$(BUILD)/firmware.elf: $(BUILD)/startup.o $(BUILD)/main.o $(BUILD)/libframes.a
	$(CC) $(LDFLAGS) $(filter %.o,$^) -L$(BUILD) -lframes -o $@

$(BUILD)/libframes.a: $(BUILD)/frames.o $(BUILD)/uart.o
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c firmware.h
	@mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -c $< -o $@

.PHONY: run clean
run: $(BUILD)/firmware.elf
	qemu-system-arm -machine mps2-an386 -display none -monitor none -serial stdio -no-reboot -kernel $<

clean:
	rm -rf $(BUILD)
