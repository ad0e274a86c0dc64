// Projects include this for the common headers that it brings. belay lacks its own names, and says so if one is used.
#pragma once

#include "log/log.h"
