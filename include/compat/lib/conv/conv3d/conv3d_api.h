#pragma once

#include "belay/conv/conv3d.h"
#include "kernel_operator.h"
