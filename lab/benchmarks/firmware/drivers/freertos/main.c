// A timer takes samples, one task adds them up, another logs the sums, and a third checks it all.

#include "../check.h"
#include "FreeRTOS.h"
#include "event_groups.h"
#include "message_buffer.h"
#include "semphr.h"
#include "timers.h"

enum { SAMPLES = 20, PERIOD = 5, ADDED = 1, LOGGED = 2, LOW = 1, MIDDLE, HIGH };

static QueueHandle_t samples;
static MessageBufferHandle_t sums;
static SemaphoreHandle_t bus;
static EventGroupHandle_t progress;
static TaskHandle_t logger;
static unsigned last_sum, has_passed;

static void take_sample(TimerHandle_t timer) {
    static unsigned sample;
    sample++;
    CHECK(xQueueSendFromISR(samples, &sample, NULL));
    if (sample == SAMPLES)
        CHECK(xTimerStop(timer, 0));
}

static void add_up(void *unused) {
    unsigned sum = 0, sample;
    while (xQueueReceive(samples, &sample, 10 * PERIOD)) {
        sum += sample;
        CHECK(xMessageBufferSend(sums, &sum, sizeof sum, portMAX_DELAY) == sizeof sum);
    }
    xEventGroupSetBits(progress, ADDED);
    vTaskDelete(NULL);
}

static void log_sums(void *unused) {
    CHECK(xSemaphoreTake(bus, 0));
    vTaskDelay(2);
    // By now the supervisor waits for the bus, and lends its priority.
    CHECK(uxTaskPriorityGet(NULL) == HIGH && xSemaphoreGive(bus));
    CHECK(ulTaskNotifyTake(pdTRUE, portMAX_DELAY) == 1);
    for (int count = 0; count < SAMPLES; count++)
        CHECK(xMessageBufferReceive(sums, &last_sum, sizeof last_sum, portMAX_DELAY));
    xEventGroupSetBits(progress, LOGGED);
    vTaskSuspend(NULL);
}

static void supervise(void *unused) {
    TickType_t woken = xTaskGetTickCount();
    CHECK(xTaskDelayUntil(&woken, 1) && xSemaphoreTake(bus, 10) && xTaskGetTickCount() == 2);
    TimerHandle_t timer = xTimerCreate("sample", PERIOD, pdTRUE, NULL, take_sample);
    CHECK(timer && xTimerStart(timer, 0));
    vTaskSuspend(logger);
    vTaskDelay(8 * PERIOD);
    vTaskPrioritySet(logger, MIDDLE);
    vTaskResume(logger);
    xTaskNotifyGive(logger);
    CHECK(xEventGroupWaitBits(progress, ADDED | LOGGED, pdTRUE, pdTRUE, 1000) == (ADDED | LOGGED));
    CHECK(last_sum == SAMPLES * (SAMPLES + 1) / 2 && !xTimerIsTimerActive(timer));
    size_t spare = xPortGetFreeHeapSize();
    vQueueDelete(samples);
    has_passed = xPortGetFreeHeapSize() > spare;
    vTaskEndScheduler();
}

int main(void) {
    CHECK(samples = xQueueCreate(8, sizeof(unsigned)));
    CHECK(sums = xMessageBufferCreate(36));
    CHECK(bus = xSemaphoreCreateMutex());
    CHECK(progress = xEventGroupCreate());
    CHECK(xTaskCreate(log_sums, "log", configMINIMAL_STACK_SIZE, NULL, LOW, &logger) == pdPASS);
    CHECK(xTaskCreate(add_up, "add", configMINIMAL_STACK_SIZE, NULL, MIDDLE, NULL) == pdPASS);
    CHECK(xTaskCreate(supervise, "check", configMINIMAL_STACK_SIZE, NULL, HIGH, NULL) == pdPASS);
    vTaskStartScheduler();
    return !has_passed;
}
