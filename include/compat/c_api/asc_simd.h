#pragma once

#include "belay/cce/c_api.h"
#include "belay/cce/cube.h"
#include "utils/debug/asc_assert.h"
#include "utils/debug/asc_dump.h"
#include "utils/debug/asc_time.h"
