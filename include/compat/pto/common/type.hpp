#pragma once

#include "belay/pto/type.h"
