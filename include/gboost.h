/*
 gboost: gradient-boosted decision trees. MIT licence.
 Generated from src/ffi by `make header`; do not edit.

 Start with gb_create, gb_fit, gb_predict, gb_save and gb_free. Rules for every call:

 - Arguments come in the order handle, inputs, outputs, error. A pointer may be NULL only where
   that is said, or if its array is empty. Outputs must not overlap inputs.
 - A call that can fail returns GB_OK or an error status. It then writes the cause to `err`, which
   may be NULL, and leaves its handle as it was. A failed constructor sets `*out` to NULL.
 - Every output array comes with its length, counted in elements. If it is too short the status is
   GB_ERROR_BUFFER and nothing is written.
 - Calls on a const handle may run from many threads at once. Any other call needs the handle to
   itself. Freeing NULL does nothing.
 - Strings are UTF-8 and end in NUL. Indices start at 0.
 - The library never aborts, never unwinds into the caller, prints only if `verbose` is set, and
   leaves no thread running when a call returns.
 - Callbacks run on the thread that made the call. They must return: no longjmp, no exception.
 */

#ifndef GBOOST_H
#define GBOOST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 Bytes or text made by the library. Free it with gb_buffer_free.
 */
typedef struct gb_buffer gb_buffer;

/*
 GB_OK, or one of the GB_ERROR_ constants.
 */
typedef int32_t gb_status;

/*
 Success.
 */
#define GB_OK 0

/*
 A NULL pointer, an impossible size, or an unknown constant or name.
 */
#define GB_ERROR_ARGUMENT 1

/*
 A parameter that is unknown, out of range or at odds with another.
 */
#define GB_ERROR_PARAMETER 2

/*
 Bad labels, weights or features, or the wrong number of columns.
 */
#define GB_ERROR_DATA 3

/*
 The call needs a fitted model.
 */
#define GB_ERROR_NOT_FITTED 4

/*
 An output array is too short.
 */
#define GB_ERROR_BUFFER 5

/*
 A file could not be read or written.
 */
#define GB_ERROR_IO 6

/*
 Not a model, damaged, or from a newer release.
 */
#define GB_ERROR_FORMAT 7

/*
 A buffer could not be allocated.
 */
#define GB_ERROR_MEMORY 8

/*
 A callback cancelled the call.
 */
#define GB_ERROR_CANCELLED 9

/*
 A bug in this library. The handle is still usable.
 */
#define GB_ERROR_INTERNAL 10

/*
 The library's version, such as "0.1.0". The string is static.
 */
const char *gb_version(void);

/*
 The bytes, followed by a NUL that the length leaves out, so text can be used as a C string.
 They last until gb_buffer_free. NULL if `b` is NULL.
 */
const uint8_t *gb_buffer_data(const struct gb_buffer *b);

/*
 The number of bytes; 0 if `b` is NULL.
 */
size_t gb_buffer_len(const struct gb_buffer *b);

/*
 Frees a buffer.
 */
void gb_buffer_free(struct gb_buffer *b);

#ifdef __cplusplus
}
#endif

#endif /* GBOOST_H */
