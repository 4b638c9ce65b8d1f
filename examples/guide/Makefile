# The project that the guides work on.

BUILD = out
include ../make/auspex.mk

CC = clang
CFLAGS = -Oz

$(BUILD)/app: $(BUILD)/a.o $(BUILD)/b.o
	$(CC) $^ -o $@

$(BUILD)/%.o: %.c $(auspex_stamp)
	$(CC) $(CFLAGS) $(auspex_cflags) -c $< -o $@

.PHONY: check
check: $(BUILD)/app
	test "$$($< 12 7)" = "84 19"
