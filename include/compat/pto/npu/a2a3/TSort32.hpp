#pragma once

#include "belay/pto/pto.h"
