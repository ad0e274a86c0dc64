#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct TallyTiling {
  int32_t attributes;
};

ASCENDC_TPL_ARGS_DECL(Tally, ASCENDC_TPL_DTYPE_DECL(kType, 10, 20), ASCENDC_TPL_FORMAT_DECL(kFormat, 15, 25),
                      ASCENDC_TPL_BOOL_DECL(kOdd, 0, 1),
                      ASCENDC_TPL_KERNEL_TYPE_DECL(kKind, ASCENDC_TPL_AIV_ONLY, ASCENDC_TPL_MIX_AIC_1_2));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DETERMINISTIC_SEL(true),
                                     ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DTYPE_SEL(kType, 20), ASCENDC_TPL_FORMAT_SEL(kFormat, 15),
                                     ASCENDC_TPL_BOOL_SEL(kOdd, 1), ASCENDC_TPL_TILING_STRUCT_SEL(TallyTiling),
                                     ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(kKind, ASCENDC_TPL_MIX_AIC_1_2)));
