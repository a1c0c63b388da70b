/* zoo's C interface. See docs/library.md. Link with `pkg-config --libs zoo`, or CMake's zoo::c.
 *
 * A function that can fail returns a status, and leaves its message in zoo_last_error(). None exits, forks
 * unasked or touches a signal handler. Handles may be closed in any order, once no call is using them.
 *
 * `options` is NULL, or keys and values in turn with NULL at the end, as they are spelt on the command line
 * but without the dashes: {"precision", "int8", "decode.beam_size", "2", NULL}. Where a list's
 * items may hold commas, give each under the key with [] after it: {"data.ignore[]", "a,b", NULL}.
 *
 * JSON that a function hands out lasts until the session's next call. */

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

/* That of its C stream interface. */
#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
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

/* The JSON of `zoo list --json` and of `zoo info NAME --json`. */
zoo_status zoo_list(zoo_session* session, const char** json);
zoo_status zoo_info(zoo_session* session, const char* name, const char** json);

/* One of a task's outputs for a batch. */
typedef struct zoo_matrix {
  const double* values; /* Row after row. */
  size_t rows;
  size_t columns;
} zoo_matrix;

/* A metric of the caller's. Each scoring of a target has a state of its own, sees every batch once, and is
 * then asked for its value. One that fails cancels the session. */
typedef struct zoo_metric {
  const char* name;
  int is_minimised;
  const char* const* needs; /* Outputs of the task, with NULL at the end: {"target", "prediction", NULL}. */
  void* context;
  void* (*open)(void* context);
  void (*update)(void* state, const zoo_matrix* outputs); /* One for each of `needs`. */
  double (*value)(void* state);
  void (*close)(void* state);
} zoo_metric;

/* From now on, this session's trainings and evaluations may name it in their settings. It is copied. */
zoo_status zoo_session_add_metric(zoo_session* session, const zoo_metric* metric);

/* It never changes, and any number of sessions may use it at once. `name` is a MODEL of the command line. */
typedef struct zoo_model zoo_model;
zoo_status zoo_model_open(zoo_session* session, const char* name, const char* const* options,
                          zoo_model** model);
void zoo_model_close(zoo_model* model);

/* The columns that zoo_predict takes and gives. Either may be NULL. The caller releases them. */
zoo_status zoo_model_schemas(const zoo_model* model, struct ArrowSchema* inputs, struct ArrowSchema* results);

/* As zoo_info, with the settings in force and the schemas of zoo_model_schemas. It lasts as long as the
 * model. */
const char* zoo_model_info(const zoo_model* model);

/* Predicts a record batch, which stays the caller's: a table, or a column for each input. `options` hold for
 * this call alone. After ZOO_OK or ZOO_PARTIAL the caller releases the results and their schema. */
zoo_status zoo_predict(zoo_session* session, const zoo_model* model, const struct ArrowSchema* schema,
                       const struct ArrowArray* rows, const char* const* options,
                       struct ArrowSchema* results_schema, struct ArrowArray* results);

/* The same for all the batches of a stream, of which it holds one at a time. The caller releases it. */
zoo_status zoo_predict_stream(zoo_session* session, const zoo_model* model, struct ArrowArrayStream* rows,
                              const char* const* options, struct ArrowSchema* results_schema,
                              struct ArrowArray* results);

/* These three are the commands of their names, on the MODEL `name` and the files in `options`, under `input`
 * or `input.NAME`. With the option `output`, predictions go to that file, and the results are left released.
 */
zoo_status zoo_predict_files(zoo_session* session, const char* name, const char* const* options,
                             struct ArrowSchema* results_schema, struct ArrowArray* results);
zoo_status zoo_evaluate(zoo_session* session, const char* name, const char* const* options,
                        const char** json);
/* It writes the files that the options `report` and, if given, `details` and `picture` name. */
zoo_status zoo_explain(zoo_session* session, const char* name, const char* const* options);

/* As `zoo train NAME -o RUN`. `name` may be a config file, or NULL to resume. Beside the settings, `options`
 * may have `config`, `resume`, `resume-from`, `overwrite` and `demo`. A cancelled run is saved, and resumes.
 * Unless it is NULL, `summary` gets the JSON of `--json`, or "" if training never began. */
zoo_status zoo_train(zoo_session* session, const char* name, const char* run, const char* const* options,
                     const char** summary);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
