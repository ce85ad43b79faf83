#include "colls/algorithms/filter.h"

#include "colls/algorithms/catalogue.h"

static int find_family(const char *name) {
    int collective = collective_find(name);
    return collective < 0 ? -1 : (int)collectives[collective].family;
}

bool filter_parse(struct filter *filter, int count, char *const *words, struct error *error) {
    *filter = (struct filter){-1, -1};
    if (count > 0)
        filter->family = find_family(words[0]);
    if (count > 1 && filter->family >= 0)
        filter->algorithm = algorithm_find(filter->family, words[1]);

    if (count > 0 && filter->family < 0)
        error_set(error, COLLD_ERR_INVALID,
                  "unknown collective \"%s\"; \"colldctl algorithms\" lists them", words[0]);
    else if (count > 1 && filter->algorithm < 0)
        error_set(error, COLLD_ERR_INVALID,
                  "\"%s\" does not name one algorithm; \"colldctl algorithms %s\" lists them",
                  words[1], words[0]);
    else if (count > 2)
        error_set(error, COLLD_ERR_INVALID, "unexpected argument \"%s\"", words[2]);
    else
        return true;
    return false;
}

bool filter_admits(struct filter filter, int algorithm) {
    return (filter.family < 0 || filter.family == (int)algorithm_family(algorithm)) &&
           (filter.algorithm < 0 || filter.algorithm == algorithm);
}
