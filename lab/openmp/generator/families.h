// The shapes of loop that the generator knows.
#pragma once

// Writes a kernel of a random family into `kernel`, and returns the family's name.
const char *write_random_family(void);
