#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(ScaledAdd, ASCENDC_TPL_UINT_DECL(kBuffers, ASCENDC_TPL_1_BW, ASCENDC_TPL_UI_LIST, 1, 2));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(kBuffers, ASCENDC_TPL_UI_LIST, 1, 2)));
