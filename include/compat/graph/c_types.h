#pragma once

#include "belay/tiling/codes.h"

#define BELAY_CODE(name, code) C_DT_##name = code,
typedef enum { BELAY_DATA_TYPES(BELAY_CODE) } C_DataType;
#undef BELAY_CODE
#define BELAY_CODE(name, code) C_FORMAT_##name = code,
typedef enum { BELAY_FORMATS(BELAY_CODE) } C_Format;
#undef BELAY_CODE
