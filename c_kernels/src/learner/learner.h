/* All of api.h at one instruction set. The including file defines LANES and AT_LEVEL. */
#include "cuts.h"
#include "excursions.h"
#include "periods.h"
#include "readings.h"
#include "scale.h"
#include "swell.h"
#include "trial.h"
#include "turns.h"

#define ENTRY(name) name,
const learner AT_LEVEL(bocpd_learner) = {EACH_CALL(ENTRY)};
