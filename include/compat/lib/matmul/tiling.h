#pragma once

#include "belay/matmul/config.h"
