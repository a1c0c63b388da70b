#include "zoo/plugin.h"

#include "plugins/encoders/bert.h"

ZOO_PLUGIN("encoders", "0.2.0", registrar) {
  for (const char* model_type : {"bert", "roberta", "xlm-roberta"}) {
    registrar.add(
        zoo::BackboneKind{model_type, zoo::encoders::create_bert, zoo::encoders::import_bert_weights});
  }
}
