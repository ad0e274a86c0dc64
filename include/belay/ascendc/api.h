// All of Ascend C's kernel interface.
#pragma once

#include "belay/ascendc/axes.h"
#include "belay/ascendc/copy.h"
#include "belay/ascendc/cube.h"
#include "belay/ascendc/debug.h"
#include "belay/ascendc/handshake.h"
#include "belay/ascendc/math.h"
#include "belay/ascendc/normalize.h"
#include "belay/ascendc/pipe.h"
#include "belay/ascendc/quantize.h"
#include "belay/ascendc/reduce.h"
#include "belay/ascendc/scalar.h"
#include "belay/ascendc/select.h"
#include "belay/ascendc/sort.h"
#include "belay/ascendc/transpose.h"
#include "belay/cce/copies.h"
#include "belay/cce/vector.h"
