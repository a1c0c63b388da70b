/* zoo's C interface. See docs/library.md. Link with `pkg-config --libs zoo`, or CMake's zoo::c.
 *
 * A function that can fail returns a status, and leaves its message in zoo_last_error(). None exits, forks
 * unasked or touches a signal handler. Handles may be closed in any order, once no call is using them.
 *
 * `options` is NULL, or keys and values in turn with NULL at the end, as they are spelt on the command line
 * but without the dashes: {"precision", "int8", "decode.beam_size", "2", NULL}. */

#ifndef ZOO_C_API_H
#define ZOO_C_API_H

/* NOLINTBEGIN: this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The two structures of Arrow's C data interface, under the guard that all their users share. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

typedef enum zoo_status {
  ZOO_OK = 0,
  ZOO_FAILED = 1,
  ZOO_INVALID_INPUT = 2, /* A mistake in the options or the data. */
  ZOO_PARTIAL = 3, /* Some input gave no result, or only part of one. The results are there all the same. */
  ZOO_CANCELLED = 4,
  ZOO_OUT_OF_MEMORY = 5
} zoo_status;

/* Of this thread's last call that returned a status; "" after ZOO_OK. It lasts until the thread's next. */
const char* zoo_last_error(void);

const char* zoo_version(void);

/* The plugins, the threads and the budget of memory. A process has one at a time. It takes `threads`,
 * `memory`, `plugin-dir` and `try-plugins`, and defaults for the other run-time flags. */
typedef struct zoo_runtime zoo_runtime;
zoo_status zoo_runtime_open(const char* const* options, zoo_runtime** runtime);
void zoo_runtime_close(zoo_runtime* runtime);

typedef enum zoo_event_kind {
  ZOO_EVENT_INFO = 0,
  ZOO_EVENT_WARNING = 1,
  ZOO_EVENT_ERROR = 2,
  ZOO_EVENT_PROGRESS = 3,
  ZOO_EVENT_VALIDATION = 4
} zoo_event_kind;

/* It lasts for the listener's call. Later versions may add members at its end. */
typedef struct zoo_event {
  zoo_event_kind kind;
  const char* text;
  double done;  /* The share of the work, or 0 if that is not known. */
  int64_t step; /* Of a training. */
  size_t figure_count;
  const char* const* figure_names;
  const double* figures;
} zoo_event;

/* It hears one event of a session at a time, from any thread. Anything but 0 cancels the session. */
typedef int (*zoo_listener)(const zoo_event* event, void* context);

/* One worker, which makes one call at a time. Without a listener, its log goes to standard error. */
typedef struct zoo_session zoo_session;
zoo_status zoo_session_open(zoo_runtime* runtime, zoo_listener listener, void* context,
                            zoo_session** session);
void zoo_session_close(zoo_session* session);

/* For any thread. The session's present call, and every later one, ends with ZOO_CANCELLED. */
void zoo_session_cancel(zoo_session* session);

/* It never changes, and any number of sessions may use it at once. `name` is a MODEL of the command line. */
typedef struct zoo_model zoo_model;
zoo_status zoo_model_open(zoo_session* session, const char* name, const char* const* options,
                          zoo_model** model);
void zoo_model_close(zoo_model* model);

/* The columns that zoo_predict takes and gives. Either may be NULL. The caller releases them. */
zoo_status zoo_model_schemas(const zoo_model* model, struct ArrowSchema* inputs, struct ArrowSchema* results);

/* Predicts a record batch, which stays the caller's: a table, or a column for each input. `options` hold for
 * this call alone. After ZOO_OK or ZOO_PARTIAL the caller releases the results and their schema. */
zoo_status zoo_predict(zoo_session* session, const zoo_model* model, const struct ArrowSchema* schema,
                       const struct ArrowArray* rows, const char* const* options,
                       struct ArrowSchema* results_schema, struct ArrowArray* results);

/* As `zoo train NAME -o RUN`. `name` may be a config file, or NULL to resume. Beside the settings, `options`
 * may have `config`, `resume`, `resume-from`, `overwrite` and `demo`. A cancelled run is saved, and resumes.
 * Unless it is NULL, `summary` gets the JSON of `--json`, or "" if training never began; that lasts until the
 * session's next call. */
zoo_status zoo_train(zoo_session* session, const char* name, const char* run, const char* const* options,
                     const char** summary);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
