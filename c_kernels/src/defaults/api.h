/* What places an offline change. cffi parses this file too. */

/* For each of k changepoints, its neighbourhood and the central `level` of the mass there:
 * intervals.c. `below` is for n + 1 numbers. `out` gets k earliest steps, then the latest, the
 * neighbourhoods' first steps and their ends. */
void bocpd_locate(const double *probability, int64_t n, const int64_t *at, int64_t k, double level,
                  double *below, int64_t *out, double *mass);
