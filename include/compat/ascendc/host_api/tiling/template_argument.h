// The declaration of a kernel's template parameters, and of the combinations that may be built.
#pragma once

#include "belay/op/keys.h"
#include "graph/c_types.h"

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

// The driver counts the fields, and makes a type of each that is a belay_type_field.
using belay_value_field = belay::op::KeyField;
using belay_type_field = belay::op::KeyField;
#define ASCENDC_TPL_ARGS_DECL(type, ...) \
  [[maybe_unused]] static constexpr ::belay::op::KeyField belay_key_fields[] = {__VA_ARGS__}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
  belay_value_field {                          \
#name, bits, true, { {__VA_ARGS__}, true } \
  }
#define ASCENDC_TPL_BOOL_DECL(name, ...)      \
  belay_value_field {                         \
#name, 1, false, { {__VA_ARGS__}, false } \
  }
#define ASCENDC_TPL_DTYPE_DECL(name, ...)     \
  belay_value_field {                         \
#name, 8, false, { {__VA_ARGS__}, false } \
  }
#define ASCENDC_TPL_FORMAT_DECL(name, ...)    \
  belay_value_field {                         \
#name, 8, false, { {__VA_ARGS__}, false } \
  }
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) \
  belay_value_field {                           \
#name, 8, false, { {__VA_ARGS__}, false }   \
  }
#define ASCENDC_TPL_DATATYPE_DECL(name, ...)  \
  belay_type_field {                          \
#name, 8, false, { {__VA_ARGS__}, false } \
  }

#define GET_TPL_TILING_KEY(...) \
  ::belay::op::EncodeKey(belay_key_fields, sizeof belay_key_fields / sizeof *belay_key_fields, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#ifdef BELAY_VARIANT
#define BELAY_CHOOSE(name, ...) ::belay::op::ChooseField(belay_key_fields, TILING_KEY_VAR, name, __VA_ARGS__)
#define ASCENDC_TPL_SEL(...)                                                                       \
  [[maybe_unused]] static constexpr auto belay_key_choice = ::belay::op::ChooseAny({__VA_ARGS__}); \
  static_assert(belay_key_choice.fits, "the tiling function chose a key that ASCENDC_TPL_SEL does not list")
#define ASCENDC_TPL_ARGS_SEL(...) ::belay::op::ChooseAll({__VA_ARGS__})
#define ASCENDC_TPL_UINT_SEL(name, ...) BELAY_CHOOSE(#name, {{__VA_ARGS__}, true})
#define ASCENDC_TPL_BOOL_SEL(name, ...) BELAY_CHOOSE(#name, {{__VA_ARGS__}, false})
#define ASCENDC_TPL_DTYPE_SEL(name, ...) BELAY_CHOOSE(#name, {{__VA_ARGS__}, false})
#define ASCENDC_TPL_FORMAT_SEL(name, ...) BELAY_CHOOSE(#name, {{__VA_ARGS__}, false})
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) BELAY_CHOOSE(#name, {{__VA_ARGS__}, false})
using belay_kind_choice = belay::op::KeyChoice;
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) \
  belay_kind_choice(BELAY_CHOOSE(#name, {{__VA_ARGS__}, false}, true))
#define ASCENDC_TPL_KERNEL_TYPE_SEL(kind) \
  belay_kind_choice { true, kind }
// No run here is asked to be deterministic.
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) \
  ::belay::op::KeyChoice { ::belay::op::KeyValues({__VA_ARGS__}, false).IndexOf(0) != ::belay::op::kNoKey }
// This sizes the buffer for the tiling data, and belay's holds any.
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) \
  ::belay::op::KeyChoice {}
#else
#define ASCENDC_TPL_SEL(...)
#endif
