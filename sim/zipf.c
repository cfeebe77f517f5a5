#include "sim/zipf.h"

#include "sim/random.h"

/* A band is proposed as though all its numbers weighed as much as its first, and a number in it is
 * then kept by the share of that weight which it really has. */
struct zipf_band {
    int first, width;
    double weight_so_far; /* with this band's */
    double least_kept;    /* that share, for its last number */
};

enum { BAND_PART = 32, SERIES_TERMS = 18 }; /* a band is a 32nd as wide as its first number */

#define LN_2 0.6931471805599453

/* x^-skew, for x from 1, by the series of atanh and exp. */
static double inverse_power(double x, double skew) {
    int doublings = 0;
    for (; x >= 2; doublings++) {
        x /= 2;
    }
    double z = (x - 1) / (x + 1), sum = 0;
    for (int i = SERIES_TERMS; i >= 0; i--) {
        sum = sum * z * z + 1.0 / (2 * i + 1);
    }
    double exponent = skew * (doublings * LN_2 + 2 * z * sum);
    int halvings = (int)(exponent / LN_2);
    double power = 1;
    for (int i = SERIES_TERMS; i > 0; i--) {
        power = 1 - power * (exponent - halvings * LN_2) / i;
    }
    for (; halvings > 0; halvings--) {
        power /= 2;
    }
    return power;
}

static int width_from(int first, int count) {
    int width = first / BAND_PART + 1;
    return width < count - first + 1 ? width : count - first + 1;
}

struct zipf zipf_create(int count, double skew, struct arena *arena) {
    int band_count = 0;
    for (int first = 1; first <= count; first += width_from(first, count)) {
        band_count++;
    }
    struct zipf_band *bands = ARENA_NEW(arena, struct zipf_band, band_count);
    double weight = 0;
    for (int i = 0, first = 1; i < band_count; first += bands[i++].width) {
        int width = width_from(first, count);
        weight += width * inverse_power(first, skew);
        double least_kept =
            width > 1 ? inverse_power((double)(first + width - 1) / first, skew) : 1;
        bands[i] = (struct zipf_band){first, width, weight, least_kept};
    }
    return (struct zipf){skew, band_count, bands};
}

static const struct zipf_band *band_at(const struct zipf *zipf, double along) {
    double weight = along * zipf->bands[zipf->band_count - 1].weight_so_far;
    const struct zipf_band *band = zipf->bands;
    for (int left = zipf->band_count; left > 1; left -= left / 2) {
        band += band[left / 2 - 1].weight_so_far <= weight ? left / 2 : 0;
    }
    return band;
}

int zipf_draw(const struct zipf *zipf, uint64_t key) {
    for (uint64_t draw = 0;; draw += 3) {
        const struct zipf_band *band = band_at(zipf, random_unit(random_bits(key, draw)));
        int k = band->first + (int)random_below(random_bits(key, draw + 1), (uint32_t)band->width);
        double luck = random_unit(random_bits(key, draw + 2));
        if (luck < band->least_kept || luck < inverse_power((double)k / band->first, zipf->skew)) {
            return k;
        }
    }
}
