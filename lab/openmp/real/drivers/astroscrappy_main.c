// Astro-SCRAPPY's image filters, on square frames.
#include "imutils.h"
#include "medutils.h"
#include "repeat.h"

static void filter_frame(int side) {
  size_t pixels = (size_t)side * side;
  float *frame = malloc(pixels * sizeof *frame);
  float *doubled = malloc(4 * pixels * sizeof *doubled);
  float *filtered = malloc(pixels * sizeof *filtered);
  uint8_t *hits = malloc(pixels), *grown = malloc(pixels);
  for (size_t i = 0; i < pixels; i++) {
    frame[i] = 100 + rand() % 50;
    hits[i] = rand() % 100 == 0;
  }
  float blur[7 * 7];
  for (int i = 0; i < 7 * 7; i++) blur[i] = 1.f / (7 * 7);

  UNTIL_TIMED(PySubsample(frame, doubled, side, side));
  UNTIL_TIMED(PyRebin(doubled, filtered, side, side));
  UNTIL_TIMED(PyLaplaceConvolve(frame, filtered, side, side));
  UNTIL_TIMED(PyDilate3(hits, grown, side, side));
  // These take far longer for each pixel.
  if (side <= 256) {
    UNTIL_TIMED(PyConvolve(frame, blur, filtered, side, side, 7, 7));
    UNTIL_TIMED(PySepMedFilt3(frame, filtered, side, side));
  }

  free(frame);
  free(doubled);
  free(filtered);
  free(hits);
  free(grown);
}

int main(void) {
  static const int sides[] = {6, 10, 16, 24, 40, 64, 128, 256, 512, 1024};
  for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) filter_frame(sides[i]);
}
