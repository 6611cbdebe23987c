/* The model file. Integers are little-endian, and everything starts on a multiple of 8 bytes, so
 * that arrays are used where they were read. docs/model-file.md lists each section's fields.
 *
 *     0        8          16        24       32
 *     +--------+----------+---------+--------+---------+---------+--
 *     | magic  | checksum | version | length | section | section | ...
 *     +--------+----------+---------+--------+---------+---------+--
 *                          \___ the checksum is XXH3-64 of all this ___
 *
 *                0     4           8        16
 *                +-----+-----------+--------+--------------------+
 *     section:   | tag | essential | length | `length` bytes ... |
 *                +-----+-----------+--------+--------------------+
 */
#include "model/file.h"

#include "model/sections.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    VERSION = 1
};

/* As PNG's does, it shows up a transfer that changed line ends or dropped the eighth bit. */
static const char magic[8] = "\x89HBK\r\n\x1a\n";

typedef struct file_header {
    char magic[8];
    uint64_t checksum, version, length;
} file_header;

typedef struct section_header {
    char tag[4];
    uint32_t essential;
    uint64_t length;
} section_header;

static uint64_t checksum_of(hbk_text file) {
    const size_t start = offsetof(file_header, version);
    return XXH3_64bits(file.bytes + start, file.length - start);
}

bool hbk_model_recognises(hbk_text start) {
    return start.length >= 4 && memcmp(start.bytes, magic, 4) == 0;
}

static void write_sections(hbk_archive *archive, const hbk_model *draft) {
    hbk_model own;
    memcpy(&own, draft, sizeof own);
    archive->at = sizeof(file_header);
    for (const hbk_section *section = hbk_sections; section->pass; section++) {
        if (section->present && !section->present(&own))
            continue;
        const size_t start = archive->at;
        archive->at += sizeof(section_header);
        section->pass(archive, &own);
        section_header header = {.essential = section->essential,
                                 .length = archive->at - start - sizeof header};
        memcpy(header.tag, section->tag, sizeof header.tag);
        if (archive->bytes)
            memcpy(archive->bytes + start, &header, sizeof header);
    }
}

static hbk_status encode(const hbk_model *draft, hbk_arena *arena, hbk_text *file,
                         hbk_error *error) {
    hbk_arena scratch = {0};
    hbk_archive archive = {.arena = &scratch};
    write_sections(&archive, draft);
    if (archive.status == HBK_OK)
        archive.status = HBK_NEW_UNSET(arena, archive.bytes, archive.at, error);
    write_sections(&archive, draft);
    hbk_arena_free(&scratch);
    if (archive.status == HBK_BAD_DATA)
        return HBK_FAIL(error, HBK_BAD_DATA, "the model is larger than a model file can hold");
    if (archive.status != HBK_OK)
        return HBK_OUT_OF_MEMORY(error);
    *file = (hbk_text){archive.bytes, archive.at};
    file_header *header = (file_header *)archive.bytes;
    *header = (file_header){.version = VERSION, .length = file->length};
    memcpy(header->magic, magic, sizeof magic);
    header->checksum = checksum_of(*file);
    return HBK_OK;
}

static hbk_status check_header(hbk_text file, hbk_error *error) {
    const file_header *header = (const file_header *)file.bytes;
    if (file.length < sizeof *header)
        return HBK_FAIL(error, HBK_BAD_DATA, "the model is cut short: it has only %zu bytes",
                        file.length);
    if (memcmp(header->magic, magic, sizeof magic) != 0)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "the model is damaged: its first bytes were altered, perhaps by copying it "
                        "as text");
    if (file.length < header->length)
        return HBK_FAIL(error, HBK_BAD_DATA, "the model is cut short: it has %zu of its %zu bytes",
                        file.length, (size_t)header->length);
    if (file.length != header->length || checksum_of(file) != header->checksum)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "the model is damaged: its %zu bytes do not match its checksum",
                        file.length);
    if (header->version != VERSION)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "the model is in format %zu, and needs a newer Holdback than " HBK_VERSION,
                        (size_t)header->version);
    return HBK_OK;
}

/* Moves `*expected` on to `until`, past sections that a file may lack. */
static hbk_status skip_absent(const hbk_section **expected, const hbk_section *until,
                              hbk_error *error) {
    for (; *expected != until && (*expected)->pass; ++*expected)
        if (!(*expected)->present)
            return HBK_FAIL(error, HBK_BAD_DATA, "the model is damaged: it lacks its section %s",
                            (*expected)->tag);
    return HBK_OK;
}

static hbk_status read_section(const section_header *header, hbk_archive *archive,
                               const hbk_section **expected, hbk_model *model, hbk_error *error) {
    const hbk_section *section = hbk_sections;
    while (section->pass && memcmp(section->tag, header->tag, sizeof header->tag) != 0)
        section++;
    if (!section->pass && header->essential)
        return HBK_FAIL(
            error, HBK_BAD_DATA,
            "the model has a section %.4s, and needs a newer Holdback than " HBK_VERSION,
            header->tag);
    if (!section->pass)
        return HBK_OK;
    if (section < *expected)
        return HBK_FAIL(error, HBK_BAD_DATA, "the model is damaged: its section %s is out of order",
                        section->tag);
    HBK_TRY(skip_absent(expected, section, error));
    ++*expected;
    section->pass(archive, model);
    if (archive->status == HBK_BAD_DATA)
        return HBK_FAIL(error, HBK_BAD_DATA,
                        "the model is damaged: its section %s makes no sense near byte %zu",
                        section->tag, archive->at);
    return archive->status == HBK_OK ? HBK_OK : HBK_OUT_OF_MEMORY(error);
}

static hbk_status read_sections(hbk_text file, hbk_arena *arena, hbk_model *model,
                                hbk_error *error) {
    const hbk_section *expected = hbk_sections;
    for (size_t at = sizeof(file_header); at < file.length;) {
        const section_header *header = (const section_header *)(file.bytes + at);
        at += sizeof *header;
        if (at > file.length || header->length > file.length - at || header->length % 8)
            return HBK_FAIL(error, HBK_BAD_DATA,
                            "the model is damaged: the section at byte %zu has a wrong length",
                            at - sizeof *header);
        hbk_archive archive = {true, (char *)file.bytes, at, at + header->length, arena};
        HBK_TRY(read_section(header, &archive, &expected, model, error));
        at = archive.end;
    }
    return skip_absent(&expected, NULL, error);
}

static hbk_status open_model(hbk_text file, const char *verdict, hbk_arena *arena,
                             hbk_model **model, hbk_error *error) {
    hbk_model *read;
    HBK_TRY(HBK_NEW(arena, read, 1, error));
    read->file = file;
    read->predictor.trees.leaf_width = 1;
    HBK_TRY(read_sections(file, arena, read, error));
    HBK_TRY(hbk_error_within(error, hbk_model_validate(read, error), verdict));
    hbk_arena_adopt(&read->arena, arena);
    *model = read;
    return HBK_OK;
}

hbk_status hbk_model_decode(hbk_text file, hbk_arena *arena, hbk_model **model, hbk_error *error) {
    HBK_TRY(check_header(file, error));
    return open_model(file, "the model is damaged", arena, model, error);
}

hbk_status hbk_model_copy(const hbk_model *draft, hbk_model **model, hbk_error *error) {
    hbk_arena arena = {0};
    hbk_text file;
    hbk_status status = encode(draft, &arena, &file, error);
    if (status == HBK_OK)
        status = open_model(file, "the model cannot be used", &arena, model, error);
    hbk_arena_free(&arena);
    return status;
}

hbk_status hbk_model_to_bytes(const hbk_model *model, void **bytes, size_t *length,
                              hbk_error *error) {
    *bytes = malloc(model->file.length);
    if (!*bytes)
        return HBK_OUT_OF_MEMORY(error);
    memcpy(*bytes, model->file.bytes, *length = model->file.length);
    return HBK_OK;
}
