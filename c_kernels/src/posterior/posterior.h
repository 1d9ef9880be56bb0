/* All of this folder at one instruction set. */
#pragma once
#include "calls.h"
#include "forecast.h"

#define ENTRY(name) name,
static const struct posterior POSTERIOR = {EACH_CALL(ENTRY)};
