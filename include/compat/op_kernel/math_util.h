#pragma once

#include "belay/op/rounding.h"
