#pragma once

#include "belay/pto/constants.h"
