/* The program that `auspex doctor --target` builds. It needs no library and no start-up code. */

struct queue {
  unsigned head, tail, lost;
  unsigned char bytes[64];
};

volatile unsigned port[4];
static struct queue input, output;

static int push(struct queue *queue, unsigned char byte) {
  if (queue->head - queue->tail == sizeof queue->bytes) return queue->lost++, 0;
  queue->bytes[queue->head++ & 63] = byte;
  return 1;
}

static int pop(struct queue *queue) {
  return queue->head == queue->tail ? -1 : queue->bytes[queue->tail++ & 63];
}

static void push_hex(unsigned value) {
  for (int shift = 28; shift >= 0; shift -= 4) push(&output, "0123456789abcdef"[value >> shift & 15]);
  push(&output, '\n');
}

static unsigned checksum(unsigned sum, int byte) {
  sum ^= (unsigned)byte;
  for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0xa001u : 0);
  return sum;
}

void _start(void) {
  for (unsigned sum = 0;;) {
    while (port[0] & 1) push(&input, (unsigned char)port[1]);
    for (int byte; (byte = pop(&input)) >= 0;) {
      if (byte == '?') push_hex(sum), push_hex(input.lost), push_hex(output.lost);
      sum = byte == '\n' ? checksum(0, (int)port[3]) : checksum(sum, byte);
    }
    for (int byte; port[0] & 2 && (byte = pop(&output)) >= 0;) port[2] = (unsigned)byte;
  }
}
