/* The option `report`, which every operation has. */
#ifndef HBK_API_PAGE_H
#define HBK_API_PAGE_H

#include "api/outputs.h"

/* Names the call's result, and says whether it is for a page. `*file` is NULL if `path` is. */
HBK_MUST_USE hbk_status hbk_begin_page(hbk_call *call, const char *path,
                                       const hbk_argument *arguments, hbk_file **file,
                                       hbk_error *error);

HBK_MUST_USE hbk_status hbk_write_page(const hbk_result *result, hbk_file *file, hbk_error *error);

#endif
