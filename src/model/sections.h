/* The sections of a model file. */
#ifndef HBK_MODEL_SECTIONS_H
#define HBK_MODEL_SECTIONS_H

#include "model/archive.h"
#include "model/model.h"

typedef struct hbk_section {
    char tag[5];
    bool essential; /* scores would be wrong without it, so a reader may not skip it */
    bool (*present)(const hbk_model *model); /* NULL if every file has it */
    void (*pass)(hbk_archive *archive, hbk_model *model);
} hbk_section;

/* In the order that files keep, since later ones take their sizes from earlier ones. The last has
 * no `pass`. */
extern const hbk_section hbk_sections[];

#endif
