/* All of this folder at one instruction set. */
#pragma once
#include "band.h"
#include "calls.h"
#include "smooth.h"

#define ENTRY(name) name,
static const struct posterior POSTERIOR = {EACH_CALL(ENTRY)};
