// Names no instruction set, so only the portable code is built.
