// Joins a door's card reader to its control panel, over OSDP's secure channel.

#include "check.h"
#include "osdp.h"

static struct wire {
    uint8_t bytes[512];
    int length;
} wires[2];

static struct end {
    struct wire *in, *out;
} panel_end = {wires, wires + 1}, reader_end = {wires + 1, wires};

static osdp_t *panel, *reader;
static struct osdp_cmd last_command;
static struct osdp_event last_event;
static int64_t milliseconds;

int64_t osdp_millis_now(void) { return milliseconds; }

static int receive(void *end, uint8_t *to, int room) {
    struct wire *wire = ((struct end *)end)->in;
    int count = wire->length < room ? wire->length : room;
    memcpy(to, wire->bytes, count);
    memmove(wire->bytes, wire->bytes + count, wire->length -= count);
    return count;
}

static int send(void *end, uint8_t *from, int count) {
    struct wire *wire = ((struct end *)end)->out;
    CHECK(wire->length + count <= sizeof wire->bytes);
    memcpy(wire->bytes + wire->length, from, count);
    wire->length += count;
    return count;
}

static int on_command(void *unused, struct osdp_cmd *command) {
    last_command = *command;
    return 0;
}

static int on_event(void *unused, int device, struct osdp_event *event) {
    last_event = *event;
    return 0;
}

static void on_log(int level, const char *file, unsigned long line, const char *message) {
    CHECK(level > OSDP_LOG_ERROR);
}

static void wait_a_second(void) {
    for (int step = 0; step < 100; step++, milliseconds += 10) {
        osdp_cp_refresh(panel);
        osdp_pd_refresh(reader);
    }
}

static void connect(void) {
    static const struct osdp_pd_cap abilities[] = {
        {OSDP_PD_CAP_READER_LED_CONTROL, 1, 1},
        {OSDP_PD_CAP_READER_TEXT_OUTPUT, 1, 1},
        {-1},
    };
    static uint8_t key[16];
    static osdp_pd_info_t info = {
        .baud_rate = 115200, .address = 101, .id.serial_number = 0x1020304, .cap = abilities,
        .channel = {.data = &panel_end, .recv = receive, .send = send}, .scbk = key,
    };
    fill(key, sizeof key, 0);
    osdp_set_log_callback(on_log);
    CHECK(panel = osdp_cp_setup(1, from_outside(&info)));
    info.channel.data = &reader_end;
    CHECK(reader = osdp_pd_setup(from_outside(&info)));
    osdp_cp_set_event_callback(panel, on_event, NULL);
    osdp_pd_set_command_callback(reader, on_command, NULL);
    wait_a_second();
}

int main(void) {
    connect();
    uint8_t secure;
    struct osdp_pd_id id;
    osdp_get_sc_status_mask(panel, &secure);
    CHECK(secure == 1 && !osdp_cp_get_pd_id(panel, 0, &id) && id.serial_number == 0x1020304);

    static struct osdp_event card = {
        OSDP_EVENT_CARDREAD, .cardread = {.format = OSDP_CARD_FMT_RAW_WIEGAND, .length = 32}};
    fill(card.cardread.data, 4, 1);
    CHECK(!osdp_pd_submit_event(reader, from_outside(&card)));
    wait_a_second();
    CHECK(last_event.type == card.type && !memcmp(last_event.cardread.data, card.cardread.data, 4));

    static struct osdp_cmd greeting = {OSDP_CMD_TEXT, .text = {.control_code = 1, .length = 20}};
    fill(greeting.text.data, 20, 2);
    CHECK(!osdp_cp_submit_command(panel, 0, from_outside(&greeting)));
    wait_a_second();
    CHECK(last_command.id == greeting.id);
    CHECK(!memcmp(last_command.text.data, greeting.text.data, 20));

    osdp_cp_teardown(panel);
    osdp_pd_teardown(reader);
    return 0;
}
