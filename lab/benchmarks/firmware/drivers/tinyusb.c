// A serial port and a disk, with the descriptors of TinyUSB's example. The controller is a mock,
// through which `main` plays the host.

#include "check.h"
#include "device/dcd.h"
#include "tusb.h"

enum { SERIAL = 2, DISK = 3, IN = TUSB_DIR_IN_MASK, BLOCK = 512, BLOCKS = 4 };

static volatile struct endpoint {
    uint8_t *buffer;
    uint16_t size;
    bool is_open, is_busy, is_stalled;
} endpoints[4][2];
static volatile uint8_t address, has_interrupts;
static uint8_t disk[BLOCKS][BLOCK], sent[BLOCK], received[BLOCK];

static volatile struct endpoint *endpoint(uint8_t at) { return &endpoints[at & 3][at >> 7]; }

void dcd_init(uint8_t port) { address = 0; }
void dcd_int_enable(uint8_t port) { has_interrupts = true; }
void dcd_int_disable(uint8_t port) { has_interrupts = false; }
void dcd_edpt_close_all(uint8_t port) { endpoint(SERIAL)->is_open = false; }
void dcd_edpt_stall(uint8_t port, uint8_t at) { endpoint(at)->is_stalled = true; }
void dcd_edpt_clear_stall(uint8_t port, uint8_t at) { endpoint(at)->is_stalled = false; }

bool dcd_edpt_open(uint8_t port, const tusb_desc_endpoint_t *descriptor) {
    endpoint(descriptor->bEndpointAddress)->is_open = true;
    return endpoint(descriptor->bEndpointAddress)->is_open;
}

bool dcd_edpt_xfer(uint8_t port, uint8_t at, uint8_t *buffer, uint16_t size) {
    endpoint(at)->buffer = buffer;
    endpoint(at)->size = size;
    endpoint(at)->is_busy = true;
    return endpoint(at)->is_busy;
}

void dcd_set_address(uint8_t port, uint8_t given) {
    address = given;
    dcd_edpt_xfer(port, IN, NULL, 0);
}

void tud_msc_inquiry_cb(uint8_t unit, uint8_t vendor[8], uint8_t product[16], uint8_t version[4]) {
    memcpy(vendor, "Auspex", 6);
}

bool tud_msc_test_unit_ready_cb(uint8_t unit) { return address; }

void tud_msc_capacity_cb(uint8_t unit, uint32_t *blocks, uint16_t *size) {
    *blocks = BLOCKS, *size = BLOCK;
}

int32_t tud_msc_read10_cb(uint8_t unit, uint32_t block, uint32_t at, void *to, uint32_t size) {
    if (block >= BLOCKS)
        return -1;
    memcpy(to, &disk[block][at], size);
    return size;
}

int32_t tud_msc_write10_cb(uint8_t unit, uint32_t block, uint32_t at, uint8_t *from,
                           uint32_t size) {
    if (block >= BLOCKS)
        return -1;
    memcpy(&disk[block][at], from, size);
    return size;
}

int32_t tud_msc_scsi_cb(uint8_t unit, const uint8_t command[16], void *buffer, uint16_t size) {
    tud_msc_set_sense(unit, SCSI_SENSE_ILLEGAL_REQUEST, 0x20, 0);
    return -1;
}

void tud_cdc_rx_cb(uint8_t port) {
    char echo[64];
    tud_cdc_write(echo, tud_cdc_read(echo, sizeof echo));
    tud_cdc_write_flush();
}

static unsigned transfer(uint8_t at, void *data, unsigned size) {
    CHECK(endpoint(at)->is_busy);
    endpoint(at)->is_busy = false;
    size = tu_min32(size, endpoint(at)->size);
    void *buffer = endpoint(at)->buffer;
    if (size)
        memcpy(at & IN ? data : buffer, at & IN ? buffer : data, size);
    dcd_event_xfer_complete(0, at, size, XFER_RESULT_SUCCESS, true);
    tud_task();
    return size;
}

// Gives the length of the data, or -1 for a stall.
static int control(uint8_t type, uint8_t request, uint16_t value, uint16_t size, uint8_t *data) {
    tusb_control_request_t setup = {
        .bmRequestType = type, .bRequest = request, .wValue = value, .wLength = size};
    endpoint(0)->is_stalled = false;
    dcd_event_setup_received(0, from_outside(&setup), true);
    tud_task();
    if (endpoint(0)->is_stalled)
        return -1;
    int done = 0;
    while (size && endpoint(type & IN)->is_busy)
        done += transfer(type & IN, data + done, size - done);
    transfer(~type & IN, NULL, 0);
    return done;
}

static int scsi(uint8_t operation, uint8_t direction, void *data, unsigned size) {
    enum { TAG = 7, FIRST_BLOCK = 5, BLOCK_COUNT = 8 };
    msc_cbw_t command = {
        .signature = MSC_CBW_SIGNATURE, .tag = TAG, .total_bytes = size, .dir = direction,
        .cmd_len = 10, .command = {operation, [FIRST_BLOCK] = 2, [BLOCK_COUNT] = 1}};
    msc_csw_t status;
    transfer(DISK, &command, sizeof command);
    if (size)
        CHECK(transfer(DISK | direction, data, size) == size);
    CHECK(transfer(DISK | IN, &status, sizeof status) == sizeof status && status.tag == TAG);
    return status.status;
}

int main(void) {
    enum { TO_CLASS = 0x21 };
    CHECK(tusb_init());
    dcd_event_bus_reset(0, TUSB_SPEED_FULL, true);
    CHECK(control(IN, TUSB_REQ_GET_DESCRIPTOR, TUSB_DESC_DEVICE << 8, 64, received) == 18);
    CHECK(control(0, TUSB_REQ_SET_ADDRESS, 5, 0, NULL) == 0 && address == 5);
    CHECK(control(IN, TUSB_REQ_GET_DESCRIPTOR, TUSB_DESC_CONFIGURATION << 8, 255, received) == 98);
    CHECK(control(IN, TUSB_REQ_GET_DESCRIPTOR, TUSB_DESC_STRING << 8 | 1, 255, received) == 16);
    CHECK(control(IN, TUSB_REQ_GET_DESCRIPTOR, TUSB_DESC_BOS << 8, 255, received) == -1);
    CHECK(control(0, TUSB_REQ_SET_CONFIGURATION, 1, 0, NULL) == 0 && tud_mounted());

    fill(sent, BLOCK, 0);
    CHECK(control(TO_CLASS, CDC_REQUEST_SET_LINE_CODING, 0, 7, sent) == 7);
    CHECK(control(TO_CLASS, CDC_REQUEST_SET_CONTROL_LINE_STATE, 3, 0, NULL) == 0);
    CHECK(tud_cdc_connected());
    for (int size = 10; size < 60; size += 7) {
        transfer(SERIAL, sent + size, size);
        CHECK(transfer(SERIAL | IN, received, 64) == size && !memcmp(sent + size, received, size));
    }

    CHECK(!scsi(SCSI_CMD_INQUIRY, IN, received, 36) && received[8] == 'A');
    CHECK(!scsi(SCSI_CMD_READ_CAPACITY_10, IN, received, 8) && received[3] == BLOCKS - 1);
    CHECK(!scsi(SCSI_CMD_WRITE_10, 0, sent, BLOCK) && !scsi(SCSI_CMD_READ_10, IN, received, BLOCK));
    CHECK(!memcmp(sent, received, BLOCK) && scsi(0xff, 0, NULL, 0) == MSC_CSW_STATUS_FAILED);

    dcd_event_bus_signal(0, DCD_EVENT_UNPLUGGED, true);
    tud_task();
    return tud_mounted();
}
