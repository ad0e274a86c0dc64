#pragma once

#include "belay/conv/backward.h"
#include "kernel_operator.h"
