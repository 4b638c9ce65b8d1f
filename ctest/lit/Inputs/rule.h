// For the tests of rules. Stock leaves a function that does WORK a call, unless it is the last use.
extern volatile int sink;
#define WORK sink = 1; sink = 2; sink = 3; sink = 4; sink = 5; sink = 6; sink = 7; sink = 8
#ifdef __cplusplus
extern "C"
#endif
void use(void *);
