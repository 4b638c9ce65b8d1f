#pragma once

// Only a program that `auspex sweep` builds has the recorder. Any other makes each call once.
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak)) int __auspex_region_wants_more(void);

#define UNTIL_TIMED(call) \
  do {                    \
    call;                 \
  } while (__auspex_region_wants_more && __auspex_region_wants_more())
