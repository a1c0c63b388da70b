/* usage: embed TABLE RUN
 * Trains on a table with the columns x and y, and predicts y for three values of x. */

#include <stdio.h>
#include <stdlib.h>
#include <zoo/c_api.h>

static void check(zoo_status status) {
  if (status == ZOO_OK) return;
  fprintf(stderr, "error: %s\n", zoo_last_error());
  exit(status == ZOO_INVALID_INPUT ? 2 : 1);
}

static int show(const zoo_event* event, void* context) {
  (void)context;
  if (event->kind == ZOO_EVENT_WARNING) fprintf(stderr, "warning: %s\n", event->text);
  if (event->kind == ZOO_EVENT_VALIDATION) fprintf(stderr, "%3.0f%%: %s\n", 100 * event->done, event->text);
  return 0; /* Anything else would cancel. */
}

/* These arrays are on the stack, so there is nothing to free. */
static void release_schema(struct ArrowSchema* schema) {
  schema->release = NULL;
}

static void release_array(struct ArrowArray* array) {
  array->release = NULL;
}

static void predict(zoo_session* session, const zoo_model* model) {
  const double x[] = {-1, 0, 1};
  const void* buffers[] = {NULL, x}; /* No cell is null. */
  struct ArrowSchema field = {.format = "g", .name = "x", .release = release_schema};
  struct ArrowArray column = {.length = 3, .n_buffers = 2, .buffers = buffers, .release = release_array};
  struct ArrowSchema* fields[] = {&field};
  struct ArrowArray* columns[] = {&column};
  struct ArrowSchema schema = {
      .format = "+s", .n_children = 1, .children = fields, .release = release_schema};
  struct ArrowArray rows = {.length = 3,
                            .n_buffers = 1,
                            .n_children = 1,
                            .buffers = buffers,
                            .children = columns,
                            .release = release_array};

  struct ArrowSchema results_schema;
  struct ArrowArray results;
  check(zoo_predict(session, model, &schema, &rows, NULL, &results_schema, &results));
  const double* y = results.children[0]->buffers[1];
  for (int i = 0; i < results.length; ++i)
    printf("x %g, %s %g\n", x[i], results_schema.children[0]->name, y[i]);
  results.release(&results);
  results_schema.release(&results_schema);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  zoo_runtime* runtime;
  zoo_session* session;
  zoo_model* model;
  check(zoo_runtime_open((const char*[]){"memory", "1G", NULL}, &runtime));
  check(zoo_session_open(runtime, show, NULL, &session));

  const char* settings[] = {"data.train", argv[1], "data.target", "y", "trainer.max_epochs", "20", NULL};
  check(zoo_train(session, "tabular.tabm", argv[2], settings, NULL));
  check(zoo_model_open(session, argv[2], NULL, &model));
  predict(session, model);

  zoo_model_close(model);
  zoo_session_close(session);
  zoo_runtime_close(runtime);
  return 0;
}
