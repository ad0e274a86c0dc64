// All of PTO.
#pragma once

#include "belay/pto/elementwise.h"
#include "belay/pto/matmul.h"
#include "belay/pto/move.h"
