# The suites that test the release build. `make test` runs two at a time, because Ray's mostly
# waits, and each of the others leaves a core idle at times. Each prints its output when it ends.

.PHONY: all ray lit safety install docs
# The builds inside the tests are no part of this one.
unexport MAKEFLAGS MFLAGS MAKELEVEL

all: ray lit safety install docs

ray lit install docs:
	./$@.sh

safety:
	./safety.sh slice
