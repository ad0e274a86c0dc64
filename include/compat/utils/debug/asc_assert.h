#pragma once

#include <cassert>

#include "belay/isa/core.h"

// A condition may be followed by a format and its arguments.
#undef assert
#if defined(NDEBUG) || (defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0)
#define ascendc_assert(...) static_cast<void>(0)
#else
#define ascendc_assert(condition, ...) \
  (static_cast<bool>(condition) ? static_cast<void>(0) : ::belay::FailAssertionWith(#condition, ##__VA_ARGS__))
#endif
#define assert(...) ascendc_assert(__VA_ARGS__)
#ifndef ASSERT
#define ASSERT(...) ascendc_assert((__VA_ARGS__))
#endif
// The second argument only logs.
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
