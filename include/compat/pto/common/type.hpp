#pragma once

#include "belay/pto/enums.h"
