/* A producer of Arrow streams for the tests of C, C++ and Go, which counts what is not released. */
#ifndef TEST_ARROW_H
#define TEST_ARROW_H

#include <errno.h>
#include <stdint.h>
#include <string.h>

/* The layouts that Arrow's C data and stream interfaces fix. */
struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

enum { ARROW_MOST = 32 };

struct arrow_source {
    struct ArrowArrayStream stream;
    struct ArrowSchema schema, *fields[ARROW_MOST];
    struct ArrowArray *columns[ARROW_MOST];
    int64_t batches, next;
    /* Each batch skips this many rows of its columns, and has this bitmap of its own. */
    int64_t skipped;
    const void *validity;
    /* The message with which the stream fails in place of ending, or NULL. */
    const char *failure;
    int unreleased;
};

#ifdef __cplusplus
#define ARROW_SOURCE(owner) static_cast<arrow_source *>((owner)->private_data)
#else
#define ARROW_SOURCE(owner) ((struct arrow_source *)(owner)->private_data)
#endif
#define ARROW_RELEASE(owner) (ARROW_SOURCE(owner)->unreleased--, (owner)->release = NULL)

static inline void arrow_release_schema(struct ArrowSchema *schema) { ARROW_RELEASE(schema); }
static inline void arrow_release_array(struct ArrowArray *array) { ARROW_RELEASE(array); }
static inline void arrow_release_stream(struct ArrowArrayStream *stream) { ARROW_RELEASE(stream); }

/* A child has no source, so a consumer that wrongly releases one crashes. */
static inline struct ArrowSchema arrow_field(const char *name, const char *format) {
    struct ArrowSchema field = {format, name, NULL, 0, 0, NULL, NULL, arrow_release_schema, NULL};
    return field;
}

static inline struct ArrowArray arrow_array(int64_t rows, int64_t count, const void **buffers) {
    struct ArrowArray array = {rows, -1, 0, count, 0, buffers, NULL, NULL, arrow_release_array, NULL};
    return array;
}

static inline int arrow_get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    *out = ARROW_SOURCE(stream)->schema;
    out->children = ARROW_SOURCE(stream)->fields;
    out->private_data = stream->private_data;
    ARROW_SOURCE(stream)->unreleased++;
    return 0;
}

static inline int arrow_get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    struct arrow_source *source = ARROW_SOURCE(stream);
    struct ArrowArray **columns = source->columns + source->next * source->schema.n_children;
    out->release = NULL;
    if (source->next == source->batches) return source->failure ? EIO : 0;
    *out = arrow_array(columns[0]->length - source->skipped, 1, &source->validity);
    out->offset = source->skipped;
    out->n_children = source->schema.n_children;
    out->children = columns;
    out->private_data = source;
    source->next++;
    source->unreleased++;
    return 0;
}

static inline const char *arrow_last_error(struct ArrowArrayStream *stream) {
    return ARROW_SOURCE(stream)->failure;
}

/* `columns` is batches x cols. */
static inline struct arrow_source arrow_table(struct ArrowSchema *fields, int64_t cols,
                                              struct ArrowArray *columns, int64_t batches) {
    struct arrow_source source;
    memset(&source, 0, sizeof source);
    source.schema = arrow_field("", "+s");
    source.schema.n_children = cols;
    source.batches = batches;
    for (int64_t i = 0; i < cols; i++) source.fields[i] = &fields[i];
    for (int64_t i = 0; i < cols * batches; i++) source.columns[i] = &columns[i];
    return source;
}

static inline struct ArrowArrayStream *arrow_open(struct arrow_source *source) {
    struct ArrowArrayStream stream = {arrow_get_schema, arrow_get_next, arrow_last_error,
                                      arrow_release_stream, source};
    source->stream = stream;
    source->next = 0;
    source->unreleased++;
    return &source->stream;
}

#endif
