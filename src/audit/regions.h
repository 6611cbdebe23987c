/* Regions where the second side has many rows and the first few or none, in words. */
#ifndef HBK_AUDIT_REGIONS_H
#define HBK_AUDIT_REGIONS_H

#include "audit/sides.h"

enum {
    HBK_MOST_CONDITIONS = 4,
    HBK_MOST_REGIONS = 1 << HBK_MOST_CONDITIONS
};

typedef struct hbk_region {
    const char *where; /* such as "'age' > 60 and 'phone' is 'mobile'" */
    const char *columns[HBK_MOST_CONDITIONS];
    size_t column_count;
    double shares[2]; /* of each side */
} hbk_region;

typedef struct hbk_regions {
    size_t count;
    hbk_region items[HBK_MOST_REGIONS]; /* they do not overlap; the largest come first */
} hbk_regions;

/* One tree on half of the sample proposes regions, by numbers and categories. The other half gives
 * their shares, and keeps those with 2% of the second side that are surely four times as rare in
 * the first. */
HBK_MUST_USE hbk_status hbk_find_regions(const hbk_job *job, const hbk_joint_sample *sample,
                                         hbk_regions *regions, hbk_error *error);

#endif
